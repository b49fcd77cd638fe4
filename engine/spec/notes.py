"""Notes for a spec's author: lines that were passed over, and claims that have no effect."""

import json
import re
from collections.abc import Collection, Iterator, Sequence

from ..base.wording import count
from ..core.spec import PassedOver, Requirement, Spec
from .citing import cited_in_text, key, spec_hints
from .combine import NOTES
from .discovery import is_past_milestone, layout_of
from .epics import stories_outlined
from .layouts import TOOLS
from .marked import NAME_WORDS
from .naming import named_by
from .wording import plain, slug

LABELS_SHOWN = 12

_CHANGE = re.compile(r"(.*\bopenspec/)changes/[^/]+/(specs/.*)")
_OPERATION = re.compile(r"(?i)##\s+(?:(ADDED|MODIFIED|REMOVED|RENAMED) Requirements)?")
_NAMED = re.compile(r"(?i)\W*(?:(FROM|TO)\W+)?Requirement:\s*(.*?)`?\s*$")
# A wrong encoding joins the last byte of a character to the line end after it, and leaves ? for both.
_SWALLOWED_ITEM = re.compile(r"(?:[^\x00-\x7f]\?|\ufffd)[-*] \S|[\w.。]- \[[ xX]\] ")
_SUPERSEDES = re.compile(
    r"(?i)(?<!not )\b(?:super[sc]ed(?:es?|ing)|replaces|overrides|obsoletes)\b[:*\s]+((?:(?!\. )[^\n();])*)"
)
_SUPERSEDED = re.compile(r"(?i)\b(?:super[sc]eded|replaced|obsoleted) by\b([^\n();]{0,60})")


def notes_on(wanted: Sequence[Spec], specs: Sequence[Spec]) -> Iterator[str]:
    """`specs` are all those of the project."""
    defined = {key(each.id) for spec in specs for each in spec.requirements}
    for spec in wanted:
        is_explained = any(each.label == f'"{spec.title}"' for each in spec.passed_over)
        if spec.format in TOOLS and not (spec.requirements or is_explained or _is_a_copy(spec)):
            heading = "Acceptance Criteria" if layout_of(spec.path) == "story" else "Requirements"
            yield f"{spec.path}: no requirement found. List them under a heading {heading}."
        if spec.format == NOTES:
            yield (
                f"{spec.path}: read as notes, since it states no rule and lies beside spec-kit's folders. "
                "If it is a spec, put its requirements under a heading Requirements."
            )
        # A story repeats the ids of its PRD.
        yield from passed_over_in(spec, is_expected=False, known=defined if spec.format == "bmad" else ())
        yield from _lost_line_ends(spec)
        yield from _unmatched_deltas(spec, specs)
        yield from _superseded(spec, specs)


def _is_a_copy(spec: Spec) -> bool:
    """Its requirements count in other files: GSD's latest list, or the stories' own."""
    if layout_of(spec.path) == "epic":
        return bool(stories_outlined(spec.text))
    return is_past_milestone(spec.path)


def passed_over_in(spec: Spec, *, is_expected: bool, known: Collection[str] = ()) -> Iterator[str]:
    unknown = [each for each in spec.passed_over if key(each.label) not in known]
    found = [each for each in unknown if each.is_expected == is_expected and not each.may_bind]
    labels = _with_lines(found)
    if found and is_expected:
        why = "no docstring" if spec.format == "docstrings" else "read as context"
        yield f"{spec.path}: {why}: {labels}."
    elif found:
        yield (
            f"{spec.path}: labelled, but not read as requirements: {labels}. "
            "To make one count, give it an id of its own, such as FR-1, under a heading Requirements."
        )
    if is_expected and (rules := [each for each in unknown if each.may_bind]):
        yield f"{spec.path}: may state requirements, but has no label and is context: {_with_lines(rules)}."


def _with_lines(found: Sequence[PassedOver]) -> str:
    more = f" and {len(found) - LABELS_SHOWN} more" * (len(found) > LABELS_SHOWN)
    return ", ".join(f"{each.label} (line {each.line})" for each in found[:LABELS_SHOWN]) + more


def _lost_line_ends(spec: Spec) -> Iterator[str]:
    if found := list(_SWALLOWED_ITEM.finditer(spec.text)):
        line = spec.text.count("\n", 0, found[0].start()) + 1
        yield (
            f"{spec.path}:{line}: {count(len(found), 'list item')} read as part of the line before. "
            "Line ends are missing, as when a file is saved in a wrong encoding. "
            "Restore the file, or start each item on a new line."
        )


