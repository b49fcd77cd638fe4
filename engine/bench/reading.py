"""Reads tasks from folders, or from HumanEvalPack's JSON Lines."""

import json
import re
import textwrap
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, Field, ValidationError

from ..base.errors import InputError
from ..base.text import decode
from .records import BenchTask

MAX_BYTES = 20_000_000


class _Description(BaseModel):
    module: str
    rules: list[str] = Field(min_length=1)
    target: str | None = None


class _Problem(BaseModel):
    task_id: str
    entry_point: str
    signature: str
    declaration: str
    docstring: str
    canonical_solution: str
    buggy_solution: str
    test: str


def read_tasks(path: Path, names: list[str]) -> list[BenchTask]:
    if path.is_file():
        lines = enumerate(_text(path).split("\n"), 1)
        tasks = [_from_line(line, f"{path}:{number}") for number, line in lines if line.strip()]
    else:
        found = [path / "task.json"] if (path / "task.json").exists() else sorted(path.glob("*/task.json"))
        tasks = [_from_folder(each.parent) for each in found]
    known = [task.name for task in tasks]
    if not tasks:
        raise InputError(f"{path} holds no task: expected folders with a task.json, or a JSON Lines file.")
    if twice := next((name for name in known if known.count(name) > 1), None):
        raise InputError(f"{path} has two tasks named {twice}.")
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{path} has no task {unknown[0]}. It has: {', '.join(known[:20])}.")
    return [task for task in tasks if not names or task.name in names]


def _from_folder(folder: Path) -> BenchTask:
    try:
        about = _Description.model_validate_json(_text(folder / "task.json"))
    except ValidationError as error:
        raise InputError(f"{folder / 'task.json'}: {_first(error)}") from None
    target = PurePosixPath(about.target or f"{about.module}.py")
    if target.is_absolute() or ".." in target.parts:
        raise InputError(f"{folder / 'task.json'}: the target {target} is outside the project.")
    if not all(part.isidentifier() for part in about.module.split(".")):
        raise InputError(
            f"{folder / 'task.json'}: the module {about.module!r} is not a name that Python imports."
        )
    correct = {each.stem: _text(each) for each in sorted((folder / "correct").glob("*.py"))}
    if not correct:
        raise InputError(f"{folder / 'correct'} holds no correct variant.")
    others = sorted(each for each in (folder / "project").rglob("*") if each.is_file())
    return BenchTask(
        name=_safe(folder.resolve().name),
        target=str(target),
        rules=about.rules,
        spec=_text(folder / "spec.md"),
        ticket=_text(folder / "ticket.md"),
        draft=_text(folder / "draft.py"),
        correct=correct,
        buggy={rule: _text(folder / "buggy" / f"{rule}.py") for rule in about.rules},
        oracle=_text(folder / "oracle.py"),
        others={
            each.relative_to(folder / "project").as_posix(): _text(each)
            for each in others
            if "__pycache__" not in each.parts
        },
    )


def _from_line(line: str, place: str) -> BenchTask:
    """The docstring is the only rule, and its first sentence the ticket."""
    try:
        problem = _Problem.model_validate_json(line)
    except ValidationError as error:
        raise InputError(f"{place}: {_first(error)}") from None
    words = problem.docstring.strip()
    interface = f"```python\ndef {problem.signature}: ...\n```\n"
    # Fenced as text: the docstrings' examples come in many forms, and some of them are wrong.
    rule = textwrap.indent(f"```text\n{words.replace('>>> ', '')}\n```\n", "  ")
    gist = re.split(r"(?<=\.)\s|\n>>>|\n\n", words)[0]
    checks = re.sub(r"^check\(\w+\)\s*$", "", problem.test, flags=re.MULTILINE)
    declaration = problem.declaration.rstrip() + "\n"
    return BenchTask(
        name=_safe(problem.task_id),
        target="solution.py",
        rules=["R1"],
        spec=f"---\ntargets: {json.dumps(['solution.py'])}\n---\n# {problem.entry_point}\n\n"
        f"## Interface\n\n{interface}\n## Rules\n\n- **R1**: `{problem.entry_point}` does this:\n{rule}",
        ticket=f"{gist}\n\n{interface}",
        draft=declaration + problem.buggy_solution,
        correct={"canonical": declaration + problem.canonical_solution},
        buggy={"R1": declaration + problem.buggy_solution},
        oracle=f"from solution import *\n{checks}\n\ndef test_R1():\n    check({problem.entry_point})\n",
    )


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is past the limit of {MAX_BYTES:,} bytes.")
        return decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _first(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"]), first["msg"].lower()])


def _safe(name: str) -> str:
    return re.sub(r"[^\w-]", "-", name)
