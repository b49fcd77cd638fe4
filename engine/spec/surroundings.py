"""The headings and lead-ins above a requirement, which say when it applies."""

import re
from collections.abc import Sequence

from .blocks import Block
from .drafts import Draft
from .labels import read_label
from .outline import REQUIREMENT_WORD, Section
from .sentences import sentence_spans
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
    whole = {line for each in drafts if not each.excerpt for line in range(each.line, each.end_line + 1)}
    sentences = {line for each in drafts if each.excerpt for line in range(each.line, each.end_line + 1)}
    used: set[int] = set()

    def give(lines: range, above: Above) -> bool:
        found = [draft for line in lines for draft in starting.get(line, ())]
        for draft in found:
            draft.surroundings += [text for _, text in above if text and not draft.text.startswith(text)]
            used.update(line for block, text in above if text == plain(block.text) for line in _lines(block))
        return bool(found)

    def read_blocks(blocks: Sequence[Block], above: Above, *, is_introduction: bool) -> Above:
        """Returns the lead-in that is in force at the end."""
        lead_in: Above = []
        is_opening = not is_introduction  # Later prose may be about the requirement before it.
        for block in blocks:
            if give(_lines(block)[: 1 if block.children else None], above + lead_in):
                is_opening = False
            if block.children:
                parent = [(block.children[0], _without_label(block.lead))]
                inner = block.children[1:] if block.lead else block.children
                read_blocks(inner, above + lead_in + parent, is_introduction=True)
            elif block.kind == "table" and starting.keys() & _lines(block):
                used.update(_lines(block))
            elif block.kind == "paragraph" and block.line not in whole:
                text = plain(block.text)
                if _SAYS_NOTHING.fullmatch(text):
                    continue
                last = next((text[start:end] for start, end in reversed(sentence_spans(text))), "")
                if is_opening:
                    lead_in.append((block, text))
                elif last.endswith((":", "：")) or (block.line not in sentences and _announces(last)):
                    lead_in = [(block, last)]
        return lead_in

    def read_section(section: Section, above: Above, *, is_title: bool) -> None:
        heading = [(section.heading, _heading_words(section.title))] if section.heading else []
        is_introduction = is_title or section.role == "context"
        own = heading + read_blocks(section.blocks, above + heading, is_introduction=is_introduction)
        for inner in section.subsections:
            assert inner.heading
            give(_lines(inner.heading), above + own)
            is_first = section is document and inner is document.subsections[0] and inner.heading.level == 1
            if not is_first and any(line in starting for block in inner.body() for line in _lines(block)):
                used.update(_lines(inner.heading))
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


def _lines(block: Block) -> range:
    return range(block.line, block.end_line + 1)
