"""The entries of a list of scenarios, criteria or edge cases, however their author laid them out."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .blocks import Block, table_rows
from .citing import key
from .drafts import Draft, draft_of
from .labels import read_label
from .wording import plain

GIVEN = re.compile(r"(?i)\W*(?:given|dado|étant donné|angenommen|дано)\b|\W*(?:前提|假设|给定)")
_LATER_STEP = re.compile(r"(?i)\W*(?:when|then|and|but|cuando|entonces|quando|então)\b|→|-+>|\W*A(?:nswer)?:")
_THEN = re.compile(r"(?i)\b(?:then|entonces|então)\b")
_OWN_NUMBER = re.compile(
    r"(?i)\W{0,3}(?:(?:acceptance |test )?scenario|edge case|ac|as|ec)[ #-]*(\d+[a-z]?(?:\.\d+)*)\b"
    r"[\s.:：)\]–—-]*|(\d+(?:\.\d+)+(?=:)|\d+(?=[.)])|\d\d?(?=:))[.):] "
)
_BEFORE_A_NUMBER = re.compile(r"\n(?=(?:\d+(?:\.\d+)+|\d\d?): )")
_TITLE = re.compile(r"\*\*([^*?]{3,80})(?:\*\*[:：]|[:：]\*\*)")
_BOLD_OPENING = re.compile(r"(?m)^\*\*[^*\n]+\*\*(?: ?[*_]?\([^()\n]*\)[*_]?)?[:：]?")
_CAPTION = re.compile(r"(\*\*|__)(?:(?!\1).)+\1(?: ?\([^()]*\))?[:：]?")


def read_entries(blocks: Sequence[Block]) -> list[Draft]:
    """An entry's id is the label or number that its author gave it, or empty."""
    groups: list[tuple[Block | None, list[Block]]] = [(None, [])]
    for block in (part for each in blocks for part in _numbered_lines(each)):
        above = groups[-1][0]
        is_inside = above and above.kind == "heading" and block.kind != "heading" and opens_an_entry(above)
        if _is_caption(block) and not (is_inside and not opens_an_entry(block)):
            groups.append((block, []))
        else:
            groups[-1][1].append(block)
    has_list = any(block.kind in ("item", "table") for block in blocks)
    drafts = []
    for caption, body in groups:
        inner = _entries(body, takes_prose=not has_list)
        if caption and _heads_one_entry(caption, body, inner):
            drafts.append(_entry(caption).add(body))
        else:
            for draft in inner if caption else ():
                draft.surroundings.append(plain(caption.text if caption else ""))
            drafts += inner
    for draft in drafts:
        draft.text = draft.text or " ".join(word for each in draft.examples for word in each.text.split())
        draft.is_self_contained = True
    return [draft for draft in drafts if draft.text]


def number_entries(drafts: Sequence[Draft], prefix: str) -> None:
    """An entry keeps its label or number. Any other takes its position if that is free, or a slug."""
    own = [draft.id for draft in drafts]
    is_counted_up = len(own) > 1 and len(set(own)) == 1  # "1. 1. 1."
    seen, taken = {""}, {key(each).removeprefix("ac.") for each in own if not is_counted_up}
    for position, draft in enumerate(drafts, 1):
        if is_counted_up or draft.id in seen:
            draft.id, draft.id_kind = "" if str(position) in taken else str(position), "slug"
        seen.add(own[position - 1])
        if draft.id and draft.id_kind != "label":
            draft.id, draft.id_kind = f"{prefix}{draft.id}", "position"


def with_captions_apart(blocks: Sequence[Block], caption: re.Pattern[str]) -> list[Block]:
    """With no blank line around it, Markdown runs a bold caption together with its neighbours."""
    parts: list[Block] = []
    for block in blocks:
        bold = _BOLD_OPENING.finditer(block.text)
        parts += _cut(block, [at for each in bold if caption.match(each[0]) for at in each.span()])
    return parts


def opens_an_entry(block: Block) -> bool:
    """Whether it is a step, or has a number or a label of its own."""
    text = plain(block.lead)
    return bool(GIVEN.match(text) or _LATER_STEP.match(text) or _OWN_NUMBER.match(text) or _label(block))


def _numbered_lines(block: Block) -> Iterator[Block]:
    """Markdown runs lines such as "1.2.1: …" and "1.2.2: …" together into one paragraph."""
    return _cut(block, [each.start() for each in _BEFORE_A_NUMBER.finditer(block.text)])


