"""The verdict on a requirement: the first that fits."""

from typing import Literal, NamedTuple

from ..records import Record
from ..spec.records import Requirement
from ..trials.records import Outcome
from .blame import Blame, Unpinned, Violation, assign_blame
from .dossier import Dossier
from .examine import Examination, Examined, Lineup
from .records import Check, Origin, Question, Trust, uncovered_clauses

Name = Literal["violated", "ambiguous", "untestable", "unproven", "passing", "verified"]
Reason = Literal[
    "no_test", "no_target", "no_sound_test", "stale", "unstable", "disputed", "environment", "budget"
]

_BASELINE_NAMES = {"stale": "stale", "no_test": "untested", "no_target": "untested", "ambiguous": "ambiguous"}


class TestReport(Record):
    id: str
    origin: Origin
    trust: Trust
    outcome: Outcome | None
    """None for a discarded test, which is no longer run."""
    why: str = ""


class Verdict(Record):
    requirement: Requirement
    verdict: Name
    reason: Reason | None
    why: str
    tests: list[TestReport]
    discarded: list[TestReport] = []
    targets: list[str] = []
    violation: Violation | None = None
    questions: list[Question] = []
    repairs: list[str] = []
    mutants: int = 0
    mutants_killed: int = 0
    located_by: str = ""
    accepted: bool = False
    """The baseline lets this finding pass."""
    evidence: str | None = None
    """Where the validation of its generated tests comes from: run, lock or home."""


class Decisions(Record):
    by_requirement: dict[str, Verdict]


class _Strength(NamedTuple):
    mutants: int
    killed: int
    shortfall: str | None


class _Ruling(NamedTuple):
    verdict: Name
    why: str
    reason: Reason | None = None


def decide_spec(lineup: Lineup, examination: Examination, ids: list[str]) -> Decisions:
    """On those `ids`. The rest of the lineup is there to share the blame."""
    blame = assign_blame(lineup.dossiers, examination)
    dossiers = {each.requirement.id: each for each in lineup.dossiers}
    verdicts = {each: decide(dossiers[each], examination.requirements[each], blame.get(each)) for each in ids}
    return Decisions(by_requirement=verdicts)


def decide(dossier: Dossier, examined: Examined, blame: Blame | None) -> Verdict:
    strength = _strength(dossier, examined)
    ruling = (
        _negative(dossier, examined, blame)
        or _unproven(dossier, examined, blame, strength)
        or _positive(examined, strength)
    )
    outcomes: dict[str, Outcome] = {test: case.outcome for test, case in examined.cases.items()}
    return Verdict(
        requirement=dossier.requirement,
        verdict=ruling.verdict,
        reason=ruling.reason,
        why=ruling.why,
        tests=[_report(check, outcomes.get(check.node_id, "error")) for check in examined.checks],
        discarded=[_report(check, None) for check in dossier.discarded],
        targets=dossier.targets,
        violation=blame if isinstance(blame, Violation) and ruling.verdict == "violated" else None,
        questions=dossier.proof.questions if dossier.proof else [],
        repairs=dossier.proof.repairs if dossier.proof else [],
        mutants=strength.mutants,
        mutants_killed=strength.killed,
        located_by=dossier.located_by,
        accepted=dossier.disowned or _BASELINE_NAMES.get(ruling.reason or ruling.verdict) in dossier.accepted,
        evidence=dossier.source_of_evidence,
    )


def _negative(dossier: Dossier, examined: Examined, blame: Blame | None) -> _Ruling | None:
    proof, requirement = dossier.proof, dossier.requirement
    if dossier.disowned:
        return _Ruling("unproven", "its author says that the spec is out of date here", "disputed")
    if isinstance(blame, Violation) and requirement.status != "planned":
        return _Ruling("violated", f"{blame.test.partition('::')[2].partition('[')[0]} fails")
    if requirement.clarification:
        return _Ruling("ambiguous", f"the author asks: {requirement.clarification}")
    if proof and proof.questions:
        return _Ruling("ambiguous", "two fair readings give different results")
    if proof and proof.untestable and not examined.checks:
        return _Ruling("untestable", proof.untestable)
    return None


