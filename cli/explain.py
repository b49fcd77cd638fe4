"""specloop explain"""

from pathlib import Path

from ..engine.base.errors import ExitStatus
from ..engine.base.settings import Options
from ..engine.history.today import history_facts
from ..engine.history.work_tree import read_work_tree
from ..engine.report.explanation import explained, explanation
from ..engine.stages.selection import Selection
from ..flows.run import load_project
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
    project = load_project(path, Options(), Selection(ids=[id]))
    record_history(project.timeline())  # tells the record which branch is checked out
    lineages, tree = (
        history_facts(project.timeline()).lineages,
        read_work_tree(project.root, project.language),
    )
    found = []
    for requirement, proof in explained(project):
        name = requirement.spec, requirement.id
        asked = [project.name, lineages.get(name), "#".join(name), tree.files_digest, tree.commit]
        latest, tests = next(iter(database.query(project.home, _LATEST, asked).as_dicts()), None), []
        if latest:
            then = [latest["run_id"], latest.pop("spec"), latest.pop("requirement_id")]
            tests = database.query(project.home, _TESTS, then).as_dicts()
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
