"""The four stages that take a requirement from its words to frozen tests."""

from contextlib import suppress

from ...base.records import Record
from ...core.calls import NoAnswer
from ...core.language import Language
from ...core.proof import FrozenTests, StageFailure
from ...core.runner import TestRunner
from ...core.writing import Contract, Draft, ProofRequest, Split
from ...models.gateway import Models
from ..write import writer
from .alternatives import Alternative, KnownGood, known_good
from .ambiguity import find_questions
from .assess import DraftAssessment, assess_draft
from .calibration import JudgeCalibration
from .freeze import freeze
from .judge import confirm_untestable
from .mutants import AimedMutants, first_draw, fresh_draw
from .strength import Strength, measure_strength

MAX_REPAIRS = 2


class Validated(Record):
    split: Split
    good: KnownGood
    judge: JudgeCalibration
    drafts: list[DraftAssessment] = []
    """Of the first draft, and of each repair that it took. An untestable requirement has none."""

    @property
    def provisional(self) -> bool:
        return bool(self.judge.failed) or any(each.provisional for each in self.drafts)


class Proved(Record):
    frozen: FrozenTests
    mutants: AimedMutants = AimedMutants()
    is_unanswered: bool = False
    """The mutator gave no usable answer."""

    @property
    def provisional(self) -> bool:
        proof = self.frozen.proof
        return self.is_unanswered or proof.provisional or not proof.judged


def split_requirements(models: Models, request: ProofRequest, judge: JudgeCalibration) -> Split:
    """Into clauses. A requirement stays untestable only if an able judge agrees."""
    split = writer.split_requirement(models, request)
    if split.untestable and (judge.failed or not confirm_untestable(models, request, split)):
        return Split(clauses=split.clauses, untestable=None)
    return split


def generate_tests(models: Models, language: Language, request: ProofRequest, split: Split) -> Draft:
    """The writer sees the spec and the interface, and never the code."""
    if split.untestable or request.edited is not None:
        return Draft(contract=Contract(), source=request.edited or "")
    return writer.write_tests(models, language, request, split.clauses)


def validate_with_alternatives(
    models: Models,
    runner: TestRunner,
    request: ProofRequest,
    split: Split,
    draft: Draft,
    alternatives: list[Alternative],
    judge: JudgeCalibration,
) -> Validated | StageFailure:
    """Runs the draft on known-good code. Tests that are broken or too strict go back to their writer."""
    good = known_good(runner.code, request.context, alternatives)
    if isinstance(good, StageFailure):
        return good
    validated = Validated(split=split, good=good, judge=judge)
    if split.untestable:
        return validated
    return validated.model_copy(
        update={"drafts": _assess(models, runner, request, validated, draft, MAX_REPAIRS)}
    )


def validate_with_mutants(
    models: Models, runner: TestRunner, request: ProofRequest, validated: Validated
) -> Proved:
    """Aims mutants at each clause, has the tests repaired if one survives, and freezes the sound ones."""
    split, drafts, judge, code = validated.split, list(validated.drafts), validated.judge, runner.code
    if not drafts or judge.failed:
        return Proved(frozen=freeze(models, code, request, split, judge, drafts, Strength()))
    found = find_questions(models, runner, request, drafts[-1].draft, validated.good)
    if found.questions or any(each.questions for each in drafts):
        return Proved(frozen=freeze(models, code, request, split, judge, drafts, Strength(), found.questions))

    mutants, is_unanswered, fitted = AimedMutants(), found.provisional, []
    if (base := drafts[-1].base) and drafts[-1].sound:
        try:
            mutants = first_draw(models, runner, request, split, base, is_shared=base == validated.good.first)
        except NoAnswer:
            is_unanswered = True
    strength = measure_strength(runner, request, drafts[-1], mutants, fitted)
    if strength.faults and request.edited is None:
        with suppress(NoAnswer):
            draft = writer.repair_tests(
                models, code.language, request, split.clauses, drafts[-1].draft, strength.faults
            )
            drafts += _assess(models, runner, request, validated, draft, repairs=1)
            fitted = strength.survivors
    # Fresh mutants, once: the result must not rest on those that the tests were fitted to.
    if wanted := strength.clauses_to_aim_at(len(split.clauses)):
        if (base := drafts[-1].base) and drafts[-1].sound:
            with suppress(NoAnswer):
                mutants = fresh_draw(models, runner, request, split, base, wanted, mutants)
        strength = measure_strength(runner, request, drafts[-1], mutants, fitted)
    frozen = freeze(models, code, request, split, judge, drafts, strength)
    return Proved(frozen=frozen, mutants=mutants, is_unanswered=is_unanswered)


def _assess(
    models: Models,
    runner: TestRunner,
    request: ProofRequest,
    validated: Validated,
    draft: Draft,
    repairs: int,
) -> list[DraftAssessment]:
    """The assessment of this draft, and of each repair that it takes."""
    language = runner.code.language
    critique = writer.critique_tests(models, language, request, draft)
    found = assess_draft(
        models, runner, request, draft, critique, validated.good, judged=not validated.judge.failed
    )
    if found.faults and repairs and request.edited is None:
        with suppress(NoAnswer):
            faults = list(found.faults.values())
            repaired = writer.repair_tests(models, language, request, validated.split.clauses, draft, faults)
            return [found, *_assess(models, runner, request, validated, repaired, repairs - 1)]
    return [found]
