"""Documents that define requirements, but lie where no spec is looked for."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from ..base.text import decode
from ..core.spec import Spec
from .discovery import pages_among, without_companions
from .labels import is_requirement_id, read_label
from .wording import words

LEAST_RULES = 3  # fewer may be a quotation or an example
OPENING_WORDS = 6  # by which a copy is recognised

_SPEC_NAME = re.compile(r"(?i)(?<![a-z])(?:specs?|specifications?|requirements?|reqs?|srs|[pbf]rd)(?![a-z])")
_SHAPE = re.compile(r"agent-os/specs/[^/]+/shape\.md")
_MARKER = re.compile(r"^\s*(?:#+ (?:[\d.]+ )?|[-*+] (?:\[.\] )?|\d+\. |\| *)?")
_HOME = re.compile(r"(?i)functional requirements")
_FENCED = re.compile(r"(?ms)^ *```.*?^ *```")


def notes_on_unread(
    files: Collection[str], specs: Sequence[Spec], read: Callable[[str], bytes | None]
) -> Iterator[str]:
    """A plan or a copy repeats the words of the specs, and so gets no note."""
    paths = {spec.path for spec in specs}
    pages = {*pages_among(files), *(path for path in files if "/" not in path and path.endswith(".md"))}
    named = list(filter(_SPEC_NAME.search, {*without_companions(pages | paths)} - paths))
    known = " ".join(word for spec in specs for word in words(spec.text)) if named else ""
    if found := [path for path in named if _is_new(_rules_in(decode(read(path) or b"")), known)]:
        yield (
            f"Not read, though it looks like a spec: {listing(found)}. "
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


def _rules_in(text: str) -> Iterator[str]:
    """The lines that have a requirement's label, and the items under a heading Functional Requirements."""
    is_at_home = False
    for line in _FENCED.sub("", text).split("\n"):
        is_at_home = bool(_HOME.search(line)) if line.startswith("#") else is_at_home
        rest = _MARKER.sub("", line)
        if (label := read_label(rest)) and is_requirement_id(label.id) and not label.is_subject:
            yield label.rest
        elif is_at_home and rest != line.lstrip() and line[0] not in "#|":
            yield rest


def _is_new(rules: Iterable[str], known: str) -> bool:
    openings = [" ".join(words(rule)[:OPENING_WORDS]) for rule in rules]
    return sum(each not in known for each in openings) >= max(LEAST_RULES, len(openings) / 2)
