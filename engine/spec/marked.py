"""Requirements that their author labelled: in headings, list items, paragraphs or table rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from .blocks import Block, table_rows
from .drafts import Draft, draft_of, examples_after
from .labels import ID, Label, is_requirement_id, names_something_else, prefix, read_label
from .outline import REQUIREMENT_WORD, Section, role_of
from .records import Example
from .tables import read_table
from .wording import plain, slug

NAME_WORDS = 20  # an OpenSpec name is its identity, so its slug keeps the whole of it

_NAMED = re.compile(rf"(?:{REQUIREMENT_WORD})\s*[:：]\s*(.+)", re.IGNORECASE)
_NUMBER = rf"\s*#?(?P<id>{ID}|\d+[a-zA-Z]?(?:\.\d+[a-z]?)*)(?![A-Za-z0-9])[\s.:：)–—-]*(?P<title>.*)"
_NUMBERED = re.compile(
    rf"\W*(?:[\d.]+ )?(?i:(?:[\w-]+ ?){{0,2}}?(?:{REQUIREMENT_WORD}|req\.?|rule)){_NUMBER}"
)
_NUMBERED_IN_ANY_LANGUAGE = re.compile(rf"(?:[^\W\d]+ ?){{0,1}}{_NUMBER}")
_DELTA = re.compile(r"(ADDED|MODIFIED|REMOVED|RENAMED) Requirements", re.IGNORECASE)
_SCENARIO = re.compile(
    r"(?:scenario|escenario|cenário|scénario|szenario|сценарий|シナリオ|场景|시나리오)[ \d]*[:：]\s*", re.I
)
_CRITERIA = re.compile(r"criteri|critères|kriteri|критери|基準|条件|标准|기준", re.IGNORECASE)
_CRITERION_NUMBER = re.compile(r"[*_]*(\d+(?:\.\d+)+[a-z]?)[.:]?[*_]*[.:]?\s+")
_OBLIGATION = re.compile(r"\b(?:must|shall)\b", re.IGNORECASE)

# Where one id appears in two forms, the earlier form defines it and the later one lists or mentions it.
Form = Literal["openspec", "kiro", "heading", "label", "table", "bare"]
_FORMS: list[Form] = ["openspec", "kiro", "heading", "label", "table", "bare"]


class _Found(NamedTuple):
    draft: Draft
    form: Form
    in_requirements: bool


def read_marked(document: Section, lines: Sequence[str], *, is_kiro: bool) -> tuple[str, list[Draft]]:
    """The format's name and the requirements, or no drafts if nothing is labelled."""
    found = _definitions(list(_Reader(lines, is_kiro).section(document)))
    forms = {each.form for each in found}
    if any(_DELTA.match(section.title) for section in document.walk()):
        forms.add("openspec")
    name = next((form for form in ("openspec", "kiro") if form in forms), "markdown")
    if name == "markdown" and any(each.draft.id.startswith("FR-") for each in found):
        name = "spec-kit"
    return "table" if forms == {"table"} else name, [each.draft for each in found]


def _definitions(found: list[_Found]) -> list[_Found]:
    """Without the mentions, and the labels of things that are not requirements."""
    uses = Counter(prefix(each.draft.id) for each in found)
    has_home = any(each.in_requirements and not names_something_else(each.draft.id) for each in found)

    def counts(each: _Found) -> bool:
        label = each.draft.id
        if each.draft.id_kind != "label" or each.form == "openspec" or is_requirement_id(label):
            return each.form != "bare" or uses[prefix(label)] > 1 or each.in_requirements
        if names_something_else(label):
            return each.in_requirements and prefix(label) in ("P", "T", "SC", "DEP") and "-" in label
        return each.in_requirements or (not has_home and (uses[prefix(label)] > 1 or "-" in label))

    def rank(each: _Found) -> tuple[bool, int]:
        return not each.in_requirements and each.form != "heading", _FORMS.index(each.form)

    found = [each for each in found if counts(each)]
    best: dict[str, tuple[bool, int]] = {}
    for each in found:
        best[each.draft.id] = min(rank(each), best.get(each.draft.id, rank(each)))
    return [each for each in found if not each.draft.id or rank(each) == best[each.draft.id]]


