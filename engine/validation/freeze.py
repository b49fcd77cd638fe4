"""Binds a requirement's sound tests and their evidence to the hashes of what they depend on."""

from collections.abc import Sequence

from ..models.gateway import Models
from ..models.records import ROLES
from ..mutation.strength import Strength
from ..records import digest
from ..targets.codebase import Codebase, files_of
from ..targets.interface import interface_hashes
from ..testgen.records import Split
from ..testgen.source import content_digest, keep_only
from ..workbench import Workbench
from .exam import Exam
from .rating import Assignment, Rating
from .records import Basis, Check, Frozen, Proof, Question


def freeze(
    bench: Workbench,
    assignment: Assignment,
    split: Split,
    exam: Exam,
    ratings: Sequence[Rating],
    strength: Strength,
    open_questions: Sequence[Question] = (),
) -> Frozen:
    """`ratings` has one entry for each draft of the tests, and none for an untestable requirement."""
    brief, final = assignment.brief, ratings[-1] if ratings else None
    generated = [check for check in final.sound if check.origin == "generated"] if final else []
    source = assignment.edited or (
        keep_only(final.draft.source, {check.name for check in generated}) if final else ""
    )
    relied_on = {each for check in generated for each in check.relies_on}
    declared = brief.fingerprints_of(final.draft.contract.relies_on) if final else []
    doubt = _doubt(ratings)
    proof = Proof(
        spec=brief.requirement.spec,
        requirement_id=brief.requirement.id,
        basis=Basis(
            requirement=brief.requirement.fingerprint,
            neighbours=sorted({*declared, *relied_on}),
            context=brief.setting.context_fingerprint,
            sketch=brief.setting.context_sketch,
            interface=interface_hashes(brief.setting.interface, source),
            tests=content_digest(source),
        ),
        company=assignment.company,
        targets=brief.setting.targets,
        models=models_digest(bench.models),
        path=assignment.path,
        clauses=split.clauses,
        untestable=None if final else split.untestable,
        kills=strength.kills,
        rulings=list(dict.fromkeys(each for rating in ratings for each in rating.rulings)),
        repairs=_repairs(ratings, strength),
        doubt=doubt,
        doubted_code=code_digest(bench.code, brief.setting.targets) if doubt else None,
        judged=not exam.failed,
        provisional=strength.provisional or bool(final and final.provisional) or bool(bench.models.refusals),
    )
    if final:
        evidence = {"contract": final.draft.contract, "checks": final.checks, "findings": final.findings}
        questions = next((rating.questions for rating in reversed(ratings) if rating.questions), [])
        proof = proof.model_copy(update=evidence | {"questions": questions or list(open_questions)})
    return Frozen(proof=proof, source=source, edited=assignment.edited is not None, mutants=strength.variants)


def models_digest(models: Models) -> str:
    return digest([models.identity(role) for role in ROLES if role != "agent"])[:12]


def code_digest(code: Codebase, targets: list[str]) -> str:
    return digest([code.source(path) for path in files_of(targets) if path in code.paths])[:12]


def _doubt(ratings: Sequence[Rating]) -> str | None:
    if not ratings:
        return None
    if ratings[-1].suspicions:
        return ratings[-1].suspicions[0]
    if not ratings[-1].findings and any(rating.findings or rating.suspicions for rating in ratings):
        return (
            "an earlier draft of the tests failed on the project's code, and nothing showed that draft wrong"
        )
    return None


def _repairs(ratings: Sequence[Rating], strength: Strength) -> list[str]:
    """What was wrong with the drafts that the last one replaced."""
    copied = {check.name for rating in ratings[-1:] for check in rating.sound if check.origin == "generated"}
    faulty = {
        check.node_id: check
        for rating in ratings[:-1]
        for check in rating.checks
        if check.node_id in rating.faults and (check.origin == "generated" or check.name in copied)
    }
    missed = [f"the tests missed a mutant: {kill.description}" for kill in strength.kills if kill.fitted]
    return [_repair(check) for check in faulty.values()] + missed


def _repair(check: Check) -> str:
    if check.origin == "cited":
        return f"a corrected copy of {check.name} is among the generated tests"
    return f"{check.name} was {check.trust}: {check.why}"