def _cut(block: Block, cuts: list[int]) -> Iterator[Block]:
    """A paragraph's parts between these places in its text. Any other block stays whole."""
    if block.kind != "paragraph" or not cuts:
        yield block
        return
    line = block.line
    for start, end in pairwise([0, *cuts, len(block.text)]):
        part = block.text[start:end]
        if text := part.strip():
            first = line + part.count("\n", 0, part.index(text))
            yield Block("paragraph", first, first + text.count("\n"), text)
        line += part.count("\n")


def _is_caption(block: Block) -> bool:
    if block.kind != "paragraph":
        return block.kind == "heading"
    text = plain(block.text)
    is_step = GIVEN.match(text) or _LATER_STEP.match(text)
    return not is_step and bool(_CAPTION.fullmatch(block.text) or opens_an_entry(block) or text.endswith("?"))


def _heads_one_entry(caption: Block, body: list[Block], inner: list[Draft]) -> bool:
    """A caption may instead be the topic of a list of entries."""
    is_one_scenario = len(inner) == 1 and GIVEN.match(inner[0].text) and not inner[0].id
    is_prose = body and len(inner) < 2 and not any(block.kind in ("item", "table") for block in body)
    has_numbered_parts = len(inner) > 1 and all(each.id for each in inner) and not _label(caption)
    is_named = opens_an_entry(caption) and not has_numbered_parts
    return bool(is_named or plain(caption.text).endswith("?") or is_one_scenario or is_prose)


def _entries(blocks: list[Block], *, takes_prose: bool) -> list[Draft]:
    drafts: list[Draft] = []
    is_announced = False  # a paragraph such as "Then I see:" takes the whole list below it
    for before, block in zip([None, *blocks], blocks, strict=False):
        if before and before.kind != "item":
            is_announced = bool(drafts) and drafts[-1].text.endswith(":")
        is_listed = block.kind == "item" and not (GIVEN.match(block.lead) or _label(block))
        if block.kind == "table":
            drafts += _rows(block)
        elif drafts and ((is_announced and is_listed) or _continues(drafts[-1], block)):
            drafts[-1].add([block])
        elif block.kind == "code":
            drafts.append(Draft(block.line, block.end_line).add([block]))
        elif block.kind == "item" or GIVEN.match(block.lead) or (takes_prose and block.kind == "paragraph"):
            drafts.append(_entry(block))
    return drafts


def _continues(draft: Draft, block: Block) -> bool:
    text = plain(block.lead)
    if block.kind == "item" and _OWN_NUMBER.match(text):
        return False
    if block.kind == "code" or (block.kind == "item" and not block.number and draft.id.isdigit()):
        return True  # bullets that were left unindented under a numbered entry
    if block.number:
        return False
    if GIVEN.match(text):
        return bool(draft.id) and not _THEN.search(draft.text)
    if block.kind == "item" and draft.text.endswith(":"):
        return True
    if text.casefold().startswith("when"):
        return bool(GIVEN.match(draft.text)) and not (_THEN.search(draft.text) and _THEN.search(text))
    is_answer = block.kind == "paragraph" and draft.text.endswith("?")
    return is_answer or bool(_LATER_STEP.match(text))


def _entry(block: Block) -> Draft:
    if label := _label(block):
        draft = draft_of(block, label[1])
        draft.id, draft.id_kind = label[0], "label"
        return draft
    draft = draft_of(block)
    number = _OWN_NUMBER.match(draft.text)
    draft.id = (number[1] or number[2]) if number else block.number
    draft.text = draft.text[number.end() :] if number else draft.text
    if (title := _TITLE.match(block.lead)) and not opens_an_entry(block):
        draft.title = plain(title[1]).rstrip(":：")  # as the id, it outlasts edits to the rest
    return draft


def _label(block: Block) -> tuple[str, str] | None:
    """Its id and the words after it. "E2E tests" and "S3: …" have none."""
    label = read_label(block.lead)
    if label and label.is_set_off and not label.is_subject and re.match(r"AC|IV\d|.*-\d", label.id):
        return label.id, f"{label.title}: {label.rest}" if label.title else label.rest
    return None


def _rows(table: Block) -> Iterator[Draft]:
    (_, header), *rows = table_rows(table)
    for line, cells in rows:
        label, named = plain(cells[0]), list(zip(map(plain, header), map(plain, cells), strict=False))
        is_labelled = bool(re.fullmatch(r"[A-Z-]*\d[\d.]*", label))
        text = "; ".join(f"{name}: {cell}" for name, cell in named[is_labelled:] if cell)
        yield Draft(
            line, line, text, label * is_labelled, "label" if is_labelled and label[0].isalpha() else "slug"
        )