def _unmatched_deltas(spec: Spec, specs: Sequence[Spec]) -> Iterator[str]:
    if not (change := _CHANGE.fullmatch(spec.path)):
        return
    living = change[1] + change[2]
    # Another open change may add it first.
    peers = [each for each in specs if each.path.startswith(change[1]) and each.path.endswith(change[2])]
    known = {it.title or "" for each in peers for it in each.requirements if it.delta != "modified"}
    known |= {it.id for each in peers for it in each.requirements if it.delta != "modified"}
    known |= {name for each in peers for _, operation, name in _deltas(each) if operation == "TO"}
    slugs = {slug(name, NAME_WORDS) for name in known}
    unmatched = []
    for line, operation, name in _deltas(spec):
        own = {each.id for each in spec.requirements if each.line == line}
        if operation not in ("", "ADDED", "TO") and slug(name, NAME_WORDS) not in slugs and not own & known:
            unmatched.append((line, operation, name))
    if unmatched:
        (line, operation, name), *others = unmatched
        lines = ", ".join(str(each[0]) for each in others)
        more = f" Nor {'do those on lines' if others[1:] else 'does that on line'} {lines}." * bool(others)
        yield f"{spec.path}:{line}: the {operation} requirement {name!r} matches none in {living}.{more}"


def _deltas(spec: Spec) -> Iterator[tuple[int, str, str]]:
    """The line, operation and name of each. A renamed requirement's new name has the operation TO."""
    operation, is_fenced = "", False
    for number, line in enumerate(spec.text.split("\n"), 1):
        is_fenced ^= line.lstrip().startswith("```")
        if not is_fenced and (heading := _OPERATION.match(line)):
            operation = (heading[1] or "").upper()
        elif not is_fenced and (named := _NAMED.match(line)):
            yield number, "TO" if (named[1] or "").upper() == "TO" else operation, plain(named[2])


def _superseded(spec: Spec, specs: Sequence[Spec]) -> Iterator[str]:
    """A sentence retires nothing: it may mean only a part, so the author is told how to."""
    if not (_SUPERSEDES.search(spec.text) or _SUPERSEDED.search(spec.text)):
        return
    for line, text, speaker in _passages(spec):
        found = [each for said in _SUPERSEDES.finditer(text) for each in _named(said, spec, specs)]
        found = [each for each in found if each is not speaker]
        for said in _SUPERSEDED.finditer(text):
            if speaker and any(each is not speaker for each in _named(said, spec, specs)):
                found.append(speaker)
        if active := [each for each in found if each.status == "active"]:
            first, more = active[0], f" and {len(active) - 1} more" * (len(active) > 1)
            yield (
                f"{spec.path}:{line} says that {first.spec}#{first.id}{more} is superseded, but it is "
                f'still active. If it no longer holds, set status = {{{json.dumps(first.id)} = "retired"}} '
                f"under [spec.{json.dumps(first.spec, ensure_ascii=False)}] in specloop.toml."
            )


def _passages(spec: Spec) -> Iterator[tuple[int, str, Requirement | None]]:
    """Each requirement, and each line outside them."""
    claimed = {line for each in spec.requirements for line in range(each.line, each.end_line + 1)}
    yield from ((each.line, each.text, each) for each in spec.requirements if each.status == "active")
    yield from ((at, line, None) for at, line in enumerate(spec.text.split("\n"), 1) if at not in claimed)


def _named(said: re.Match[str], spec: Spec, specs: Sequence[Spec]) -> list[Requirement]:
    """By their ids: in the spec that is named beside them, else in this one, else in any."""
    labels = {key(each.label) for each in cited_in_text(said[1][:80])}
    hints = [
        *spec_hints(said[1]),
        *(f"#{number}" for number in re.findall(r"(?i)(?:spec|feature)\W*(\d+)", said[1])),
    ]
    paths = named_by(tuple(hints), frozenset(each.path for each in specs)) - {spec.path}
    named = [each for each in specs if each.path in paths]
    if not labels:
        is_whole_spec = said[0].casefold().startswith("super") and said.re is _SUPERSEDES
        return [it for each in named for it in each.requirements] if is_whole_spec else []
    scopes = [named] if named else [[spec], specs]
    found = ([it for each in scope for it in each.requirements if key(it.id) in labels] for scope in scopes)
    return next(filter(None, found), [])
