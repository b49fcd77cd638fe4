"""The parts of spec-kit's template that the author has not filled in."""

import re

from .outline import Section
from .wording import plain

_BLANK = r"\[[a-z ]+\]"
_UNFILLED = re.compile(
    rf"Given {_BLANK}, When {_BLANK}, Then {_BLANK}"
    rf"|(?:What happens when|How does system handle) {_BLANK}\?"
    r"|FR-\d+: \w+ MUST (?:be able to )?\[[a-z ]+, e\.g\., [^\]]*\]"
)
_QUESTION = "[NEEDS CLARIFICATION"


def placeholder_lines(document: Section) -> set[int]:
    """The template's sample questions count too, where the rest of their section is unfilled."""
    lines: set[int] = set()
    for section in document.walk():
        items = [block for block in section.blocks if block.kind == "item"]
        unfilled = [item for item in items if _UNFILLED.fullmatch(plain(item.lead)) and not item.children[1:]]
        if unfilled and all(item in unfilled or _QUESTION in item.lead for item in items):
            unfilled = items
        lines.update(line for item in unfilled for line in item.lines)
    return lines
