"""Markdown and plain text as a tree of blocks with line numbers.

A CommonMark library cannot do this job. It reads `>>>` as three quotations, an indented paragraph as code,
and `•`, `a)` or a line that starts with a label as running text. Authors of specs mean none of that.
"""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

MAX_DEPTH = 40  # anything nested deeper is read as running text

Kind = Literal["heading", "paragraph", "item", "quote", "code", "table"]

_FENCE = re.compile(r"(`{3,})[^`]*$|(~{3,})[^~]*$")
_HEADING = re.compile(r"(#{1,6})(?:\s+|$)|(#{2,6})(?=[^\W\d])")
_ITEM = re.compile(
    r"(?:([-*+–]|\d{1,4}[.)]|\(\d{1,3}\)|\(?[a-z]\))(?:\s+|$)|([•◦▪●‣·・]|o(?=  )|\d{1,3}[．、）](?!\d))\s*)"
)
_CHECKBOX = re.compile(r"\[[ xX]\]\s+")
_RULE = re.compile(r"([-*_=~^])(?: ?\1){2,}$")
_TABLE_RULE = re.compile(r"\|? *:?-+:? *(?:\| *:?-+:? *)*\|?$")
_CELL = re.compile(r"((?:\\.|[^|])*)\|")
_CELL_WITH_CODE = re.compile(r"((?:\\.|`[^`]*`|[^|])*+)\|")
# "FR-2: …" or "3.1 The …" at the start of a line begins a paragraph even with no blank line above.
_LABEL_START = re.compile(
    r"[*_\[]{0,3}[A-Z][A-Z_.-]{0,30}\d[\w.-]{0,12}(?:[*_\]]{0,3} ?[:：]|[*_\]]{0,3}\.? +(?![a-z]))"
    r"|[*_]{0,2}\d{1,3}(?:\.\d{1,3})+\.?[*_]{0,2} +(?![a-z])|\*\*[^*]{1,40}(?::\*\*|\*\*:|\*\*$)"
)
_NEXT_RULE = re.compile(
    r"(?:[-*] |\d+\. )?(?:\*\*|\[)[A-Z]+-?\d|(?:[-*] [A-Z]+|R|N?FR|REQ)-?\d+[:.] |#{2,6} "
)
_RFC_TITLE = re.compile(r"\d{1,2}(?:\.\d{1,2})*\.  [A-Z].{0,70}(?<![.:;,])$")
_RFC_PAGE_BREAK = re.compile(r".*\S {2,}\[Page \d+\]$|(?:RFC \d+|Internet-Draft) {2,}.* {2,}\w+ \d{4}$")
_RST_DIRECTIVE = re.compile(r"\.\.(?: |$)(?!note::|warning::|important::|doctest::)")
_ENDS_CLAUSE = re.compile(r"[.:;!?。：][*_`)\"”]*$")


@dataclass(slots=True)
class Block:
    kind: Kind
    line: int
    end_line: int
    text: str = ""
    """A heading's title, a paragraph's or table's lines, or code without its fence."""
    level: int = 0
    """Of a heading."""
    marker: str = ""
    """A list item's bullet or number, or the fence of code."""
    is_unclosed: bool = False
    children: list["Block"] = field(default_factory=list)

    @property
    def lines(self) -> range:
        return range(self.line, self.end_line + 1)

    @property
    def number(self) -> str:
        """The number of a numbered item, else empty."""
        digits = self.marker.strip("().．、）")
        return str(int(digits)) if digits.isdecimal() else ""

    @property
    def lead(self) -> str:
        """A paragraph's text, or that of the paragraph with which an item or quotation begins."""
        first = self.children[0] if self.children else self
        return first.text if first.kind in ("paragraph", "heading") else ""


def read_blocks(lines: list[str], first_line: int = 1) -> list[Block]:
    lines = [_with_spaces(line) for line in lines]
    if any(line.endswith("[Page 1]") for line in lines):
        lines = ["" if _RFC_PAGE_BREAK.match(line) else line for line in lines]
    return _Scanner(lines, first_line, 0).blocks()


