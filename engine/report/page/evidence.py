"""A requirement's clauses, contract and mutants, from the recorded results of its stages.

The record outlives versions of specloop and may be pruned, so any result or field may be missing.
"""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from ...models.replies import Malformed, read_reply

Json = dict[str, Any]


class _Edit(BaseModel):
    description: str
    path: str
    find: str
    replace: str


class _Edits(BaseModel):
    mutants: list[_Edit]


Edits = Mapping[tuple[str, str], list[_Edit]]
"""By path and description."""


def edits_in(replies: Iterable[str]) -> Edits:
    """Of the mutator's replies."""
    edits = defaultdict(list)
    for reply in replies:
        with suppress(Malformed):
            for edit in read_reply(reply, _Edits).mutants:
                edits[edit.path, edit.description].append(edit)
    return edits


def proof_of(results: Mapping[str, Sequence[Json]], edits: Edits) -> Json:
    """`results` are by stage, oldest first."""

    def last(stage: str) -> Json:
        return (results.get(stage) or [{}])[-1]

    drawn = {
        mutant["variant"]["id"]: mutant
        for result in [*results.get("aim mutants", []), *results.get("aim fresh mutants", [])]
        for mutant in result.get("drawn", [])
    }
    rulings = [ruling for rating in results.get("validate", []) for ruling in rating.get("rulings", [])]
    return {
        "clauses": last("split").get("clauses"),
        "contract": last("validate").get("draft", {}).get("contract"),
        "tests": [
            check["node_id"].partition("::")[2]
            for check in last("validate").get("checks", [])
            if check["origin"] == "generated"
        ],
        "rulings": list(dict.fromkeys(rulings)),
        "mutants": [
            _mutant(kill, drawn.get(kill["mutant"], {}), edits)
            for kill in last("run mutants").get("kills", [])
        ],
    }


def is_about(proof: Json, tests: Sequence[Json]) -> bool:
    """False where the lock has since brought other tests, which were proved elsewhere."""
    generated = {test["id"].partition("::")[2] for test in tests if test["origin"] == "generated"}
    return generated == set(proof["tests"])


def _mutant(kill: Json, mutant: Json, edits: Edits) -> Json:
    return {name: kill.get(name) for name in ("clause", "description", "killed_by", "fitted")} | {
        "diff": kill.get("diff") or "".join(_diff(mutant, edits)),
        "difference": mutant.get("difference"),
    }


def _diff(mutant: Json, edits: Edits) -> Iterator[str]:
    base = mutant.get("base", {}).get("files", {})
    for path, text in mutant.get("variant", {}).get("files", {}).items():
        if text is None:
            continue
        if base.get(path) is not None:
            yield from _unified(path, base[path], text)
            continue
        # The project's own code is not on record, but the edit that was made to it is.
        own = edits.get((path, mutant["description"]), [])
        if edit := next((each for each in own if each.replace in text), None):
            if edit.replace and text.count(edit.replace) == 1:
                yield from _unified(path, text.replace(edit.replace, edit.find), text)
            else:
                lines = _unified(path, edit.find, edit.replace)
                yield from (line for line in lines if not line.startswith("@@"))


def _unified(path: str, before: str, after: str) -> Iterator[str]:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), path, path, n=2, lineterm="")
    return (f"{line}\n" for line in lines)
