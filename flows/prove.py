"""One requirement, from its words to frozen tests."""

from contextlib import suppress

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.transactions import CommitMode, transaction

from ..engine.models.records import NoAnswer, OverBudget
from ..engine.mutation.aimed import Mutants
from ..engine.mutation.strength import Strength
from ..engine.testgen.records import Contract, Draft, Split
from ..engine.validation.alternatives import Alternative, KnownGood, known_good
from ..engine.validation.exam import Exam
from ..engine.validation.freeze import freeze
from ..engine.validation.rating import Assignment, Rating
from ..engine.validation.records import Frozen, Setback
from ..tasks import requirements as tasks
from ..tasks.scope import Scope

MAX_REPAIRS = 2


@task(
    task_run_name="{scope.prefix}prove",
    cache_policy=NO_CACHE,
    persist_result=False,
)
def prove(scope: Scope[Assignment], alternatives: list[Alternative], exam: Exam) -> Frozen | Setback:
    good = known_good(scope.bench.code, scope.subject.brief.setting, alternatives)
    if isinstance(good, Setback):
        return good
    try:
        # Each inner task is cached as it ends, and not only when this one does.
        with transaction(commit_mode=CommitMode.EAGER):
            return _prove(scope, good, exam)
    except (NoAnswer, OverBudget) as error:
        return Setback.of(error, "no tests were written")


def _prove(scope: Scope[Assignment], good: KnownGood, exam: Exam) -> Frozen:
    assignment = scope.subject
    written = tasks.split_and_write_tests(scope, exam)
    parts = written.parts
    if written.ruling and written.ruling.untestable:
        return freeze(scope.bench, assignment, parts, exam, [], Strength())

    draft = written.draft or Draft(contract=Contract(), source=assignment.edited or "")
    ratings = _validate(scope, parts, draft, good, exam, MAX_REPAIRS)
    if exam.failed:
        return freeze(scope.bench, assignment, parts, exam, ratings, Strength())

    is_ambiguous = any(rating.questions for rating in ratings)
    tried = tasks.try_alternatives_and_mutants(scope, parts, ratings[-1], good, is_ambiguous=is_ambiguous)
    if tried.strength is None:
        return freeze(scope.bench, assignment, parts, exam, ratings, Strength(), tried.found.questions)

    mutants, strength = tried.mutants or Mutants(), tried.strength
    scope.run.recorder.mutants(assignment.brief.requirement, mutants)
    fitted = []
    if strength.faults and assignment.edited is None:
        with suppress(NoAnswer):
            draft = tasks.repair_tests(scope, parts, ratings[-1].draft, strength.faults)
            ratings += _validate(scope, parts, draft, good, exam, repairs=1)
            fitted = strength.survivors
    # Fresh mutants, once: the result must not rest on those that the tests were fitted to.
    if wanted := strength.clauses_to_aim_at(len(parts.clauses)):
        fresh = _aim_afresh(scope, parts, ratings[-1], wanted, mutants)
        strength = tasks.run_mutants(scope, ratings[-1], Mutants(drawn=mutants.drawn + fresh.drawn), fitted)
    return freeze(scope.bench, assignment, parts, exam, ratings, strength)


def _validate(
    scope: Scope[Assignment], parts: Split, draft: Draft, good: KnownGood, exam: Exam, repairs: int
) -> list[Rating]:
    """The rating of this draft, and of each repair that it took."""
    rating = tasks.critique_and_validate(scope, draft, good, exam).rating
    if rating.faults and repairs and scope.subject.edited is None:
        with suppress(NoAnswer):
            repaired = tasks.repair_tests(scope, parts, draft, list(rating.faults.values()))
            return [rating, *_validate(scope, parts, repaired, good, exam, repairs - 1)]
    return [rating]


def _aim_afresh(
    scope: Scope[Assignment], parts: Split, rating: Rating, wanted: list[int], earlier: Mutants
) -> Mutants:
    if rating.base and rating.sound:
        with suppress(NoAnswer):
            drawn = tasks.aim_fresh_mutants(scope, parts, rating.base, wanted, earlier)
            scope.run.recorder.mutants(scope.subject.brief.requirement, drawn)
            return drawn
    return Mutants()
