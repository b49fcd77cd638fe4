"""Documents that define requirements, but lie where no spec is looked for."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from ..base.text import decode
from ..core.spec import Spec
from .citing import key
from .discovery import pages_among, without_companions
from .labels import is_requirement_id, read_label

LEAST_LABELS = 3  # fewer may be a quotation or an example

_SPEC_NAME = re.compile(r"(?i)(?<![a-z])(?:specs?|specifications?|requirements?|reqs?|srs|[pbf]rd)(?![a-z])")
_SHAPE = re.compile(r"agent-os/specs/[^/]+/shape\.md")
_MARKER = re.compile(r"^\s*(?:#+ (?:[\d.]+ )?|[-*+] (?:\[.\] )?|\d+\. |\| *)?")
_FENCED = re.compile(r"(?ms)^ *```.*?^ *```")


def notes_on_unread(
    files: Collection[str], specs: Sequence[Spec], read: Callable[[str], bytes | None]
) -> Iterator[str]:
    """A plan or a copy repeats the ids of the specs, and so gets no note."""
    known = {key(each.id) for spec in specs for each in spec.requirements}
    paths = {spec.path for spec in specs}
    pages = {*pages_among(files), *(path for path in files if "/" not in path and path.endswith(".md"))}
    named = filter(_SPEC_NAME.search, {*without_companions(pages | paths)} - paths)
    if found := [path for path in named if _is_new(_labels_in(decode(read(path) or b"")), known)]:
        yield (
            f"Not read, though labelled like a spec: {listing(found)}. "
            "The `specs` setting in specloop.toml says which files to read."
        )
    shapes = filter(_SHAPE.fullmatch, files)
    if found := [path for path in shapes if path.replace("/shape.md", "/spec.md") not in paths]:
        yield (
            f"Not read, since shaping notes list work and decisions: {listing(found)}. "
            "Put the requirements in a spec.md beside them."
        )


def listing(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _labels_in(text: str) -> set[str]:
    lines = _FENCED.sub("", text).split("\n")
    labels = (read_label(_MARKER.sub("", line)) for line in lines)
    return {key(each.id) for each in labels if each and is_requirement_id(each.id) and not each.is_subject}


def _is_new(labels: set[str], known: set[str]) -> bool:
    return len(labels - known) >= max(LEAST_LABELS, len(labels) / 2)
