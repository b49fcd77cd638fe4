"""Fills the templates that lie beside the code that uses them."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

ENGINE = Path(__file__).parents[1]
_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n(?:---|\.\.\.)[ \t]*\n+", re.DOTALL)


@cache
def templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    templates = Environment(
        loader=FileSystemLoader(ENGINE), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["without_front_matter"] = lambda text: _FRONT_MATTER.sub("", text).strip()
    templates.filters["repr"] = repr
    return templates


def render(template: str, /, **values: object) -> str:
    return templates().get_template(template).render(values).strip() + "\n"
