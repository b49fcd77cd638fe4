"""One requirement, from its words to frozen tests."""

from collections.abc import Callable
from contextlib import suppress

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.transactions import CommitMode, transaction

from ..engine.models.records import NoAnswer, OverBudget
from ..engine.mutation.aimed import Mutants
from ..engine.mutation.strength import Strength
from ..engine.testgen.records import Contract, Draft, Split
from ..engine.trials.records import Variant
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
    parts = tasks.split(scope)
    if parts.untestable and not exam.failed and tasks.confirm_untestable(scope, parts).untestable:
        return freeze(scope.bench, assignment, parts, exam, [], Strength())

    if assignment.edited is None:
        draft = tasks.write_contract_and_tests(scope, parts)
    else:
        draft = Draft(contract=Contract(), source=assignment.edited)
    ratings = _validate(scope, parts, draft, good, exam, MAX_REPAIRS)
    if exam.failed:
        return freeze(scope.bench, assignment, parts, exam, ratings, Strength())

    questions = tasks.compare_alternatives(scope, ratings[-1].draft, good).questions
    if questions or any(rating.questions for rating in ratings):
        return freeze(scope.bench, assignment, parts, exam, ratings, Strength(), questions)

    mutants = _aim(scope, ratings[-1], lambda base: tasks.aim_mutants(scope, parts, base, good))
    strength = tasks.run_mutants(scope, ratings[-1], mutants, [])
    fitted = []
    if strength.faults and assignment.edited is None:
        with suppress(NoAnswer):
            draft = tasks.repair_tests(scope, parts, ratings[-1].draft, strength.faults)
            ratings += _validate(scope, parts, draft, good, exam, repairs=1)
            fitted = strength.survivors
    # Fresh mutants, once: the result must not rest on those that the tests were fitted to.
    if wanted := strength.clauses_to_aim_at(len(parts.clauses)):
        fresh = _aim(
            scope, ratings[-1], lambda base: tasks.aim_fresh_mutants(scope, parts, base, wanted, mutants)
        )
        strength = tasks.run_mutants(scope, ratings[-1], Mutants(drawn=mutants.drawn + fresh.drawn), fitted)
    return freeze(scope.bench, assignment, parts, exam, ratings, strength)


def _validate(
    scope: Scope[Assignment], parts: Split, draft: Draft, good: KnownGood, exam: Exam, repairs: int
) -> list[Rating]:
    """The rating of this draft, and of each repair that it took."""
    rating = tasks.validate(scope, draft, tasks.critique(scope, draft), good, exam)
    if rating.faults and repairs and scope.subject.edited is None:
        with suppress(NoAnswer):
            repaired = tasks.repair_tests(scope, parts, draft, list(rating.faults.values()))
            return [rating, *_validate(scope, parts, repaired, good, exam, repairs - 1)]
    return [rating]


def _aim(scope: Scope[Assignment], rating: Rating, draw: Callable[[Variant], Mutants]) -> Mutants:
    if rating.base and rating.sound:
        with suppress(NoAnswer):
            drawn = draw(rating.base)
            scope.run.recorder.mutants(scope.subject.brief.requirement, drawn)
            return drawn
    return Mutants()
