"""Changes within one line of source, placed by the syntax tree so that all else stays as it was written."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

Placed = ast.expr | ast.stmt | ast.keyword
Position = tuple[int, int]


class LineEdit(NamedTuple):
    line: int
    start: int
    end: int
    """Offsets count bytes of UTF-8, as the syntax tree's do."""
    text: str


def start_of(node: Placed) -> Position:
    return node.lineno, node.col_offset


def end_of(node: Placed) -> Position:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


class Source:
    def __init__(self, text: str) -> None:
        self.lines = text.encode().splitlines()

    def edited(self, edit: LineEdit) -> str:
        line = self.lines[edit.line - 1]
        return line[: edit.start].decode() + edit.text + line[edit.end :].decode()

    def text(self, node: Placed) -> str:
        """What the node has on its first line."""
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        return self.lines[node.lineno - 1][node.col_offset : end].decode()

    def replace(self, node: Placed, text: str) -> Iterator[LineEdit]:
        return self.replace_span(start_of(node), end_of(node), text)

    def replace_span(self, start: Position, end: Position, text: str) -> Iterator[LineEdit]:
        if start[0] == end[0]:
            yield LineEdit(start[0], start[1], end[1], text)

    def prefix(self, node: Placed, text: str) -> Iterator[LineEdit]:
        return self.replace_span(start_of(node), start_of(node), text)

    def replace_between(self, left: Placed, right: Placed, old: str, new: str) -> Iterator[LineEdit]:
        """Between two operands lie only the operator, brackets and comments."""
        (first, after), (last, before) = end_of(left), start_of(right)
        pattern = re.compile(rb"\s+".join(map(re.escape, old.encode().split())))
        for number in range(first, last + 1):
            offset = after if number == first else 0
            gap = self.lines[number - 1][offset : before if number == last else None]
            if found := pattern.search(gap.partition(b"#")[0]):
                yield LineEdit(number, offset + found.start(), offset + found.end(), new)
                return
