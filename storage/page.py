"""Gathers the record, project by project, for the HTML report."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from ..engine.base.errors import InputError
from ..engine.base.files import write_atomically
from ..engine.history.notes import listing
from ..engine.report.page.document import html_document
from ..engine.report.page.evidence import Edits, edits_in, is_about, proof_of
from ..engine.report.page.spec_html import Place, spec_html
from . import database
from . import page_queries as queries

Json = dict[str, Any]

_OF_PROJECTS = {
    "history": queries.HISTORY,
    "specs": queries.SPECS,
    "requirements": queries.REQUIREMENTS,
    "revisions": queries.REVISIONS,
    "drift": queries.DRIFT,
    "lag": queries.LAG,
    "spending": queries.SPENDING,
    "runs": queries.RUNS,
}
_OF_REQUIREMENTS = {
    "tests": queries.TESTS,
    "decisions": queries.DECISIONS,
    "proofs": queries.PROOFS,
    "wordings": queries.WORDINGS,
    "cells": queries.CELLS,
}
# One letter for each cell of the map, in capitals where the wording is new. elements.js reads them.
_LETTERS = {
    "violated": "x",
    "ambiguous": "a",
    "untestable": "n",
    "unproven": "u",
    "passing": "p",
    "verified": "v",
}


def write_page(home: Path, output: Path, wanted: Collection[str] = ()) -> list[str]:
    """Returns the projects that the page covers."""
    names = _chosen(home, wanted)
    page = html_document(read_projects(home, names))
    try:
        write_atomically(output, page)
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}.") from None
    return names


def read_projects(home: Path, names: Sequence[str]) -> list[Json]:
    with database.reading(home) as connection:

        def by(sql: str, *columns: str) -> dict[Any, list[Json]]:
            found = connection.execute(sql, [list(names)]).fetchall()
            grouped = defaultdict(list)
            for row in database.Result([each[0] for each in connection.description], found).as_dicts():
                key = [row.pop(column) for column in columns]
                grouped[tuple(key) if len(key) > 1 else key[0]].append(row)
            return grouped

        parts = {part: by(sql, "project") for part, sql in _OF_PROJECTS.items()}
        details = {part: by(sql, "project", "key") for part, sql in _OF_REQUIREMENTS.items()}
        replies = by(queries.MUTATOR_REPLIES, "project")
    projects: list[Json] = [
        {"name": name} | {part: rows[name] for part, rows in parts.items()} for name in names
    ]
    for project in projects:
        project["history"] = next(iter(project["history"]), None)
        edits = edits_in(row["reply"] for row in replies[project["name"]])
        for requirement in project["requirements"]:
            key = project["name"], requirement.pop("key")
            own = {part: rows[key] for part, rows in details.items()}
            requirement |= _evidence(own, edits) | {"cells": _cells(own["cells"], project["revisions"])}
        _render_specs(project)
    return projects


def _chosen(home: Path, wanted: Collection[str]) -> list[str]:
    known = sorted(name for (name,) in database.query(home, queries.PROJECTS).rows)
    if not known:
        raise InputError(
            f"Nothing is on record in {home} yet. Run specloop verify or specloop history first."
        )
    chosen = set()
    for word in wanted:
        found = [word] if word in known else [name for name in known if word.casefold() in name.casefold()]
        if not found:
            raise InputError(f"No project on record is called {word}. Choose from: {listing(known)}.")
        chosen.update(found)
    # The projects that `bench` makes for its tasks would crowd out the real ones.
    return sorted(chosen) or [name for name in known if not name.startswith("bench/")] or known


def _evidence(rows: dict[str, list[Json]], edits: Edits) -> Json:
    decision = json.loads(rows["decisions"][0]["result"]) if rows["decisions"] else {}
    results = defaultdict(list)
    for row in rows["proofs"]:
        results[row["stage"]].append(json.loads(row["result"]))
    files = {test["id"].partition("::")[0]: test["source"] for test in rows["tests"] if test["source"]}
    proof = proof_of(results, edits) if results else None
    return {
        "tests": [test | {"source": None} for test in rows["tests"]],
        "files": [{"path": path, "source": source} for path, source in files.items()],
        "wordings": rows["wordings"],
        "quote": (decision.get("violation") or {}).get("quote"),
        "proof": proof if proof and is_about(proof, rows["tests"]) else None,
    } | {
        name: decision.get(name) or None
        for name in ("questions", "targets", "repairs", "accepted", "evidence")
    }


def _cells(rows: list[Json], revisions: list[Json]) -> str:
    letters = [" "] * len(revisions)
    for row in rows:
        earlier = row["fingerprints"][0]
        for number, verdict, fingerprint in zip(
            row["numbers"], row["verdicts"], row["fingerprints"], strict=True
        ):
            letter = _LETTERS[verdict]
            letters[number - revisions[0]["number"]] = letter if fingerprint == earlier else letter.upper()
            earlier = fingerprint
    return "".join(letters)


def _render_specs(project: Json) -> None:
    places = defaultdict(list)
    for number, each in enumerate(project["requirements"]):
        places[each["spec"]].append(Place(number, each["line"], each.pop("end_line"), each["text"]))
    for spec in project["specs"]:
        spec["html"] = spec_html(spec["spec"], spec.pop("content") or "", places[spec["spec"]])
