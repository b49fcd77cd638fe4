"""`specloop requirements`: what the readers find in a spec."""

import json as json_module
import re
import shutil
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from ..engine.base.errors import ExitStatus, InputError

if TYPE_CHECKING:
    from ..engine.core.spec import Requirement, Spec

WIDEST_ID_COLUMN = 16

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_JSON_FIELDS = {"spec", "id", "line", "end_line", "text", "fingerprint", "title", "status", "clarification"}


def requirements(*spec: Path, json: Annotated[bool, Parameter(negative=())] = False) -> int:
    """List the requirements of specs.

    Parameters
    ----------
    spec
        Spec files, or folders to look in. By default, the current project.
    json
        Print one JSON object.
    """
    from ..engine.spec.project import enclosing_project, load_project

    specs: dict[Path, Spec] = {}
    problems: list[str] = []
    for path in spec or [enclosing_project(Path.cwd()) or Path.cwd()]:
        try:
            project = load_project(path)
        except InputError as error:
            problems.append(str(error))
        else:
            specs |= {project.root / each.path: each for each in project.specs}
            problems += project.problems

    if specs and json:
        found = [each.model_dump(include=_JSON_FIELDS) for one in specs.values() for each in one.requirements]
        print(json_module.dumps({"requirements": found, "problems": problems}, indent=2))
    elif specs:
        print(_printable("\n\n".join(map(_listing, specs.values()))))
    for problem in dict.fromkeys(problems):
        print(_printable(f"specloop: {problem}"), file=sys.stderr)
    return ExitStatus.BAD_INPUT if problems else ExitStatus.OK


def _listing(spec: "Spec") -> str:
    count = len(spec.requirements)
    lines = [f"{spec.path} ({spec.format}, {count} requirement{'' if count == 1 else 's'})"]
    id_width = min(max((len(each.id) for each in spec.requirements), default=0), WIDEST_ID_COLUMN)
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    for requirement in spec.requirements:
        label = f"{requirement.line:>5}  {requirement.id:<{id_width}}  "
        text = requirement.text + _notes(requirement)
        margin = " " * (id_width + 9)
        if len(label) > len(margin):
            lines.append(label.rstrip())
            label = margin = " " * 9
        if columns:
            lines.append(
                textwrap.fill(text, max(columns, 50), initial_indent=label, subsequent_indent=margin)
            )
        else:
            lines.append(label + text)
    return "\n".join(lines)


def _notes(requirement: "Requirement") -> str:
    examples = len(requirement.examples)
    notes = [
        requirement.status if requirement.status != "active" else "",
        f"superseded by {requirement.superseded_by}" if requirement.superseded_by else "",
        "needs clarification" if requirement.clarification else "",
        f"{examples} example{'' if examples == 1 else 's'}" if examples else "",
    ]
    return f"  [{', '.join(filter(None, notes))}]" if any(notes) else ""


def _printable(text: str) -> str:
    """A spec's text must not drive the terminal, nor fail on one that lacks its script."""
    text = _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
