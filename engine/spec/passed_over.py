"""The parts of a document that might be requirements, and are not read as any."""

import re
from collections.abc import Iterator, Sequence

from ..core.spec import PassedOver
from .blocks import Block, descendants, table_rows
from .citing import key
from .drafts import Draft
from .epics import outlines_in
from .labels import OBLIGATION, is_requirement_id, names_something_else, read_label
from .leftovers import leftovers
from .outline import Section
from .placeholders import placeholder_lines
from .sections import unread_sections
from .stories import is_about_a_story
from .wording import plain

# Meant as an id, but not spelt as one: fr-3, FR 3, FR-XXX.
_NEAR_MISS = re.compile(r"(?i)\[?((?:n?fr|req)(?:[-_ ]?\d[\w.-]*|[-_][\w.?-]+))\]?\s*[:：]")
_NAME = re.compile(r"[A-Z]{3,}[1-9]\d*")  # as of a standard: SOC2, DMX512


def passed_over(document: Section, drafts: Sequence[Draft], layout: str) -> list[PassedOver]:
    """Labelled lines; stories with no criteria; whole sections, where nothing has a label; and rules."""
    named: list[Section] = []
    outlines = outlines_in(document) if layout in ("bmad", "epic") else []
    is_guessed = layout not in ("", "story", "bmad") and not outlines and _are_unlabelled(drafts)
    if layout == "story" and is_about_a_story(document):
        named = document.subsections[:1]
    elif is_guessed:
        named = unread_sections(document, drafts)
    parts = [(f'"{each.title}"', each.heading.line) for each in named]
    taken = {line for draft in drafts for each in (draft, *draft.named_by) for line in each.lines}
    with_criteria = {each.number for each in outlines if any(block.line in taken for block in each.blocks)}
    bare = {each.number: each.blocks[0].line for each in outlines if each.number not in with_criteria}
    parts += [(f"Story {number}", line) for number, line in bare.items()]
    if unfilled := placeholder_lines(document) - taken:
        parts.append(("the template's placeholders", min(unfilled)))
    whole = {inner for section in named for inner in section.walk()}
    unlabelled = [
        PassedOver(label=f'"{section.title}"', line=line, is_expected=True, may_bind=True)
        for section, line in leftovers(document, taken | unfilled, any_list=is_guessed)
        if drafts and section not in whole
    ]
    labelled = [each for each in _labelled_lines(document, drafts, taken) if each.line not in unfilled]
    return labelled + [PassedOver(label=it, line=line, is_expected=True) for it, line in parts] + unlabelled


def _are_unlabelled(drafts: Sequence[Draft]) -> bool:
    return bool(drafts) and all(each.id_kind != "label" for each in drafts)


def _labelled_lines(document: Section, drafts: Sequence[Draft], taken: set[int]) -> list[PassedOver]:
    """Leaves out the lines that mention a requirement which the document does define."""
    everything = [each for draft in drafts for each in (draft, *draft.named_by)]
    parts = [key(draft.id).split(".") for draft in everything]
    defined = {".".join(each[:end]) for each in parts for end in range(1, len(each) + 1)}
    found: dict[str, PassedOver] = {}
    for section in document.walk():
        for line, text in _openings([section.heading, *section.blocks]):
            label = read_label(text, may_be_standard=True)
            label = label if label and re.search(r"-\d", label.id) else read_label(text)  # HTTP-01, not V2.0
            if label and not label.is_subject and (is_requirement_id(label.id) or label.is_set_off):
                name = label.id
            elif near := _NEAR_MISS.match(plain(text)):
                name = near[1]
            else:
                continue
            is_binding = OBLIGATION.search(text) and section.role != "context"
            is_at_home = section.role == "requirements" and line != section.heading.line
            may_be_id = not _NAME.fullmatch(name) or (is_binding and is_at_home)
            is_meant = (
                is_requirement_id(name.upper()) or not label or (may_be_id and (is_binding or is_at_home))
            )
            is_expected = section.role == "aside" or names_something_else(name) or not is_meant
            if line not in taken and (key(name) not in defined or not label):
                found.setdefault(name, PassedOver(label=name, line=line, is_expected=is_expected))
    return list(found.values())


def _openings(blocks: list[Block]) -> Iterator[tuple[int, str]]:
    for block in descendants(blocks):
        if block.kind in ("heading", "paragraph"):
            yield block.line, block.text
        elif block.kind == "table":
            yield from ((line, f"{cells[0]}: {' '.join(cells[1:])}") for line, cells in table_rows(block)[1:])
