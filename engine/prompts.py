"""Fills the templates that lie beside the code that uses them."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from .models.records import Message, Prompt, Role

if TYPE_CHECKING:
    from jinja2 import Environment

ENGINE = Path(__file__).parent
_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n(?:---|\.\.\.)[ \t]*\n+", re.DOTALL)


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    templates = Environment(
        loader=FileSystemLoader(ENGINE), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["without_front_matter"] = lambda text: _FRONT_MATTER.sub("", text).strip()
    templates.filters["repr"] = repr
    return templates


def render(template: str, /, **values: object) -> str:
    return _templates().get_template(template).render(values).strip() + "\n"


def prompt(role: Role, template: str, subject: str, /, *, max_tokens: int = 8000, **values: object) -> Prompt:
    """The template has two blocks: `system`, which many calls share, and `request`."""
    loaded = _templates().get_template(f"{template}.j2")
    system, request = (
        "".join(loaded.blocks[name](loaded.new_context(values))).strip() for name in ("system", "request")
    )
    return Prompt(
        role=role,
        step=template.rpartition("/")[2],
        subject=subject,
        system=system,
        messages=[Message(role="user", text=request)],
        max_tokens=max_tokens,
    )
