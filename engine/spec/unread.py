"""Documents that define requirements, but lie where no spec is looked for."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence

from ..base.text import decode
from ..core.spec import Spec
from .blocks import read_blocks
from .discovery import (
    MANIFESTS,
    PROJECT_MARKERS,
    SPEC_FOLDERS,
    TOOL_FOLDERS,
    is_companion,
    spec_paths,
)
from .epics import stories_outlined, stories_written
from .items import may_be_a_requirement
from .labels import binds, is_requirement_id, read_label
from .needs import read_needs
from .outline import REQUIREMENT_WORD, outline
from .sections import lines_about_the_work
from .statements import statements_of
from .wording import words

LEAST_RULES = 3  # fewer may be a quotation or an example
OPENING_WORDS = 6  # by which a copy is recognised
PATHS_SHOWN = 8
# So that a large tree does not slow every command:
MOST_READ = 200  # documents
LONGEST = 100_000  # characters of each

_SPEC_WORD = rf"specs?|specifications?|reqs?|srs|[pbf]rd|{REQUIREMENT_WORD}|仕様|规格|規格|명세"
_SPEC_NAME = re.compile(rf"(?i)(?<![a-z])(?:{_SPEC_WORD})(?![a-z])")
# Its name says that it is about a spec.
_ABOUT_A_SPEC = re.compile(
    r"(?i)(?<![a-z])(?:verification|validation|review|report|checklist|template|summary|guide|lite"
    r"|plan|notes|decisions|epic|handoff|audit|critique)(?![a-z])"
)
_ELSEWHERE = re.compile(
    r"(?i)(?:^|/)(?:tests?|testdata|examples?|samples|vendor|third_party|_?build|dist|planning|history"
    r"|_bmad|bmad|commands?|skills|agents|prompts|workflows)/"
)
_IN_A_HIDDEN_FOLDER = re.compile(
    r"(?i)(?:^|/)\.(?!agent-os/specs/)(?!.*/(?:spec|requirements|prd[^/]*)\.md$)"
)
_EPIC = re.compile(r"(?:docs|_bmad-output(?:/planning-artifacts)?)/(?:prd/|epics/)?epic[^/]*\.md")
_SHAPE = re.compile(r"agent-os/specs/[^/]+/shape\.md")


def notes_on_unread(
    files: Collection[str], specs: Sequence[Spec], read: Callable[[str], bytes | None]
) -> Iterator[str]:
    """A plan or a copy repeats the words of the specs, and so gets no note."""
    paths = {spec.path for spec in specs}
    named = _named_like_specs({*files} - paths)[:MOST_READ]
    known = " ".join(word for spec in specs for word in words(spec.text)) if named else ""
    if found := [
        path for path in named if _is_new(list(_rules_in(decode(read(path) or b"")[:LONGEST])), known)
    ]:
        yield (
            f"Not read, though it looks like a spec: {listing(found, PATHS_SHOWN)}. "
            "The `specs` setting in specloop.toml says which files to read."
        )
    epics = filter(_EPIC.fullmatch, {*files} - paths)
    if found := [
        path for path in epics if stories_outlined(decode(read(path) or b"")) - stories_written(specs)
    ]:
        yield f"Not read, though it outlines stories: {listing(found)}. Move it to docs/epics/."
    shapes = filter(_SHAPE.fullmatch, files)
    if found := [path for path in shapes if path.replace("/shape.md", "/spec.md") not in paths]:
        yield (
            f"Not read, since shaping notes list work and decisions: {listing(found)}. "
            "Put the requirements in a spec.md beside them."
        )


def listing(names: Collection[str], most: int = 3) -> str:
    return ", ".join(sorted(names)[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def _named_like_specs(files: set[str]) -> list[str]:
    """By their own names, or by that of their folder. The nearest to the root come first."""
    packages = {
        posixpath.dirname(each)
        for each in files
        if posixpath.basename(each) in (*PROJECT_MARKERS, *MANIFESTS)
    }
    named = [
        path
        for path in files
        if path.endswith((".md", ".rst", ".csv")) and _is_named_like_a_spec(path)
        if not (_ELSEWHERE.search(path) or _IN_A_HIDDEN_FOLDER.search(path) or is_companion(path, files))
        if not _is_of_another_project(path, packages)
    ]
    return sorted(named, key=lambda path: (path.count("/"), path))


def _is_named_like_a_spec(path: str) -> bool:
    *folders, name = path.split("/")
    folders = [each for each in folders if each != "epics"]
    # In the documentation, a folder of specs may have a sub-folder for each part.
    homes = folders[1:] if folders[1:] and folders[0] in ("doc", "docs") else folders[-1:]
    is_filed = any(map(_SPEC_NAME.fullmatch, homes))
    return bool(is_filed or _SPEC_NAME.search(name)) and not _ABOUT_A_SPEC.search(name)


def _is_of_another_project(path: str, packages: set[str]) -> bool:
    """A command at the root covers that project, or says that it leaves it out."""
    parts = path.split("/")
    cuts = [("/".join(parts[:at]), parts[at:]) for at in range(1, len(parts))]
    return not path.startswith((".", "doc", "agent-os/")) and any(
        rest[0] in (*SPEC_FOLDERS, *TOOL_FOLDERS) or (folder in packages and spec_paths(["/".join(rest)]))
        for folder, rest in cuts
    )


def _rules_in(text: str) -> Iterator[str]:
    """Needs, and what has a label, says "must", or is an item under a heading of requirements."""
    lines = text.split("\n")
    yield from (item.text or item.title for item in read_needs(lines) if may_be_a_requirement(item))
    document = outline(read_blocks(lines))
    about_the_work = lines_about_the_work(document)
    for section in document.walk():
        if (label := read_label(section.title)) and is_requirement_id(label.id):
            yield label.rest
        for each in statements_of(section) if section.role != "aside" else []:
            label = read_label(each.draft.text)
            is_listed = section.role == "requirements" and each.form != "sentence"
            if label and is_requirement_id(label.id) and not label.is_subject:
                yield label.rest
            elif (is_listed or binds(each.draft.text)) and each.draft.line not in about_the_work:
                yield each.draft.text


def _is_new(rules: Sequence[str], known: str) -> bool:
    openings = [" ".join(words(rule)[:OPENING_WORDS]) for rule in rules]
    return sum(each not in known for each in openings) >= max(LEAST_RULES, len(openings) / 2)
