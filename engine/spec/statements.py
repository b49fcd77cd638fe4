"""A section's sentences, list items and table rows: all that might be a requirement."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from .blocks import Block, descendants
from .drafts import Draft, draft_of, examples_after
from .outline import METADATA_WORD, Section, role_of
from .sentences import sentence_spans
from .tables import read_markdown_table
from .wording import CODE_SPAN, plain, words

STATEMENT_WORDS = 3  # the items of a list that average fewer are names or values, not rules

KEYWORD = re.compile(r"(?<![\"“'\w])(?:MUST|SHALL|SHOULD|MAY|REQUIRED|RECOMMENDED|OPTIONAL)(?![\"”'\w])")

_GOVERNS_ITS_LIST = re.compile(
    r"(?i)\b(?:must|shall|should|not|never|cannot|if|when|unless"
    r"|reject\w*|refus\w+|forbid\w*|invalid|rais\w+)\b"
)
_MODAL_OPENING = re.compile(r"(?i)\b(?:must|shall|should|will)(?: not| never)?:$")
_CLAUSE_NUMBER = re.compile(r"[*_]*(\d{1,3}(?:\.\d{1,3})+)\.?[*_]*\s+(?![a-z])")
_METADATA = re.compile(rf"(?i)(?:{METADATA_WORD}|see(?: also)?) ?:(?: \S+){{0,8}}(?<!\.)$")
_FINISHED = re.compile(r"[.!?。！？।؟][\"'”’»)\]]*$")


@dataclass(slots=True, eq=False)
class Statement:
    draft: Draft
    section: Section
    form: Literal["sentence", "item", "row"]


def statements_of(section: Section) -> list[Statement]:
    found = _Walk(section).read(section.blocks)
    return [each for each in found if words(each.draft.text) and not _is_caption(each)]


class _Walk:
    def __init__(self, section: Section) -> None:
        self.section = section
        self.found: list[Statement] = []
        self.unfinished: Statement | None = None  # a sentence that runs on into the next block

    def read(self, blocks: list[Block]) -> list[Statement]:
        index = 0
        while index < len(blocks):
            index += self._take(blocks, index)
        return self.found

    def _take(self, blocks: list[Block], index: int) -> int:
        """Returns how many blocks it used."""
        block = blocks[index]
        last = self.found[-1].draft if self.found else None
        follows_last = last and last.end_line >= blocks[index - 1].line
        if last and follows_last and (examples := examples_after(blocks, index - 1)):
            last.add(examples)
            return len(examples)
        if block.kind == "item":
            rest = (blocks[at] for at in range(index, len(blocks)))
            items = list(takewhile(lambda each: each.kind == "item", rest))
            self._list(items)
            return len(items)
        if block.kind == "quote":
            self.found += _Walk(self.section).read(block.children)
            self.unfinished = None
        elif block.kind == "table":
            self._table(block)
        elif block.kind == "paragraph":
            self._paragraph(block)
        return 1

    def _list(self, items: list[Block]) -> None:
        opening, are_rules = self.unfinished, _are_statements(items)
        announces_rules = opening and role_of(opening.draft.text) == "requirements"
        if opening and _MODAL_OPENING.search(opening.draft.text[-20:]):
            self.found.pop()  # "The system shall:" belongs to each of its items
            for draft in _item_drafts(items):
                draft.text = f"{opening.draft.text} {draft.text}"
                self.found.append(Statement(draft, self.section, "item"))
            self.unfinished = None
            return
        if opening and not announces_rules and (not are_rules or _completes(opening.draft.text, items)):
            opening.draft.add(items)
            opening.form = "item" if are_rules or self.section.role == "requirements" else opening.form
            return
        if opening and opening.draft.text.endswith((":", "：")) and not KEYWORD.search(opening.draft.text):
            self.found.pop()  # it only announces the list
        if _are_statements(items, 2) or announces_rules or self.section.role == "requirements":
            self.found += [Statement(draft, self.section, "item") for draft in _item_drafts(items)]
        self.unfinished = None

    def _table(self, table: Block) -> None:
        if rows := read_markdown_table(table):
            self.found += [Statement(draft, self.section, "row") for draft in rows]
        elif self.unfinished:
            self.unfinished.draft.add([table])
        self.unfinished = None

    def _paragraph(self, paragraph: Block) -> None:
        text = plain(paragraph.text)
        if number := _CLAUSE_NUMBER.match(paragraph.text):
            draft = draft_of(paragraph, paragraph.text[number.end() :])
            draft.id = number[1]
            self.found.append(Statement(draft, self.section, "item"))
        elif not text and self.found and "[@test]" in paragraph.text:
            self.found[-1].draft.end_line = paragraph.end_line
        elif text and not _METADATA.match(text):
            sentences = list(_sentences(paragraph))
            if self.unfinished and (text[0].islower() or CODE_SPAN.fullmatch(text)):
                opening, rest = self.unfinished.draft, sentences.pop(0)
                opening.text, opening.end_line = f"{opening.text} {rest.text}", rest.end_line
            self.found += [Statement(draft, self.section, "sentence") for draft in sentences]
        else:
            self.unfinished = None
            return
        self.unfinished = None if _FINISHED.search(self.found[-1].draft.text[-9:]) else self.found[-1]


def _is_caption(statement: Statement) -> bool:
    draft = statement.draft
    is_short = len(words(draft.text)) < 4 and not _FINISHED.search(draft.text)
    return statement.form == "sentence" and is_short and not draft.examples


def _are_statements(items: list[Block], least: int = STATEMENT_WORDS) -> bool:
    texts = [plain(block.text) for block in descendants(items) if block.kind == "paragraph"]
    length = sum(len(words(CODE_SPAN.sub("x", text))) for text in texts)
    return length >= least * len(items) or any("[@test]" in item.lead for item in items)


def _completes(opening: str, items: list[Block]) -> bool:
    """Whether the items would lose their sense without the words that open the list."""
    if any("[@test]" in item.lead for item in items):
        return False
    are_fragments = all(item.lead[:1].islower() or KEYWORD.match(item.lead) for item in items)
    are_whole_rules = all(item.number and _FINISHED.search(item.lead[-9:]) for item in items)
    return are_fragments or (
        opening.endswith(":") and bool(_GOVERNS_ITS_LIST.search(opening)) and not are_whole_rules
    )


def _item_drafts(items: list[Block], parent: str = "") -> Iterator[Draft]:
    is_counted_up = len({item.number for item in items}) == 1  # "1. 1. 1."
    for position, item in enumerate(items):
        number = item.number and str(int(item.number) + position * is_counted_up)
        number = f"{parent}.{number}" if parent and number else number
        if _is_group(item):
            yield from _item_drafts(item.children[1:], number)
            continue
        clause = _CLAUSE_NUMBER.match(item.lead)
        draft = draft_of(item, item.lead[clause.end() :] if clause else None)
        draft.id = clause[1] if clause else number
        yield draft


def _is_group(item: Block) -> bool:
    """A topic, such as "**Errors**", with whole rules nested under it."""
    inner = item.children[1:]
    if not inner or any(child.kind != "item" for child in inner):
        return False
    if all("[@test]" in child.lead for child in inner):
        return "[@test]" not in item.lead and all(plain(child.lead) for child in inner)
    text = plain(item.lead)
    is_topic = len(words(text)) <= 3 and not text.endswith((":", ".")) and not _GOVERNS_ITS_LIST.search(text)
    return is_topic and _are_statements(inner)


def _sentences(paragraph: Block) -> Iterator[Draft]:
    text = paragraph.text
    line, counted_to = paragraph.line, 0
    for start, end in sentence_spans(text):
        line += text.count("\n", counted_to, start)
        counted_to = start
        excerpt = text[start:end]
        yield Draft(line, line + excerpt.count("\n"), plain(excerpt), excerpt=excerpt)
