"""Tasks that serve one requirement."""

from pydantic import Field

from ..engine.models.records import NoAnswer
from ..engine.mutation import aimed, strength
from ..engine.mutation.aimed import Mutants
from ..engine.mutation.strength import Strength
from ..engine.testgen import writer
from ..engine.testgen.records import Critique, Draft, Split
from ..engine.trials.records import Variant
from ..engine.validation import ambiguity, judge, rating
from ..engine.validation.alternatives import KnownGood
from ..engine.validation.ambiguity import Questions
from ..engine.validation.exam import Exam
from ..engine.validation.rating import Assignment, Rating
from .results import Steps
from .scope import Scope
from .stage import stage, step


class Writing(Steps):
    parts: Split = Field(title="split")
    ruling: Split | None = Field(title="confirm untestable")
    draft: Draft | None = Field(title="write contract and tests")


class Validation(Steps):
    remarks: Critique = Field(title="critique")
    rating: Rating = Field(title="validate")


class Challenge(Steps):
    found: Questions = Field(title="compare alternatives")
    mutants: Mutants | None = Field(default=None, title="aim mutants")
    strength: Strength | None = Field(default=None, title="run mutants")
    """None for an ambiguous requirement."""
    is_unanswered: bool = False

    @property
    def provisional(self) -> bool:
        return self.is_unanswered or super().provisional


@stage("splitter", "judge", "tester")
def split_and_write_tests(scope: Scope[Assignment], exam: Exam) -> Writing:
    models, own = scope.bench.models, scope.subject
    parts = step("split", lambda: writer.split_requirement(models, own.brief, own.batch))
    ruling = draft = None
    if parts.untestable and not exam.failed:
        ruling = step("confirm untestable", lambda: judge.confirm_untestable(models, own.brief, parts))
    if own.edited is None and not (ruling and ruling.untestable):
        draft = step("write contract and tests", lambda: writer.write_tests(models, own.brief, parts.clauses))
    return Writing(parts=parts, ruling=ruling, draft=draft)


@stage("splitter", "tester", "critic", "judge", reads_code=True)
def critique_and_validate(scope: Scope[Assignment], draft: Draft, good: KnownGood, exam: Exam) -> Validation:
    bench, own = scope.bench, scope.subject
    remarks = step(
        "critique", lambda: writer.critique_tests(bench.models, own.brief, draft, own.batch, own.companions)
    )
    rated = step(
        "validate", lambda: rating.rate_tests(bench, own, draft, remarks, good, judged=not exam.failed)
    )
    return Validation(remarks=remarks, rating=rated)


@stage("tester")
def repair_tests(scope: Scope[Assignment], parts: Split, draft: Draft, faults: list[str]) -> Draft:
    return writer.repair_tests(scope.bench.models, scope.subject.brief, parts.clauses, draft, faults)


@stage("splitter", "mutator", "judge", reads_code=True)
def try_alternatives_and_mutants(
    scope: Scope[Assignment], parts: Split, rated: Rating, good: KnownGood, *, is_ambiguous: bool
) -> Challenge:
    bench, own, base = scope.bench, scope.subject, rated.base
    found = step("compare alternatives", lambda: ambiguity.find_questions(bench, own, rated.draft, good))
    if found.questions or is_ambiguous:
        return Challenge(found=found)
    mutants, is_unanswered = None, False
    if base and rated.sound:
        batch = own.batch if base == good.first else []
        try:
            mutants = step("aim mutants", lambda: aimed.first_draw(bench, own.brief, parts, base, batch))
        except NoAnswer:
            is_unanswered = True
    measured = step(
        "run mutants", lambda: strength.measure_strength(bench, own, rated, mutants or Mutants(), [])
    )
    return Challenge(found=found, mutants=mutants, strength=measured, is_unanswered=is_unanswered)


@stage("mutator", "judge", reads_code=True)
def aim_fresh_mutants(
    scope: Scope[Assignment], parts: Split, base: Variant, wanted: list[int], earlier: Mutants
) -> Mutants:
    return aimed.fresh_draw(scope.bench, scope.subject.brief, parts, base, wanted, earlier)


@stage(reads_code=True)
def run_mutants(scope: Scope[Assignment], rated: Rating, mutants: Mutants, fitted: list[str]) -> Strength:
    return strength.measure_strength(scope.bench, scope.subject, rated, mutants, fitted)
