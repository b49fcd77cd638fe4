"""specloop explain"""

from pathlib import Path

from ..engine.choice import Selection
from ..engine.errors import ExitStatus
from ..engine.files import specloop_home
from ..engine.history.today import survey
from ..engine.history.work_tree import read_work_tree
from ..engine.options import Options
from ..engine.report.explanation import explained, explanation
from ..engine.subject import Subject
from ..storage import database
from ..storage.history import record_history
from .output import print_json, printable
from .run_flags import Switch

_LATEST = """SELECT run_id, verdict, reason, why, input, expected, actual, decided_at, fingerprint,
    commit_sha, branch, spec, requirement_id,
    NOT coalesce(files_digest = $4, head_sha IS NULL AND commit_sha = $5, false) AS code_changed
FROM verdicts JOIN branch_runs USING (project, run_id)
WHERE project = $1 AND coalesce(lineage = $2, spec || '#' || requirement_id = $3)
ORDER BY distance, decided_at DESC LIMIT 1"""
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
    record_history(subject.project, subject.home)  # tells the record which branch is checked out
    lineages, tree = survey(subject.project, subject.home).lineages, read_work_tree(subject.project.root)
    found = []
    for requirement, proof in explained(subject):
        name = requirement.spec, requirement.id
        asked = [subject.name, lineages.get(name), "#".join(name), tree.files_digest, tree.commit]
        latest, tests = next(iter(database.query(subject.home, _LATEST, asked).as_dicts()), None), []
        if latest:
            then = [latest["run_id"], latest.pop("spec"), latest.pop("requirement_id")]
            tests = database.query(subject.home, _TESTS, then).as_dicts()
            latest["wording_changed"] = latest["fingerprint"] != requirement.fingerprint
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
