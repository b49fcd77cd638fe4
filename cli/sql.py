"""specloop sql"""

import csv
import math
import sys
from datetime import date, time
from decimal import Decimal
from typing import Literal

from ..engine.base.errors import ExitStatus, InputError
from ..engine.base.files import specloop_home
from ..storage import database
from .output import console, print_json, printable, table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_READABLE_WIDTH = 12
_COLUMN_GAP = 3


def sql(
    query: str, /, *, format: Literal["table", "json", "csv"] = "table", json: bool = False
) -> ExitStatus:
    """Query the record, read-only.

    Parameters
    ----------
    query
        DuckDB SQL. `SHOW TABLES` lists what there is.
    format
        How to print the rows.
    json
        The same as --format json.
    """
    if not query.strip(" \t\n;"):
        raise InputError("The query is empty. Try: specloop sql 'SHOW TABLES'")
    result = database.query(specloop_home(), query)
    if json or format == "json":
        print_json(_jsonable(result.as_dicts()))
    elif format == "csv":
        # All text is quoted: a spreadsheet that splits at semicolons would find a formula in `a;=1`.
        writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_inert(cell) for cell in row] for row in [result.columns, *result.rows])
    else:
        print_rows(result)
    return ExitStatus.OK


def print_rows(result: database.Result) -> None:
    """As a table, or each row as a list of its columns if a table would break most words."""
    out = console()
    rows = [["" if cell is None else printable(cell) for cell in row] for row in result.rows]
    widths = [
        max(len(name), min(_READABLE_WIDTH, max(map(len, cells), default=0)))
        for name, *cells in zip(result.columns, *rows, strict=True)
    ]
    if sum(widths) + _COLUMN_GAP * (len(widths) - 1) <= out.width:
        shown = table(*result.columns)
        for column, width in zip(shown.columns, widths, strict=True):
            column.min_width = width
        for row in rows:
            shown.add_row(*row)
    else:
        shown = table("column", "value")
        for row in rows or [[""] * len(widths)]:
            for name, cell in zip(result.columns, row, strict=True):
                shown.add_row(printable(name), cell)
            shown.add_section()
    out.print(shown)


def _inert(cell: object) -> object:
    """Keeps a spreadsheet from running text as a formula, and a terminal from obeying its escapes."""
    if not isinstance(cell, str):
        return cell
    text = f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
    return printable(text) if sys.stdout.isatty() else text


def _jsonable(value: object) -> object:
    match value:
        case dict():
            return {key: _jsonable(each) for key, each in value.items()}
        case list() | tuple():
            return [_jsonable(each) for each in value]
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case float() if not math.isfinite(value):
            return None
        case date() | time():
            return value.isoformat()
        case _:
            return value