def _unproven(
    dossier: Dossier, examined: Examined, blame: Blame | None, strength: _Strength
) -> _Ruling | None:
    def because(reason: Reason, why: str) -> _Ruling:
        return _Ruling("unproven", why, reason)

    def first(trust: Trust) -> Check | None:
        return next((check for check in examined.checks if check.trust == trust), None)

    sound = [check for check in examined.checks if check.trust == "sound"]
    in_play = [check for check in examined.checks if check.trust in ("sound", "unvalidated")]
    results = [(check, examined.cases[check.node_id]) for check in in_play if check.node_id in examined.cases]
    not_passing = next(((check, case) for check, case in results if check in sound and not case.passed), None)
    if dossier.trouble:
        return because("environment" if dossier.targets else "no_target", dossier.trouble)
    if dossier.unwritten and (not_passing or not results):
        return because("no_target", f"the project has no {', '.join(dossier.unwritten)} yet")
    if dossier.requirement.status == "planned" and not_passing:
        return because("no_target", "it is planned, and its tests do not pass yet")
    if isinstance(blame, Unpinned):
        return because(blame.reason, blame.why)
    if (check := first("stale")) and strength.shortfall:
        return because(
            "budget" if dossier.setback and dossier.setback.reason == "budget" else "stale", check.why
        )
    if check := first("flaky"):
        return because("unstable", f"{check.name}: {check.why}")
    for check, case in results:
        if case.environment or (check.origin != "generated" and check not in sound):
            return because("environment", f"{check.name} could not run: {case.environment or check.why}")
    if not_passing:
        return because(
            "no_sound_test", f"{not_passing[0].name} cannot run on the project: {not_passing[1].summary}"
        )
    if dossier.proof and dossier.proof.doubt:
        return because("disputed", dossier.proof.doubt)
    if dossier.setback and (dossier.setback.reason == "budget" or not sound):
        return because(dossier.setback.reason, dossier.setback.why)
    if sound:
        return None
    if unsound := examined.checks + dossier.discarded:
        return because("no_sound_test", f"{unsound[0].name} is {unsound[0].trust}: {unsound[0].why}")
    if not dossier.targets:
        return because("no_target", f"no test function cites it, and {dossier.located_by}")
    return because("no_test", "it has no example, and no test function cites it")


def _positive(examined: Examined, strength: _Strength) -> _Ruling:
    count = sum(check.trust == "sound" for check in examined.checks)
    passes = "1 test passes" if count == 1 else f"{count} tests pass"
    if strength.shortfall:
        return _Ruling("passing", f"{passes}, but {strength.shortfall}")
    kills = "kills" if count == 1 else "kill"
    return _Ruling("verified", f"{passes} and {kills} {strength.killed} of {strength.mutants} mutants")


def _strength(dossier: Dossier, examined: Examined) -> _Strength:
    sound = {check.node_id for check in examined.checks if check.trust == "sound"}
    proof = dossier.proof
    aimed = [(each.description, each.killed_by) for each in (proof.kills if proof else [])]
    aimed += [(each.path, each.killed_by) for each in examined.supplied_mutants]
    survivors = [name for name, killers in aimed if not sound & set(killers)]
    # The user's mutants are aimed at the whole requirement, which is its only clause until a model splits it.
    is_covered = examined.supplied_mutants and (not proof or len(proof.clauses) == 1)
    uncovered = [] if is_covered or not proof else uncovered_clauses(len(proof.clauses), proof.kills)
    if not aimed:
        shortfall = "no mutant shows that a violation would be caught"
    elif survivors:
        shortfall = f"a mutant survives: {survivors[0]}"
    elif proof and uncovered:
        shortfall = f"no mutant tries this clause: {proof.clauses[uncovered[0] - 1].text}"
    else:
        shortfall = None
    return _Strength(len(aimed), len(aimed) - len(survivors), shortfall)


def _report(check: Check, outcome: Outcome | None) -> TestReport:
    return TestReport(
        id=check.node_id, origin=check.origin, trust=check.trust, outcome=outcome, why=check.why
    )
