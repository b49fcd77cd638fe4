"""All that bears on one requirement's verdict, short of running its tests on today's code."""

from contextlib import suppress

from ..history.today import Survey
from ..records import Record
from ..spec.records import Requirement
from ..testgen.source import function_names
from ..trials.records import Case, Variant
from .docket import Docket
from .records import Check, Proof, Setback


class Dossier(Record):
    requirement: Requirement
    targets: list[str]
    checks: list[Check]
    files: dict[str, str]
    """The test files that specloop wrote for it."""
    discarded: list[Check] = []
    proof: Proof | None = None
    source_of_evidence: str | None = None
    outdated: bool = False
    unwritten: list[str] = []
    trouble: str | None = None
    setback: Setback | None = None
    located_by: str = ""
    disowned: bool = False
    accepted: list[str] = []
    """The findings on it that the baseline lets pass."""
    mutants: list[Variant] = []

    def judges_quote(self, case: Case) -> str:
        """The words that judges said this very result breaks."""
        findings = self.proof.findings if self.proof and not self.outdated else []
        return next((each.quote for each in findings if each.failure == case.fingerprint), "")


def compile_dossier(docket: Docket, survey: Survey) -> Dossier:
    assignment, file = docket.assignment, docket.generated_file
    proof = docket.frozen.proof if docket.frozen else None
    known = {check.node_id: check for check in proof.checks} if proof else {}
    own = [
        check.rated("overstrict", earlier.why) if earlier and earlier.trust == "overstrict" else check
        for check in assignment.own
        for earlier in [known.get(check.node_id)]
    ]
    generated = [
        known.get(node_id) or _without_evidence(docket, node_id)
        for node_id in _node_ids(assignment.path, file)
    ]
    approved = [
        each.rated("sound") if each.trust == "unvalidated" and each.node_id in survey.approved else each
        for each in generated
    ]
    # An inferred module that does not import alone may well import under its own tests' fixtures.
    runs_anyway = (
        not docket.group.at_fault and not docket.site.settled and any(each.origin == "cited" for each in own)
    )
    return Dossier(
        requirement=docket.requirement,
        targets=docket.group.setting.targets,
        checks=own + approved,
        files=assignment.own_files | ({assignment.path: file} if file else {}),
        discarded=[
            check for check in known.values() if check.origin == "generated" and check not in generated
        ],
        proof=proof,
        source_of_evidence=docket.source_of_evidence,
        outdated=docket.outdated,
        unwritten=docket.group.unwritten,
        trouble=None if runs_anyway else docket.group.trouble,
        setback=docket.setback,
        located_by=docket.site.evidence,
        disowned=docket.disowned,
        accepted=survey.accepted.get(docket.name, []),
        mutants=docket.frozen.mutants if docket.frozen else [],
    )


def _node_ids(path: str, source: str | None) -> list[str]:
    with suppress(SyntaxError):
        return [f"{path}::{name}" for name in function_names(source or "")]
    return []


def _without_evidence(docket: Docket, node_id: str) -> Check:
    check = Check(node_id=node_id, origin="generated")
    was_for = docket.stale.proof.basis.requirement if docket.stale else None
    if was_for not in (None, docket.requirement.fingerprint):
        return check.rated("stale", "the requirement changed after this test was written")
    if docket.assignment.edited is not None:
        return check.rated("unvalidated", f"{docket.assignment.path} is not as specloop validated it")
    return check.rated(
        "stale",
        "a neighbouring requirement, the context or the interface changed after this test was written",
    )
