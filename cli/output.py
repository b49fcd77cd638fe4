"""Printing. Text from specs, models and tests is never read as markup or as terminal escapes."""

import json
import sys

from rich import box
from rich.console import Console
from rich.table import Table

from ..engine.base.escape import printable as printable

PIPED_WIDTH = 120


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else PIPED_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def table(*headings: str) -> Table:
    made = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        made.add_column(printable(heading), overflow="fold")
    return made


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str))


def warn(message: object) -> None:
    print(f"specloop: {printable(message)}", file=sys.stderr)
