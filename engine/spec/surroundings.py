"""The headings and lead-ins above a requirement, which say when it applies."""

import re
from collections.abc import Sequence

from .blocks import Block
from .drafts import Draft
from .labels import read_label
from .outline import REQUIREMENT_WORD, Section
from .sentences import sentences_in
from .wording import plain, words

_NUMBERING = re.compile(
    rf"^(?:\d+(?:\.\d+)*[.)]\s+|\d+(?:\.\d+)+\s+|\d+\s+(?![a-z]))?"
    rf"(?:(?i:{REQUIREMENT_WORD}|req|rule|user story)\s*#?\d[\d.]*\W*)?"
)
_SAYS_NOTHING = re.compile(
    rf"(?:(?:{REQUIREMENT_WORD}|rules?|acceptance|criteria|non|functional|mandatory|behaviou?rs?"
    r"|spec|specification|document|added|modified|removed|renamed|and|the)(?!\w)|\W)*",
    re.IGNORECASE,
)
_ANNOUNCES = re.compile(r"(?i)[:：]$|\b(?:following|below|as follows|these)\b")
CAPTION_WORDS = 6  # a paragraph of at most this many, with no full stop, acts as a heading

Above = list[tuple[Block, str]]


def add_headings_and_lead_ins(document: Section, drafts: Sequence[Draft]) -> set[int]:
    """Adds them to each draft's surroundings, and returns the lines that they stand on."""
    starting: dict[int, list[Draft]] = {}
    for draft in drafts:
        starting.setdefault(draft.line, []).append(draft)
    whole = {line for draft in drafts if not draft.excerpt for line in draft.lines}
    sentences = {line for draft in drafts if draft.excerpt for line in draft.lines}
    used: set[int] = set()

    def give(lines: range, above: Above) -> bool:
        found = [draft for line in lines for draft in starting.get(line, ())]
        for draft in found:
            draft.surroundings += [text for _, text in above if text and not draft.text.startswith(text)]
            used.update(line for block, text in above if text == plain(block.text) for line in block.lines)
        return bool(found)

    def read_blocks(blocks: Sequence[Block], above: Above, *, is_introduction: bool) -> Above:
        """Returns the lead-in that is in force at the end."""
        lead_in: Above = []
        is_opening = not is_introduction  # Later prose may be about the requirement before it.
        for block in blocks:
            if give(block.lines[: 1 if block.children else None], above + lead_in):
                is_opening = False
            if block.children:
                parent = [(block.children[0], _without_label(block.lead))]
                inner = block.children[1:] if block.lead else block.children
                read_blocks(inner, above + lead_in + parent, is_introduction=True)
            elif block.kind == "table" and starting.keys() & block.lines:
                used.update(block.lines)
            elif block.kind == "paragraph" and block.line not in whole:
                text = plain(block.text)
                if _SAYS_NOTHING.fullmatch(text):
                    continue
                last = sentences_in(text)[-1]
                if is_opening:
                    lead_in.append((block, text))
                elif last.endswith((":", "：")) or (block.line not in sentences and _announces(last)):
                    lead_in = [(block, last)]
        return lead_in

    def read_section(section: Section, above: Above, *, is_title: bool) -> None:
        heading = [(section.heading, _heading_words(section.title))]
        is_introduction = is_title or section.role == "context"
        own = heading + read_blocks(section.blocks, above + heading, is_introduction=is_introduction)
        for inner in section.subsections:
            give(inner.heading.lines, above + own)
            is_first = section is document and inner is document.subsections[0] and inner.heading.level == 1
            if not is_first and any(line in starting for block in inner.body() for line in block.lines):
                used.update(inner.heading.lines)
            read_section(inner, above if is_title else above + own, is_title=is_first)

    read_section(document, [], is_title=True)
    return used


def _heading_words(title: str) -> str:
    text = _without_label(_NUMBERING.sub("", title))
    return "" if _SAYS_NOTHING.fullmatch(text) else text


def _without_label(markdown: str) -> str:
    """Renumbering changes no meaning."""
    label = read_label(markdown)
    return plain(f"{label.title} {label.rest}" if label and not label.is_subject else markdown)


def _announces(sentence: str) -> bool:
    is_caption = len(words(sentence)) <= CAPTION_WORDS and sentence[-1:].isalnum() and ":" not in sentence
    return is_caption or bool(_ANNOUNCES.search(sentence))
