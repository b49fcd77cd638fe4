"""Tasks that serve one requirement."""

from ..engine.mutation import aimed, strength
from ..engine.mutation.aimed import Mutants
from ..engine.mutation.strength import Strength
from ..engine.testgen import writer
from ..engine.testgen.records import Critique, Draft, Split
from ..engine.trials.records import Variant
from ..engine.validation import ambiguity, judge, rating, verdict
from ..engine.validation.alternatives import KnownGood
from ..engine.validation.ambiguity import Questions
from ..engine.validation.blame import Blame
from ..engine.validation.dossier import Dossier
from ..engine.validation.exam import Exam
from ..engine.validation.examine import Examined
from ..engine.validation.rating import Assignment, Rating
from ..engine.validation.verdict import Verdict
from .scope import Scope
from .stage import stage


@stage("splitter")
def split(scope: Scope[Assignment]) -> Split:
    return writer.split_requirement(scope.bench.models, scope.subject.brief, scope.subject.batch)


@stage("judge")
def confirm_untestable(scope: Scope[Assignment], parts: Split) -> Split:
    return judge.confirm_untestable(scope.bench.models, scope.subject.brief, parts)


@stage("tester")
def write_contract_and_tests(scope: Scope[Assignment], parts: Split) -> Draft:
    return writer.write_tests(scope.bench.models, scope.subject.brief, parts.clauses)


@stage("splitter", "tester", "critic")
def critique(scope: Scope[Assignment], draft: Draft) -> Critique:
    own = scope.subject
    return writer.critique_tests(scope.bench.models, own.brief, draft, own.batch, own.companions)


@stage("judge", reads_code=True)
def validate(
    scope: Scope[Assignment], draft: Draft, remarks: Critique, good: KnownGood, exam: Exam
) -> Rating:
    return rating.rate_tests(scope.bench, scope.subject, draft, remarks, good, judged=not exam.failed)


@stage("judge", reads_code=True)
def compare_alternatives(scope: Scope[Assignment], draft: Draft, good: KnownGood) -> Questions:
    return ambiguity.find_questions(scope.bench, scope.subject, draft, good)


@stage("tester")
def repair_tests(scope: Scope[Assignment], parts: Split, draft: Draft, faults: list[str]) -> Draft:
    return writer.repair_tests(scope.bench.models, scope.subject.brief, parts.clauses, draft, faults)


@stage("splitter", "mutator", "judge", reads_code=True)
def aim_mutants(scope: Scope[Assignment], parts: Split, base: Variant, good: KnownGood) -> Mutants:
    batch = scope.subject.batch if base == good.first else []
    return aimed.first_draw(scope.bench, scope.subject.brief, parts, base, batch)


@stage("mutator", "judge", reads_code=True)
def aim_fresh_mutants(
    scope: Scope[Assignment], parts: Split, base: Variant, wanted: list[int], earlier: Mutants
) -> Mutants:
    return aimed.fresh_draw(scope.bench, scope.subject.brief, parts, base, wanted, earlier)


@stage(reads_code=True)
def run_mutants(scope: Scope[Assignment], rated: Rating, mutants: Mutants, fitted: list[str]) -> Strength:
    return strength.measure_strength(scope.bench, scope.subject, rated, mutants, fitted)


@stage()
def decide(scope: Scope[Dossier], examined: Examined, blame: Blame | None) -> Verdict:
    return verdict.decide(scope.subject, examined, blame)
