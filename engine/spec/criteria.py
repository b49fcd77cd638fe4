"""Kiro's acceptance criteria, which are numbered after the requirement that they stand under."""

import re

from .blocks import Block
from .drafts import Draft, draft_of, examples_after
from .labels import OBLIGATION, Label, is_requirement_id, prefix, read_label
from .outline import Section, role_of
from .wording import plain

CAPTION_LENGTH = 50

_CRITERIA = re.compile(r"criteri|critères|critérios|kriteri|критери|基準|条件|标准|標準|기준", re.IGNORECASE)
_OWN_NUMBER = re.compile(r"[*_]*(\d+(?:\.\d+)+[a-z]?)[.:]?[*_]*[.:]?\s+")


def read_criteria(section: Section, number: str) -> list[Draft]:
    """Returns no drafts where the section is itself one requirement, with any list a part of its wording."""
    blocks = section.body()
    start = next((index + 1 for index, block in enumerate(blocks) if _CRITERIA.search(_caption(block))), 0)
    if not start and _states_a_rule(blocks):
        return []
    takes_bullets = start and not any(each.number or _OWN_NUMBER.match(each.lead) for each in blocks[start:])
    drafts: list[Draft] = []
    for index, block in enumerate(blocks[start:], start):
        if drafts and role_of(_caption(block)) in ("context", "aside"):
            break
        if block.kind == "heading":
            continue
        label = read_label(block.lead)
        if own_number := _OWN_NUMBER.match(block.lead):
            draft = draft_of(block, block.lead[own_number.end() :])
            draft.id = own_number[1]
        elif label and _is_own_id(label):
            draft = draft_of(block, label.rest)
            draft.id = label.id
        elif block.kind == "item" and (block.number or takes_bullets):
            draft = draft_of(block, label.rest if label and prefix(label.id) == "AC" else None)
            draft.id = f"{number}.{block.number or len(drafts) + 1}"
        else:
            if block.kind in ("item", "table") and drafts and block.line <= drafts[-1].end_line + 2:
                drafts[-1].add([block])  # its bullets, left unindented
            continue
        draft.id_kind = "position" if "." in draft.id else "label"
        drafts.append(draft.add(examples_after(blocks, index)))
    if len({draft.id for draft in drafts}) < len(drafts) and all(each.id[0] == number[0] for each in drafts):
        for position, draft in enumerate(drafts, 1):  # "1. 1. 1.", which Markdown counts up
            draft.id = f"{number}.{position}"
    return [draft for draft in drafts if draft.text]


def _is_own_id(label: Label) -> bool:
    """AC1 only counts the criteria of its section, where AC1.2 or FR-3 is an id in the whole spec."""
    is_count = prefix(label.id) == "AC" and "." not in label.id
    return is_requirement_id(label.id) and not label.is_subject and not is_count


def _caption(block: Block) -> str:
    is_caption = block.kind == "heading" or (block.kind == "paragraph" and len(block.text) < CAPTION_LENGTH)
    return plain(block.text) if is_caption else ""


def _states_a_rule(blocks: list[Block]) -> bool:
    for block in blocks:
        if block.kind == "item" or _OWN_NUMBER.match(block.lead) or read_label(block.lead):
            break
        if OBLIGATION.search(block.lead):
            return True
    return False