def descendants(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from descendants(block.children)


def table_rows(table: Block) -> list[tuple[int, list[str]]]:
    """Each row's line and cells, the header first."""
    header, _, *body = table.text.split("\n")
    rows = [(table.line, _cells(header, _CELL))]
    for line, row in enumerate(body, table.line + 2):
        cells = _cells(row, _CELL)
        if row:  # a bar in a code span is a border only if the header has a column for it
            rows.append((line, _cells(row, _CELL_WITH_CODE) if len(cells) > len(rows[0][1]) else cells))
    return rows


def _cells(row: str, pattern: re.Pattern[str]) -> list[str]:
    return [cell.strip() for cell in pattern.findall(row.removeprefix("|").removesuffix("|") + " |")]


def _with_spaces(line: str) -> str:
    content = line.lstrip()
    margin = line[: len(line) - len(content)]
    return " " * len(margin.expandtabs(4)) + content.rstrip() if content else ""


def _is_rule(line: str) -> bool:
    """Whether it is a horizontal rule or a title's underline. Three or four tildes are a fence."""
    return bool(_RULE.match(line)) and not (_fence(line) and len(line) < 5)


def _closes(fence: str, line: str) -> bool:
    return line.startswith(fence) and not line.strip(fence[0])


def _fence(line: str) -> str:
    opening = _FENCE.match(line)
    return opening[1] or opening[2] if opening else ""


class _Scanner:
    """Each method reads the block that starts at `start`, and the scan resumes after its last line."""

    def __init__(self, lines: list[str], first_line: int, depth: int) -> None:
        self.lines = lines
        self.bare = [line.lstrip(" ") for line in lines]
        self.first_line = first_line
        self.depth = depth
        self.last_comment_end = max((at for at, line in enumerate(lines) if "-->" in line), default=-1)

    def blocks(self) -> list[Block]:
        found: list[Block] = []
        at = 0
        while at < len(self.lines):
            line = self.bare[at]
            if not line or _is_rule(line):
                at += 1
            elif line.startswith("<!--") and not line.partition("-->")[2] and at <= self.last_comment_end:
                at = self._until(at, lambda index: "-->" in self.bare[index]) + 1
            else:
                found.append(self._block(at, found[-1] if found else None))
                at = found[-1].end_line - self.first_line + 1
        return found

    def _block(self, start: int, previous: Block | None) -> Block:
        line = self.bare[start]
        if fence := _fence(line):
            end = self._until(start + 1, lambda index: _closes(fence, self.bare[index]))
            code = self._code(start, min(end + 1, len(self.lines)), self.lines[start + 1 : end])
            code.marker, code.is_unclosed = fence, end == len(self.lines)
            return code
        if _RST_DIRECTIVE.match(line):
            end = self._end_of_indented(start + 1, self._margin(start) + 1)
            code = self._code(start, end, self.lines[start + 1 : end])
            return code if line.startswith(".. code") else self._made("quote", start, end)
        if _RFC_TITLE.match(self.lines[start]) and not self.depth and self._stands_alone(start):
            return self._made("heading", start, start + 1, line, level=line.split()[0].count(".") + 1)
        if line.startswith(">>>"):
            return self._doctest(start)
        if self._is_indented_code(start, previous):
            end = self._end_of_indented(start, self._margin(start))
            return self._code(start, end, self.lines[start:end])
        if heading := _HEADING.match(line):
            title = line[heading.end() :]
            title = title.rstrip("#").rstrip() if title.rstrip("#").endswith(" ") else title
            return self._made("heading", start, start + 1, title, level=len(heading[1] or heading[2]))
        if self._starts_table(start):
            end = self._until(start + 2, self._ends_table)
            return self._made("table", start, end, "\n".join(self.bare[start:end]))
        if self.depth < MAX_DEPTH:
            if line.startswith(">"):
                end = self._until(start, lambda index: not self.bare[index].startswith(">"))
                inner = [quoted[1:].removeprefix(" ") for quoted in self.bare[start:end]]
                return self._made("quote", start, end, children=self._inside(inner, start))
            if item := _ITEM.match(line):
                return self._item(start, item)
        return self._paragraph(start)

    def _doctest(self, start: int) -> Block:
        margin = self._margin(start)

        def ends(index: int) -> bool:
            line = self.bare[index]
            return not line or self._margin(index) < margin or bool(_NEXT_RULE.match(line))

        end = self._until(start, ends)
        while not self._at(end) and self._at(end + 1).startswith(">>>") and not ends(end + 1):
            end = self._until(end + 1, ends)
        return self._code(start, end, self.lines[start:end])

    def _is_indented_code(self, start: int, previous: Block | None) -> bool:
        if previous is None or previous.kind != "paragraph" or _ITEM.match(self.bare[start]):
            return False
        deeper = self._margin(start) - self._margin(previous.line - self.first_line)
        reads_as_prose = re.match(r"[^\W\d_]+(?:,? [^\W\d_]+){4}", self.bare[start])
        return deeper >= 4 and not reads_as_prose and not _LABEL_START.match(self.bare[start])

    def _item(self, start: int, item: re.Match[str]) -> Block:
        margin = self._margin(start)
        first = self.bare[start][item.end() :]
        if checkbox := _CHECKBOX.match(first):
            first = first[checkbox.end() :]
        content_margin = margin + item.end()
        inner = [first]
        fence = _fence(first)
        for index in range(start + 1, len(self.lines)):
            line, indent = self.bare[index], self._margin(index)
            if fence and indent <= margin and _NEXT_RULE.match(line):
                break  # a fence left open ends with its item
            if fence:
                fence = "" if _closes(fence, line) else fence
            elif line and indent <= margin + bool(_ITEM.match(line) and not self._in_code_span(inner, line)):
                follows_text = inner[-1] and not _fence(inner[-1].lstrip())
                if not follows_text or _ITEM.match(line) or self._interrupts(index, inner):
                    break
            else:
                fence = _fence(line)
                content_margin = min(content_margin, indent) if line and indent > margin else content_margin
            inner.append(self.lines[index][min(indent, content_margin) :])
        end = self._trimmed(start + len(inner))
        children = self._inside(inner[: end - start], start)
        return self._made("item", start, end, marker=item[1] or item[2], children=children)

    def _paragraph(self, start: int) -> Block:
        taken = [self.bare[start]]
        for index in range(start + 1, len(self.lines)):
            line = self.bare[index]
            is_underline = len(taken) == 1 and not self.depth and _is_rule(line) and line[0] in "=-~^"
            if is_underline and not _LABEL_START.match(taken[0]) and not taken[0].endswith("."):
                return self._made("heading", start, index + 1, taken[0], level="=-~^".index(line[0]) + 1)
            if not line or self._interrupts(index, taken):
                break
            taken.append(line)
        return self._made("paragraph", start, start + len(taken), "\n".join(taken))

    def _interrupts(self, index: int, above: list[str]) -> bool:
        line = self.bare[index]
        if _fence(line) or _RULE.match(line) or line.startswith(">>>") or self._starts_table(index):
            return True
        after_clause = bool(_ENDS_CLAUSE.search(above[-1][-8:]))
        if item := _ITEM.match(line):
            # A wrapped line may begin with "50." or "+", which start a list only after a finished clause.
            marker = item[1] or item[2]
            is_usual = marker in ("-", "*", "•", "・", "1.", "1)", "a)", "(a)") and item.end() < len(line)
            return (is_usual or after_clause) and not self._in_code_span(above, line)
        if _HEADING.match(line) or (line.startswith(">") and after_clause):
            return not self._in_code_span(above, line)
        if line.startswith("<!--") and "-->" not in line and after_clause:
            return True
        if label := _LABEL_START.match(line):
            is_next_label = bool(_LABEL_START.match(above[0])) and above[0][0] == line[0]
            return label[0].endswith((":", "：", ":**")) or after_clause or is_next_label
        return False

    @staticmethod
    def _in_code_span(above: list[str], line: str) -> bool:
        return line.count("`") % 2 == 1 and sum(text.count("`") for text in above[-20:]) % 2 == 1

    def _starts_table(self, index: int) -> bool:
        below = self._at(index + 1)
        return "|" in self.bare[index] and "|" in below and bool(_TABLE_RULE.match(below))

    def _ends_table(self, index: int) -> bool:
        """A table goes on across one blank line, unless another table starts there."""
        if self.bare[index]:
            return "|" not in self.bare[index]
        return not self._at(index + 1).startswith("|") or self._starts_table(index + 1)

    def _inside(self, lines: list[str], start: int) -> list[Block]:
        return _Scanner(lines, self.first_line + start, self.depth + 1).blocks()

    def _code(self, start: int, end: int, body: list[str]) -> Block:
        return self._made("code", start, end, textwrap.dedent("\n".join(body)))

    def _made(self, kind: Kind, start: int, end: int, text: str = "", **rest: Any) -> Block:
        return Block(kind, self.first_line + start, self.first_line + end - 1, text, **rest)

    def _stands_alone(self, index: int) -> bool:
        """With a blank line below it, and then something other than the next item of a list."""
        below = self.lines[index + 1 : index + 3]
        return len(below) == 2 and not below[0] and (not _ITEM.match(below[1]))

    def _at(self, index: int) -> str:
        return self.bare[index] if index < len(self.bare) else ""

    def _margin(self, index: int) -> int:
        return len(self.lines[index]) - len(self.bare[index])

    def _until(self, start: int, stops: Callable[[int], bool]) -> int:
        return next((index for index in range(start, len(self.lines)) if stops(index)), len(self.lines))

    def _end_of_indented(self, start: int, margin: int) -> int:
        return self._trimmed(self._until(start, lambda at: bool(self.bare[at]) and self._margin(at) < margin))

    def _trimmed(self, end: int) -> int:
        while not self.bare[end - 1]:
            end -= 1
        return end
