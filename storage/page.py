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
from ..engine.report.page.evidence import Edits, edits_in, is_about, proof_of, stage_result
from ..engine.report.page.past import Violations, cells_of, changes_of, former, past_of, with_violations
from ..engine.report.page.spec_html import Place, spec_html
from . import database
from . import page_queries as queries

Json = dict[str, Any]

_OF_PROJECTS = {
    "history": queries.HISTORY,
    "specs": queries.SPECS,
    "requirements": queries.REQUIREMENTS,
    "revisions": queries.REVISIONS,
    "patches": queries.PATCHES,
    "lag": queries.LAG,
    "spending": queries.SPENDING,
    "runs": queries.RUNS,
}
_OF_REQUIREMENTS = {
    "tests": queries.TESTS,
    "decisions": queries.DECISIONS,
    "proofs": queries.PROOFS,
    "contradictions": queries.CONTRADICTIONS,
    "probes": queries.PROBES,
    "unreached": queries.UNREACHED,
    "changes": queries.CHANGES,
    "cells": queries.CELLS,
    "past": queries.PAST,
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
        violations = by(queries.VIOLATIONS, "run_id", "spec", "requirement_id")
    projects: list[Json] = []
    for name in names:
        project: Json = {"name": name} | {part: rows[name] for part, rows in parts.items()}
        project["history"] = next(iter(project["history"]), None)
        _add_details(project, details, violations, edits_in(row["reply"] for row in replies[name]))
        _render_specs(project)
        projects.append(project)
    return projects


def _add_details(
    project: Json, details: dict[str, dict[Any, list[Json]]], violations: Violations, edits: Edits
) -> None:
    name, current = project["name"], {each["key"] for each in project["requirements"]}
    project["requirements"] = [with_violations(each, violations) for each in project["requirements"]]
    project["former"] = [
        former(key, rows)
        for (owner, key), rows in details["changes"].items()
        if owner == name and key not in current
    ]
    for requirement in project["requirements"] + project["former"]:
        own = {part: rows.get((name, requirement["key"]), []) for part, rows in details.items()}
        requirement |= _evidence(own, edits) | {
            "changes": changes_of(own["changes"]),
            "cells": cells_of(own["cells"], project["revisions"]),
            "past": past_of(own["past"], violations, requirement["text"]),
        }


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
        results[row["stage"]].append(stage_result(row["result"]))
    files = {test["id"].partition("::")[0]: test["source"] for test in rows["tests"] if test["source"]}
    proof = proof_of(results, edits) if results else None
    return {
        "tests": [test | {"source": None} for test in rows["tests"]],
        "files": [{"path": path, "source": source} for path, source in files.items()],
        "contradictions": rows["contradictions"] or None,
        "probes": rows["probes"] or None,
        "unreached": next(iter(rows["unreached"]), None),
        "quote": (decision.get("violation") or {}).get("quote"),
        "proof": proof if proof and is_about(proof, rows["tests"]) else None,
    } | {
        name: decision.get(name) or None
        for name in ("questions", "opposing_tests", "targets", "repairs", "accepted", "evidence")
    }


def _render_specs(project: Json) -> None:
    places = defaultdict(list)
    for number, each in enumerate(project["requirements"]):
        places[each["spec"]].append(Place(number, each["line"], each.pop("end_line"), each["text"]))
    for spec in project["specs"]:
        spec["html"] = spec_html(spec["spec"], spec.pop("content") or "", places[spec["spec"]])