class _Reader:
    def __init__(self, lines: Sequence[str], is_kiro: bool) -> None:
        self.lines = lines
        self.is_kiro = is_kiro

    def section(self, section: Section, delta: str = "") -> Iterator[_Found]:
        if operation := _DELTA.match(section.title):
            delta = operation[1].lower()
        if delta in ("removed", "renamed"):
            return
        if section.heading and (found := self._under_heading(section, section.heading, delta)):
            yield from found
            return
        if section.role != "context":
            yield from self._blocks(section.blocks, section.role == "requirements")
        for subsection in section.subsections:
            yield from self.section(subsection, delta)

    def _under_heading(self, section: Section, heading: Block, delta: str) -> list[_Found]:
        if named := _NAMED.fullmatch(section.title):
            label = read_label(named[1])
            label = label if label and is_requirement_id(label.id) else None
            title = label.rest if label else named[1]
            draft = self._whole(section, heading, label.id if label else slug(title, NAME_WORDS), title)
            draft.delta = delta if delta == "added" or delta == "modified" else None
            return [_Found(draft, "openspec", True)]
        numbered = _NUMBERED.match(section.title)
        if group := numbered or (self.is_kiro and _NUMBERED_IN_ANY_LANGUAGE.match(section.title)):
            if any(_NUMBERED.match(inner.title) for inner in section.subsections):
                return []
            if criteria := _criteria(section, group["id"]):
                return [_Found(draft, "kiro", True) for draft in criteria]
        label = read_label(re.sub(r"^[\d.]+\s+", "", heading.text))
        if numbered:
            label = Label(numbered["id"], "", numbered["title"], False, True)
        if not label or names_something_else(label.id) or role_of(label.rest) == "context" == section.role:
            return []
        parts = self._parts(section, label.id)
        if parts and not _OBLIGATION.search(
            " ".join(b.text for b in section.blocks if not read_label(b.text))
        ):
            return parts
        if parts:
            section = replace(section, subsections=[])
            section.blocks = [block for block in section.blocks if block.end_line < parts[0].draft.line]
        draft = self._whole(section, heading, label.id, plain(f"{label.title} {label.rest}"))
        draft.status = "retired" if label.is_struck else None
        if label.id[0].isdigit():
            draft.id_kind = "position"
        return [_Found(draft, "heading", section.role == "requirements"), *parts] if draft.text else parts

    def _parts(self, section: Section, label: str) -> list[_Found]:
        """FR-1.1 and FR-1.2 under the heading FR-1."""
        inside = list(self._blocks(section.blocks, True))
        inside += [each for subsection in section.subsections for each in self.section(subsection)]
        if label[0].isdigit():
            return [each for each in inside if is_requirement_id(each.draft.id) and each.form != "bare"]
        return [each for each in inside if _is_part(each.draft.id, label) or each.form == "heading"]

    def _whole(self, section: Section, heading: Block, label: str, title: str) -> Draft:
        """A heading and all that is under it."""
        draft = Draft(heading.line, heading.end_line, id=label, id_kind="label", title=title)
        if not title and (quote := _quoted_rule(section.blocks)):
            return draft.add([quote])  # the prose after it is commentary
        draft.add(section.blocks)
        for subsection in section.subsections:
            blocks = [subsection.heading, *subsection.body()] if subsection.heading else []
            if scenario := _SCENARIO.match(subsection.title):
                line, draft.end_line = blocks[0].line, blocks[-1].end_line
                text = "\n".join(self.lines[line - 1 : draft.end_line])
                name = subsection.title[scenario.end() :]
                draft.examples.append(Example(kind="scenario", line=line, text=text, name=name))
                inner = Draft(line, line).add(blocks).examples
                draft.examples += [example for example in inner if example.kind == "doctest"]
            else:
                draft.add(blocks)
        joiner = " " if title.endswith((".", ":", "。")) else ": "
        draft.text = joiner.join(filter(None, [title, draft.text]))
        return draft

    def _blocks(self, blocks: Sequence[Block], in_requirements: bool) -> Iterator[_Found]:
        taken_to = 0
        for index, block in enumerate(blocks):
            if block.line <= taken_to:
                continue
            if block.kind == "table":
                rows = [(line, line, cells) for line, cells in table_rows(block)]
                yield from (_Found(draft, "table", in_requirements) for draft in read_table(rows))
            elif block.kind != "quote" and (label := _label_of(block)):
                following = _belonging(blocks, index, label)
                taken_to = following[-1].end_line if following else 0
                yield from self._labelled(block, label, following, in_requirements)
            elif block.children:
                yield from self._blocks(block.children, in_requirements)

    def _labelled(
        self, block: Block, label: Label, following: list[Block], in_requirements: bool
    ) -> Iterator[_Found]:
        below = [*block.children[1:], *following]
        parts = [each for each in below if (inner := _label_of(each)) and _is_part(inner.id, label.id)]
        own = [each for each in below if not any(each is part for part in parts)]
        draft = Draft(block.line, (block.children or [block])[0].end_line, plain(label.rest)).add(own)
        draft.id, draft.title = label.id, label.title
        draft.id_kind = "position" if label.id[0].isdigit() else "label"
        draft.status = "retired" if label.is_struck else None
        if draft.text or draft.examples:
            yield _Found(draft, "label" if label.is_set_off else "bare", in_requirements)
        if names_something_else(label.id):
            parts = below
        yield from self._blocks(parts, in_requirements)


