"""What sphinx-needs, StrictDoc and Doorstop share: items with a type, an id, a title, a status and a text."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..core.spec import Example, PassedOver
from .blocks import descendants, read_blocks
from .drafts import Draft
from .labels import binds, status_named
from .wording import plain

# Projects name their own types. A FEATURE in StrictDoc is a page of its feature map.
REQUIREMENT_TYPE = re.compile(
    r"(?i).*req(?!uest).*|(?:.*[_-]|sw|sys|hw)?(?:spec|specification)|need|[fts]sr|constraint|(?-i:feature)"
)
_OTHER_TYPE = re.compile(
    r"(?i).*(?:test|impl|story|text|section|task|issue|risk|hazard|decision|design).*|tc|tst|[hl]lt|us"
)


class Item(NamedTuple):
    type: str
    id: str
    line: int
    end_line: int
    title: str = ""
    status: str = ""
    text: str = ""
    text_line: int = 0
    headings: tuple[str, ...] = ()


def drafts_of(items: Iterable[Item]) -> tuple[list[Draft], list[PassedOver]]:
    """The requirements, and the items of other types."""
    items, drafts, others = list(items), [], []
    # One "must" among many descriptions of functions does not make their type a kind of requirement.
    votes: Counter[str] = Counter()
    for item in items:
        votes[item.type] += 1 if _binds(item) else -1
    for item in items:
        is_rule = REQUIREMENT_TYPE.fullmatch(item.type) or (votes[item.type] >= 0 and _binds(item))
        if is_rule and may_be_a_requirement(item) and (item.text.strip() or item.title):
            drafts.append(_draft(item))
        elif item.id:
            others.append(PassedOver(label=item.id, line=item.line, is_expected=True))
    return drafts, others


def may_be_a_requirement(item: Item) -> bool:
    return not _OTHER_TYPE.fullmatch(item.type) or bool(re.match(r"(?i)(?!.*test).*req", item.type))


def _binds(item: Item) -> bool:
    """Only a requirement is ranked as Must, Should or Could."""
    return binds(item.text) or bool(re.fullmatch(r"(?i)(?:must|should|could)(?:.have)?", item.status))


def with_text(draft: Draft, text: str, line: int) -> Draft:
    """Adds Markdown or reStructuredText that starts on this line. A directive counts as an example."""
    lines = textwrap.dedent(text).split("\n")
    blocks = read_blocks(lines, line)
    for block in descendants(blocks):
        if block.kind == "quote" and not block.children:
            written = textwrap.dedent("\n".join(lines[block.line - line : block.end_line - line + 1]))
            draft.examples.append(Example(kind="block", line=block.line, text=written))
    return draft.add(blocks)


def _draft(item: Item) -> Draft:
    draft = Draft(item.line, item.line, id=item.id, title=plain(item.title), status=status_named(item.status))
    draft.id_kind = "label" if item.id else "slug"
    with_text(draft, item.text, item.text_line)
    draft.text = ": ".join(filter(None, [draft.title, draft.text]))
    draft.end_line, draft.surroundings, draft.is_self_contained = item.end_line, [*item.headings], True
    return draft
