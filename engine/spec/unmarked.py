"""Specs without ids: lists of rules, Tessl's linked bullets, RFC 2119 sentences and plain prose."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from .blocks import Block
from .drafts import Draft, descendants, draft_of, examples_after
from .outline import Section
from .sentences import sentence_spans
from .wording import CODE_SPAN, TOOL_LINK, plain, words

STATEMENT_WORDS = 3  # the items of a list that average fewer are names or values, not rules

_KEYWORD = re.compile(r"(?<![\"“'\w])(?:MUST|SHALL|SHOULD|MAY|REQUIRED|RECOMMENDED|OPTIONAL)(?![\"”'\w])")
_BOILERPLATE = re.compile(r"\b(?:RFC ?2119|BCP ?14)\b")
_CLAUSE_NUMBER = re.compile(r"[*_]*(\d{1,3}(?:\.\d{1,3})+)\.?[*_]*\s+(?![a-z])")
_METADATA = re.compile(
    r"(?i)(?:status|version|authors?|date|owner|created|(?:last )?updated|see(?: also)?) ?:"
)
_FINISHED = re.compile(r"[.!?。！？।؟][\"'”’»)\]]*$")


@dataclass(slots=True)
class _Statement:
    draft: Draft
    section: Section
    is_item: bool


def read_unmarked(document: Section, *, is_tessl: bool) -> tuple[str, list[Draft]]:
    """The format's name and the requirements."""
    everything = [each for section in document.walk() for each in _statements(section, section.blocks)]
    everything = [each for each in everything if words(each.draft.text)]
    has_boilerplate = any(_BOILERPLATE.search(each.draft.text) for each in everything)
    everything = [each for each in everything if not _BOILERPLATE.search(each.draft.text)]
    statements = [each for each in everything if each.section.role != "context"]
    items = [each for each in statements if each.is_item]
    binding = [each for each in everything if _KEYWORD.search(CODE_SPAN.sub("", each.draft.text))]
    binding_prose = [each for each in binding if not each.is_item]
    if is_tessl and items:
        name, chosen = "tessl", _tessl(document, statements)
    elif (has_boilerplate and binding) or len(binding_prose) > max(1, len(items) // 2):
        name, chosen = "rfc2119", binding
    elif _lists_hold_the_rules(items, statements):
        listing = {id(each.section) for each in items}
        unlisted = [
            e for e in statements if e.section.role == "requirements" and id(e.section) not in listing
        ]
        name, chosen = "list", [*items, *binding_prose, *(e for e in unlisted if not e.section.subsections)]
    else:
        name, chosen = "prose", statements or everything
    kept = {id(each) for each in chosen}
    chosen = [each for each in everything if id(each) in kept]
    _settle_numbers(chosen)
    return "tessl" if is_tessl else name, [each.draft for each in chosen]


def _lists_hold_the_rules(items: list[_Statement], statements: list[_Statement]) -> bool:
    if any(each.section.role == "requirements" for each in items):
        return True
    share = sum(len(each.draft.text) for each in items) / max(sum(len(e.draft.text) for e in statements), 1)
    return len(items) > 1 and share > (0.2 if all(each.draft.id for each in items) else 0.4)


def _tessl(document: Section, statements: list[_Statement]) -> list[_Statement]:
    """The bullets, and the sentences that a test is linked to."""
    linked = {
        line
        for block in descendants(document.body())
        if block.kind == "paragraph" and TOOL_LINK.search(block.text) and "[@test]" in block.text
        for line in range(block.line, block.end_line + 1)
    }
    return [each for each in statements if each.is_item or each.draft.end_line in linked]


def _settle_numbers(statements: list[_Statement]) -> None:
    """Numbers are ids where they are unique, if need be with their section's number in front."""
    numbered = [each for each in statements if each.draft.id]
    if len({each.draft.id for each in numbered}) < len(numbered):
        for each in numbered:
            if each.section.number and "." not in each.draft.id:
                each.draft.id = f"{each.section.number}.{each.draft.id}"
    uses = Counter(each.draft.id for each in numbered)
    for each in numbered:
        if len(uses) == len(numbered) or (uses[each.draft.id] == 1 and "." in each.draft.id):
            each.draft.id_kind = "position"
        else:
            each.draft.id = ""


def _statements(section: Section, blocks: list[Block]) -> list[_Statement]:
    found: list[_Statement] = []
    is_open = False  # the last sentence runs on into the next block
    taken_to = 0
    for index, block in enumerate(blocks):
        if block.line <= taken_to:
            continue
        last = found[-1].draft if found else None
        if block.kind == "item":
            items = _list_at(blocks, index)
            taken_to = items[-1].end_line
            if last and is_open and _completes_a_sentence(items, last.text, section):
                last.add(items)
                continue
            if last and is_open and last.text.endswith((":", "：")):
                found.pop()  # it only announces the list
            if _are_statements(items) or section.role == "requirements":
                found += [_Statement(draft, section, True) for draft in _item_drafts(items)]
            is_open = False
        elif block.kind == "quote":
            found += _statements(section, block.children)
            is_open = False
        elif (
            last
            and last.end_line >= blocks[index - 1].line
            and (examples := examples_after(blocks, index - 1))
        ):
            last.add(examples)
            taken_to = examples[-1].end_line
        elif block.kind == "table":
            if last and is_open:
                last.add([block])
        elif block.kind == "paragraph" and not _METADATA.match(text := plain(block.text)):
            if number := _CLAUSE_NUMBER.match(block.text):
                draft = draft_of(block, block.text[number.end() :])
                draft.id = number[1]
                found.append(_Statement(draft, section, True))
            elif last and not text and "[@test]" in block.text:
                last.end_line = block.end_line
            else:
                sentences = list(_sentences(block))
                if last and is_open and (text[:1].islower() or CODE_SPAN.fullmatch(text)):
                    rest = sentences.pop(0)
                    last.text, last.end_line = f"{last.text} {rest.text}", rest.end_line
                found += [_Statement(draft, section, False) for draft in sentences]
            is_open = bool(found) and not _FINISHED.search(found[-1].draft.text)
    return [each for each in found if each.is_item or not _is_caption(each.draft)]


def _is_caption(draft: Draft) -> bool:
    return not _FINISHED.search(draft.text) and len(words(draft.text)) < 4 and not draft.examples


def _list_at(blocks: list[Block], index: int) -> list[Block]:
    end = index
    while end < len(blocks) and blocks[end].kind == "item":
        end += 1
    return blocks[index:end]


def _are_statements(items: list[Block]) -> bool:
    texts = [plain(block.text) for block in descendants(items) if block.kind == "paragraph"]
    length = sum(len(words(CODE_SPAN.sub("x", text))) for text in texts)
    return length >= STATEMENT_WORDS * len(items) or any("[@test]" in item.lead for item in items)


def _completes_a_sentence(items: list[Block], opening: str, section: Section) -> bool:
    if not _are_statements(items):
        return True
    if section.role == "requirements" or any(
        _KEYWORD.search(item.lead) or "[@test]" in item.lead for item in items
    ):
        return False
    return bool(_KEYWORD.search(opening)) or all(item.lead[:1].islower() for item in items)


def _item_drafts(items: list[Block], parent: str = "") -> Iterator[Draft]:
    is_counted_up = len({item.number for item in items}) == 1  # "1. 1. 1."
    for position, item in enumerate(items):
        number = item.number and str(int(item.number) + position * is_counted_up)
        number = f"{parent}.{number}" if parent and number else number
        inner = item.children[1:]
        if inner and _is_group(item) and all(child.kind == "item" for child in inner):
            yield from _item_drafts(inner, number)
            continue
        clause = _CLAUSE_NUMBER.match(item.lead)
        draft = draft_of(item, item.lead[clause.end() :] if clause else None)
        draft.id = clause[1] if clause else number
        yield draft


def _is_group(item: Block) -> bool:
    """A topic, such as "**Errors**", with whole rules nested under it."""
    inner = item.children[1:]
    if all("[@test]" in child.lead for child in inner):
        return "[@test]" not in item.lead and all(plain(child.lead) for child in inner)
    text = plain(item.lead)
    is_topic = len(words(text)) <= 3 and not text.endswith((":", "."))
    return is_topic and _are_statements(inner)


def _sentences(paragraph: Block) -> Iterator[Draft]:
    text = paragraph.text
    line, counted_to = paragraph.line, 0
    for start, end in sentence_spans(text):
        line += text.count("\n", counted_to, start)
        counted_to = start
        excerpt = text[start:end]
        yield Draft(line, line + excerpt.count("\n"), plain(excerpt), excerpt=excerpt)
