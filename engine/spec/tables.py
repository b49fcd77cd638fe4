"""Requirement tables, in Markdown or saved from a spreadsheet."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import takewhile

from ..base.errors import InputError
from .blocks import Block, table_rows
from .drafts import Draft
from .labels import ID, OBLIGATION, status_named
from .outline import REQUIREMENT_WORD
from .wording import plain, straighten, words

Row = tuple[int, int, list[str]]
"""First line, last line and cells."""

CSV_SUFFIXES = (".csv", ".tsv")
HEADER_WITHIN = 30  # rows of titles and notes that may stand above a spreadsheet's header
HEADER_ROWS = 4  # of a title, groups of columns and the header itself
SENTENCE_WORDS = 3.5  # a column whose header does not vouch for it must average this many words

_ID_HEADER = re.compile(
    rf"(?:(?:{REQUIREMENT_WORD}|req|rule|fr|nfr)\W*)?"
    r"(?:id|identifier|#|no|nr|n°|№|number|ref|key|code|番号|编号)\W*|req"
)
_WORDING_HEADERS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:(?:{REQUIREMENT_WORD}|req|rule)\W*)?(?:text|statement|wording)"
        rf"|(?:{REQUIREMENT_WORD}) description",
        rf"(?:[\w-]+ )?(?:{REQUIREMENT_WORD}|rule)|(?:the )?system shall\W*",
        r"description|descripción|descrição|descrizione|beschreibung|описание|説明|内容|描述|설명"
        r"|behaviou?r|details?",
    )
]
_TARGET_HEADER = re.compile(
    rf"{REQUIREMENT_WORD}|constraint|target(?: value)?|threshold|limit|目[标標][值値]?|[阈閾][值値]"
    r"|(?:feature|capability)(?: description| name)?|子?功能(?:描述|说明|名称)?|機能(?:名|概要|説明)?"
)
_DETAIL_HEADER = re.compile(r"acceptance|criteri|example|expected|condition")
_TRACE_HEADER = re.compile(r"\b(?:tests?|covered|coverage|implement\w+|tasks?|evidence)\b")
_IS_ID = re.compile(rf"{ID}|\d+(?:\.\d+)*")
_CLOSED_QUOTES = re.compile(r'(?:[^"]|"(?:[^"]|"")*+"(?=[,;\t| ]|$))*+')
_STATUS = ("status", "estado", "statut", "状态", "状態")
_PROGRESS = {"active", "draft", "proposed", "approved", "implemented", "done"}


def read_markdown_table(table: Block) -> list[Draft]:
    rows = [(line, line, cells) for line, cells in table_rows(table)]
    return _read_table(_from_real_header(rows), is_whole_file=False)


def read_targets(table: Block) -> list[Draft]:
    """Rows such as "Start-up | < 2 s", in which no cell is a requirement without the others."""
    (_, header), *rows = table_rows(table)
    names = list(map(_name, header))
    if not any(map(_TARGET_HEADER.fullmatch, names)) or read_markdown_table(table):
        return []
    kept = [at for at, name in enumerate(names) if name not in _STATUS and not _ID_HEADER.fullmatch(name)]
    drafts = []
    for line, cells in rows:
        pairs = [(plain(header[at]), plain(cells[at])) for at in kept if at < len(cells)]
        filled = [(name, cell) for name, cell in pairs if cell]
        # A mark, as in a matrix of permissions, is no wording.
        if len(filled) > 1 and re.search(r"\w", filled[1][1]) and not re.match(ID, filled[0][1]):
            (_, subject), (column, value), *others = filled
            surroundings = [column, *(f"{name}: {cell}" for name, cell in others)]
            said = next((cell for name, cell in zip(names, cells, strict=False) if name in _STATUS), "")
            drafts.append(
                Draft(line, line, f"{subject}: {value}", status=status_named(said), surroundings=surroundings)
            )
    return drafts


def lists_requirements(table: Block) -> bool:
    """Whether its header says so, with an ID beside a Requirement."""
    rows = _from_real_header([(line, line, cells) for line, cells in table_rows(table)])
    names = list(map(_name, rows[0][2]))
    return any(map(_ID_HEADER.fullmatch, names)) and any(re.fullmatch(REQUIREMENT_WORD, it) for it in names)


def _from_real_header(rows: list[Row]) -> list[Row]:
    """A title, or a row that names groups of columns, may stand above the header and look like one."""

    def likeness(row: Row) -> tuple[bool, int, int]:
        names = [_name(cell) for cell in row[2] if cell.strip()]
        has_id, has_wording = any(map(_ID_HEADER.fullmatch, names)), bool(_wording_columns(names))
        return _is_header(row[2]), has_id + has_wording, 2 * len(set(names)) - len(names)

    top = takewhile(lambda row: not _begins_labelled_rows(row[2]), rows[:HEADER_ROWS])
    best = max(top, key=likeness, default=rows[0])
    is_better = _is_header(best[2]) and likeness(best) > likeness(rows[0]) and rows[0][0]
    return rows[rows.index(best) :] if is_better else rows


def _read_table(rows: Sequence[Row], *, is_whole_file: bool) -> list[Draft]:
    """Returns no drafts unless the header or the ids show it to be a table of requirements."""
    header = [_name(cell) for cell in rows[0][2]]
    body = [(line, end, [plain(cell) for cell in cells]) for line, end, cells in rows[1:]]
    columns = [[cells[at] if at < len(cells) else "" for _, _, cells in body] for at in range(len(header))]
    ids = _id_column(header, columns)
    named = [at for at in _wording_columns(header) if at != ids]
    is_labelled = ids is not None and any(re.fullmatch(ID, _label(cell)) for cell in columns[ids])
    says_requirement = any(pattern.fullmatch(name) for pattern in _WORDING_HEADERS[:2] for name in header)
    others = [at for at in range(len(header)) if at != ids and not _TRACE_HEADER.search(header[at])]
    if not others or not (is_labelled or says_requirement or (is_whole_file and named)):
        return []
    wording = list(named) or [max(others, key=lambda at: sum(map(len, columns[at])))]
    if not (named and (is_whole_file or is_labelled)) and _mean_words(columns, wording) < SENTENCE_WORDS:
        return []
    wording += [at for at in others if at not in wording and _DETAIL_HEADER.search(header[at])]
    drafts = []
    for index, (line, end_line, cells) in enumerate(body):
        parts = [columns[at][index] for at in wording if columns[at][index]]
        if not parts or [_name(cell) for cell in cells] == header or (is_labelled and _is_topic(cells)):
            continue
        text = " ".join(f"{part}{'' if part[-1] in '.:。' else ':'}" for part in parts[:-1])
        draft = Draft(line, end_line, f"{text} {parts[-1]}".strip())
        for at, name in enumerate(map(plain, rows[0][2])):
            cell = columns[at][index]
            if at in wording:  # "Expected (ms)" and "The system shall" say how to read their cells.
                draft.surroundings += [name] * bool(name and (at not in named or OBLIGATION.search(name)))
            elif cell and at != ids and not (header[at] == "status" and _is_progress(cell)):
                draft.surroundings.append(f"{name}: {cell}")
        if ids is not None and (label := _label(columns[ids][index])):
            draft.id, draft.id_kind = label, "position" if label[0].isdigit() else "label"
        status = columns[header.index("status")][index].casefold() if "status" in header else ""
        is_struck = ids is not None and columns[ids][index].startswith("~~")
        draft.status = "retired" if is_struck else status_named(status)
        drafts.append(draft)
    return drafts


def read_csv(path: str, text: str) -> list[Draft]:
    rows = _csv_table(path, text)
    return _read_table(rows, is_whole_file=True) if rows else []


def why_no_requirement(path: str, text: str) -> str:
    """Explains a spec in which no requirement was found. For a spreadsheet, it names the column at fault."""
    rows = _csv_table(path, text) if path.lower().endswith(CSV_SUFFIXES) else []
    if not rows:
        return f"{path}: no requirement found"
    (line, _, header), *body = rows
    place = f"{path}:{line or body[0][0]}: no requirement found"
    for at in _wording_columns(list(map(_name, header))):
        if not any(plain(cell) for _, _, cells in body for cell in cells[at : at + 1]):
            return f"{place}: the column {plain(header[at])!r} is empty"
    return f"{place}: no column holds their wording; head one Requirement or Description"


def _csv_table(path: str, text: str) -> list[Row]:
    """Returns the rows from the header on. Tries each delimiter, and each of the first rows as the header."""
    tables = [_rows(path, text, delimiter) for delimiter in ",;\t|"]
    for finds_header in (_is_header, _begins_labelled_rows):
        for rows in sorted(tables, key=lambda rows: -sum(len(cells) > 1 for _, _, cells in rows)):
            for at in range(min(len(rows), HEADER_WITHIN)):
                if finds_header(rows[at][2]):
                    header = [] if finds_header is _is_header else [(0, 0, [""] * len(rows[at][2]))]
                    return _checked(path, text, _from_real_header(header + rows[at:]))
    lines = enumerate(text.split("\n"), 1)
    return [(number, number, [_unquoted(line)]) for number, line in lines if line.strip()]  # a single column


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[0] == cell[-1] == '"' else cell


def _rows(path: str, text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append((line, reader.line_num, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{line}: {error}") from None
    return rows


def _checked(path: str, text: str, rows: list[Row]) -> list[Row]:
    width = len(rows[0][2])
    lines = text.split("\n")
    for line, end_line, cells in rows:
        if end_line > line and not _CLOSED_QUOTES.fullmatch("\n".join(lines[line - 1 : end_line])):
            raise InputError(f"{path}:{line}: a quotation mark is never closed, and hides the rows below")
        if any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{path}:{line}: more cells than the header has; quote text that holds the delimiter"
            )
    return rows


def _is_topic(cells: list[str]) -> bool:
    """A row of a few words, which heads the rows below it."""
    filled = set(filter(None, cells))
    return len(filled) == 1 and len(words(text := filled.pop())) < SENTENCE_WORDS and text[-1] not in ".。"


def _is_progress(status: str) -> bool:
    return status.casefold() in _PROGRESS or bool(status_named(status))


def _is_header(cells: list[str]) -> bool:
    names = [_name(cell) for cell in cells if cell.strip()]
    return len(names) > 1 and bool(_wording_columns(names) or any(map(_ID_HEADER.fullmatch, names)))


def _begins_labelled_rows(cells: list[str]) -> bool:
    return len(cells) > 1 and bool(re.fullmatch(ID, _label(cells[0])))


def _wording_columns(header: list[str]) -> list[int]:
    return [at for at, name in enumerate(header) if any(form.fullmatch(name) for form in _WORDING_HEADERS)]


def _id_column(header: list[str], columns: list[list[str]]) -> int | None:
    for at, cells in enumerate(columns):
        labels = [_label(cell) for cell in cells if cell]
        if labels and _ID_HEADER.fullmatch(header[at]) and all(len(label.split()) == 1 for label in labels):
            return at
    for at, cells in enumerate(columns[:2]):
        labels = [_label(cell) for cell in cells if cell]
        shape = _IS_ID if _ID_HEADER.fullmatch(header[at]) else re.compile(ID)
        if sum(bool(shape.fullmatch(label)) for label in labels) > len(labels) / 2:
            return at
    return None


def _mean_words(columns: list[list[str]], wording: list[int]) -> float:
    return sum(len(words(cell)) for at in wording for cell in columns[at]) / max(len(columns[0]), 1)


def _name(cell: str) -> str:
    return plain(cell).casefold().replace("_", " ").strip(" :*")


def _label(cell: str) -> str:
    return straighten(cell).strip("`[]~:. ")
