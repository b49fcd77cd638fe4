"""pip's requirements files."""

import posixpath
import re

from .files import Folder, lines
from .records import Manifest

_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)")
_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links")


def read_requirements(
    folder: Folder, path: str, manifest: Manifest, within: tuple[str, ...] = ()
) -> list[str]:
    """The file's requirements. Its constraints and indexes go to the manifest."""
    path = posixpath.normpath(path)
    return [] if path in within else parse_requirements(folder.text(path), folder, manifest, (*within, path))


def parse_requirements(text: str, folder: Folder, manifest: Manifest, within: tuple[str, ...]) -> list[str]:
    """`within` holds the files that led here, the last being the one that the text is from."""
    found = []
    for line in lines(text.replace("\\\n", " ")):
        option, value = match.groups() if (match := _OPTION.fullmatch(line)) else ("", line)
        included = posixpath.join(posixpath.dirname(within[-1]), value)
        if option in ("", "-e", "--editable"):
            found.append(re.sub(r"\s+--[a-z].*", "", value))  # such as --hash
        elif option in ("-r", "--requirement"):
            found += read_requirements(folder, included, manifest, within)
        elif option in ("-c", "--constraint"):
            manifest.constraints += read_requirements(folder, included, manifest, within)
        elif option in _INDEX_OPTIONS:
            manifest.indexes.append(value)
        elif option == "--pre":
            manifest.prereleases = True
    return found
