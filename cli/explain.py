"""specloop explain"""

from pathlib import Path

from ..engine.choice import Selection
from ..engine.errors import ExitStatus
from ..engine.files import specloop_home
from ..engine.options import Options
from ..engine.report.explanation import explained, explanation
from ..engine.subject import Subject
from ..storage import database
from .output import print_json, printable
from .run_flags import Switch

_LATEST = """SELECT run_id, verdict, reason, why, input, expected, actual, decided_at, fingerprint
FROM verdicts WHERE (project, spec, requirement_id) = (?, ?, ?) ORDER BY decided_at DESC LIMIT 1"""
_TESTS = """SELECT test_id AS id, origin, trust, outcome, why FROM tests
WHERE (run_id, spec, requirement_id) = (?, ?, ?) ORDER BY id"""


def explain(id: str, path: Path = Path(), /, *, json: Switch = False) -> ExitStatus:
    """Show one requirement's evidence: clauses, contract, tests, mutants and rulings.

    Parameters
    ----------
    id
        The requirement, as ID or SPEC#ID.
    path
        A project, or one spec in it.
    json
        Print one JSON object.
    """
    subject = Subject.load(path, Options(), specloop_home(), Selection(ids=[id]))
    found = []
    for requirement, proof in explained(subject):
        name = [requirement.spec, requirement.id]
        latest = next(iter(database.query(subject.home, _LATEST, [subject.name, *name]).as_dicts()), None)
        tests = database.query(subject.home, _TESTS, [latest["run_id"], *name]).as_dicts() if latest else []
        if proof and not latest:
            tests = [
                {"id": each.node_id, "outcome": None} | each.model_dump(include={"origin", "trust", "why"})
                for each in proof.checks
            ]
        if not json:
            print(printable(explanation(requirement, proof, latest, tests)))
        evidence = {"latest": latest, "tests": tests, "proof": proof and proof.model_dump()}
        found.append(requirement.model_dump(include={"spec", "id", "line", "text"}) | evidence)
    if json:
        print_json({"requirements": found})
    return ExitStatus.OK
