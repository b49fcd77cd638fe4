"""Asks a model for the contract of each function, and writes that as a spec which `verify` reads."""

import itertools
import json
from pathlib import Path

from ..base.errors import InputError
from ..base.records import Record
from ..base.templates import render
from ..core.quotes import occurs
from ..core.spec import Spec
from ..models.gateway import Models
from ..models.prompts import prompt
from ..spec.reader import parse_spec
from .target import Target

DRAFT_TOKENS = 16_000


class _Disagreement(Record):
    docstring_says: str
    code_does: str


class _Rule(Record):
    text: str
    disagreement: _Disagreement | None


class _Contract(Record):
    symbol: str
    preconditions: list[str]
    postconditions: list[_Rule]
    undefined: list[str]


class _Draft(Record):
    purpose: str
    contracts: list[_Contract]


def draft_spec(models: Models, target: Target) -> Spec:
    # The agent's role, since it is the one that may see code.
    request = prompt("agent", "infer/infer", "", max_tokens=DRAFT_TOKENS, target=target)
    return _as_spec(target, models.ask(request, _Draft, lambda draft: _complaint(target, draft)))


def refuse_to_overwrite(file: Path) -> None:
    if file.exists() or file.is_symlink():
        raise InputError(f"{file} is there already, and is never overwritten. Choose another --output.")


def save(spec: Spec, file: Path) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as stream:
            stream.write(spec.text)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}. Choose another --output.") from None


def _complaint(target: Target, draft: _Draft) -> str | None:
    rules = [rule for contract in draft.contracts for rule in contract.postconditions]
    if unknown := [
        each.symbol for each in draft.contracts if each.symbol.partition(".")[0] not in target.symbols
    ]:
        return f"`{unknown[0]}` is not among the symbols to describe: {', '.join(target.symbols)}."
    if not rules or not all(rule.text.strip() for rule in rules):
        return "Give one post-condition or more, and none that is empty."
    for found in filter(None, (rule.disagreement for rule in rules)):
        if not occurs(found.docstring_says, target.docstrings):
            return f"No docstring says {found.docstring_says!r}. Copy its words, or give no disagreement."
    try:
        read = [(each.id, bool(each.clarification)) for each in _as_spec(target, draft).requirements]
    except InputError:
        read = []
    if read != [(f"R{number}", bool(rule.disagreement)) for number, rule in enumerate(rules, start=1)]:
        return "Write plain sentences, with no labels, headings, fences or comments."
    return None


def _as_spec(target: Target, draft: _Draft) -> Spec:
    def line(text: str) -> str:
        return " ".join("".join(char if char.isprintable() else " " for char in text).split())

    numbers = itertools.count(1)
    text = render(
        "infer/spec.md.j2",
        target=target,
        draft=draft,
        line=line,
        quoted=lambda text: json.dumps(text, ensure_ascii=False),
        # The marker ends at a square bracket that closes none.
        unbracketed=lambda text: line(text).translate(str.maketrans("[]", "()")).rstrip("."),
        label=lambda: f"R{next(numbers)}",
    )
    return parse_spec("spec.md", text.encode())
