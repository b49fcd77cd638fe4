"""A requirement's clauses, contract and mutants, from the recorded results of its stages.

The record outlives versions of specloop and may be pruned, so any result or field may be missing.
"""

import difflib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from ...models.replies import Malformed, read_reply

Json = dict[str, Any]

# As `confirm_probes` names it. A finding's test is no part of the requirement's proof.
_FILE_OF_FINDING = re.compile(r"_found(_[0-9a-f]{6})+\.\w+$")


class _RecordedBug(BaseModel):
    description: str
    path: str
    find: str
    replace: str


class _RecordedBugs(BaseModel):
    mutants: list[_RecordedBug]


Edits = Mapping[tuple[str, str], list[_RecordedBug]]
"""By path and description."""


def edits_in(replies: Iterable[str]) -> Edits:
    """Of the mutator's replies."""
    edits = defaultdict(list)
    for reply in replies:
        with suppress(Malformed):
            for edit in read_reply(reply, _RecordedBugs).mutants:
                edits[edit.path, edit.description].append(edit)
    return edits


def stage_result(text: str) -> Json:
    """A null field reads as a missing one. A proof that stopped half-way leaves many."""
    return json.loads(text, object_hook=lambda it: {name: it[name] for name in it if it[name] is not None})


def proof_of(results: Mapping[str, Sequence[Json]], edits: Edits) -> Json:
    """`results` are by stage, oldest first."""

    def last(stage: str) -> Json:
        return (results.get(stage) or [{}])[-1]

    if proved := last("validate with mutants"):
        proof, draws = proved.get("frozen", {}).get("proof", {}), [proved.get("mutants", {})]
    else:  # Databases of schema 7 have a row for each step of a proof.
        draws = [*results.get("aim mutants", []), *results.get("aim fresh mutants", [])]
        proof = {
            "clauses": last("split").get("clauses"),
            "contract": last("validate").get("draft", {}).get("contract"),
            "checks": last("validate").get("checks", []),
            "rulings": [ruling for each in results.get("validate", []) for ruling in each.get("rulings", [])],
            "kills": last("run mutants").get("kills", []),
        }
    drawn = {mutant["variant"]["id"]: mutant for draw in draws for mutant in draw.get("drawn", [])}
    generated = [check for check in proof.get("checks", []) if check["origin"] == "generated"]
    return {
        "clauses": proof.get("clauses"),
        "contract": proof.get("contract"),
        "models": proof.get("made_by", []),
        "tests": [check["node_id"].partition("::")[2] for check in generated],
        "rulings": list(dict.fromkeys(proof.get("rulings", []))),
        "mutants": [_mutant(kill, drawn.get(kill["mutant"], {}), edits) for kill in proof.get("kills", [])],
    }


def is_about(proof: Json, tests: Sequence[Json]) -> bool:
    """False where the lock has since brought other tests, which were proved elsewhere."""
    generated = [test["id"].partition("::") for test in tests if test["origin"] == "generated"]
    return {name for path, _, name in generated if not _FILE_OF_FINDING.search(path)} == set(proof["tests"])


def _mutant(kill: Json, mutant: Json, edits: Edits) -> Json:
    return {name: kill.get(name) for name in ("clause", "description", "killed_by", "fitted")} | {
        "diff": kill.get("diff") or "".join(_diff(mutant, edits)),
        "difference": mutant.get("difference"),
        "base": _base(mutant),
    }


def _base(mutant: Json) -> str | None:
    """Whose code the bug was put in. An alternative has the same file names as the project."""
    if "base" not in mutant:
        return None
    return "alternative" if mutant["base"].get("files") else "project"


def _diff(mutant: Json, edits: Edits) -> Iterator[str]:
    base = mutant.get("base", {}).get("files", {})
    for path, text in mutant.get("variant", {}).get("files", {}).items():
        if path in base:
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