def _label_of(block: Block) -> Label | None:
    lead = block.lead
    if label := read_label(lead):
        return label
    spelled_out = re.match(rf"(?i)[*_]*(?:{REQUIREMENT_WORD}|rule) (\d+(?:\.\d+)*)[*_]*[.:：][*_]*\s", lead)
    return Label(spelled_out[1], "", lead[spelled_out.end() :], False, True) if spelled_out else None


def _is_part(inner: str, outer: str) -> bool:
    same_numbers = re.findall(r"\d+", inner)[:1] == re.findall(r"\d+", outer)[:1]
    return inner != outer and prefix(inner) == prefix(outer) and same_numbers


def _belonging(blocks: Sequence[Block], index: int, label: Label) -> list[Block]:
    """What follows a labelled block and is part of it: examples and, for a paragraph, its list."""
    end = index + 1
    is_paragraph = blocks[index].kind == "paragraph"
    needs_wording = (
        is_paragraph and not _OBLIGATION.search(label.rest) and blocks[index].text.endswith(("*", ":"))
    )
    while end < len(blocks) and not _label_of(block := blocks[end]):
        if examples := examples_after(blocks, end - 1):
            end += len(examples)
        elif is_paragraph and block.kind in ("item", "quote"):
            end += 1
        elif block.kind == "table" and not read_table([(n, n, cells) for n, cells in table_rows(block)]):
            end += 1
        elif (
            is_paragraph
            and block.kind == "paragraph"
            and (block.line == blocks[end - 1].end_line + 1 or (needs_wording and end == index + 1))
        ):
            end += 1
        else:
            break
    return list(blocks[index + 1 : end])


def _quoted_rule(blocks: list[Block]) -> Block | None:
    first = next((block for block in blocks if block.kind != "paragraph" or plain(block.text)), None)
    return first if first and first.kind == "quote" else None


def _criteria(section: Section, number: str) -> list[Draft]:
    """Kiro's acceptance criteria, numbered after the requirement that they are under."""
    if _quoted_rule(section.blocks):
        return []
    blocks = section.body()
    start = next((i + 1 for i, block in enumerate(blocks) if _announces_criteria(block)), 0)
    drafts: list[Draft] = []
    for index in range(start, len(blocks)):
        block = blocks[index]
        if drafts and _ends_criteria(block):
            break
        label = read_label(block.lead) if block.kind != "heading" else None
        own_number = _CRITERION_NUMBER.match(block.lead) if block.kind != "heading" else None
        if own_number:
            draft = draft_of(block, block.lead[own_number.end() :])
            draft.id = own_number[1]
        elif label and (start or block.kind == "item") and is_requirement_id(label.id) and "." in label.id:
            draft = draft_of(block, label.rest)
            draft.id = label.id
        elif block.kind == "item" and (
            block.number or (start and not _after_numbered(drafts, blocks, index))
        ):
            draft = draft_of(block)
            draft.id = f"{number}.{block.number or len(drafts) + 1}"
        else:
            if block.kind == "item" and drafts:
                drafts[-1].add([block])  # its bullets, left unindented
            continue
        draft.id_kind = "position"
        drafts.append(draft.add(examples_after(blocks, index)))
    if len({draft.id for draft in drafts}) < len(drafts):  # "1. 1. 1.", which Markdown counts up
        for position, draft in enumerate(drafts, 1):
            draft.id = f"{number}.{position}"
    return [draft for draft in drafts if draft.text]


def _announces_criteria(block: Block) -> bool:
    return (
        block.kind in ("heading", "paragraph") and len(block.text) < 50 and bool(_CRITERIA.search(block.text))
    )


def _ends_criteria(block: Block) -> bool:
    is_caption = block.kind == "heading" or (block.kind == "paragraph" and len(block.text) < 50)
    return is_caption and role_of(plain(block.text)) == "context"


def _after_numbered(drafts: list[Draft], blocks: list[Block], index: int) -> bool:
    return bool(drafts) and any(
        block.number or _CRITERION_NUMBER.match(block.lead) for block in blocks[:index]
    )
