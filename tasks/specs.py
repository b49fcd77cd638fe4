"""Tasks that serve a whole spec, or a group of its requirements."""

from ..engine.cache import Cache
from ..engine.mutation.thinness import Thinness, measure_thinness
from ..engine.targets import groups
from ..engine.targets.groups import Groups, Inquiry, Located
from ..engine.testgen.records import Setting
from ..engine.validation import alternatives, exam, examine, recheck, verdict
from ..engine.validation.alternatives import Alternative, KnownGood
from ..engine.validation.evidence import Examination, Lineup
from ..engine.validation.exam import Exam
from ..engine.validation.recheck import Overruled, Veterans
from ..engine.validation.verdict import Decisions
from .scope import Scope
from .stage import stage


@stage("splitter", reads_code=True)
def locate(scope: Scope[Inquiry]) -> Located:
    return groups.locate(scope.bench, scope.subject)


@stage(reads_code=True)
def read_interface(scope: Scope[Inquiry], located: Located) -> Groups:
    return groups.form_groups(scope.bench, scope.subject, located)


@stage("judge")
def examine_judge(scope: Scope[Exam]) -> Exam:
    return exam.examine_judge(scope.bench.models)


@stage("alternative", reads_code=True)
def write_alternative(scope: Scope[Setting], style: int) -> Alternative:
    return alternatives.write_alternative(scope.bench, scope.subject, style)


@stage("mutator", reads_code=True)
def rewrite_project(scope: Scope[Setting]) -> Alternative:
    return alternatives.rewrite_project(scope.bench, scope.subject)


@stage(reads_code=True)
def recheck_frozen_tests(scope: Scope[Veterans], good: KnownGood) -> Overruled:
    return recheck.find_overruled(scope.bench, scope.subject, good)


@stage(reads_code=True)
def run_tests(scope: Scope[Lineup]) -> Examination:
    return examine.examine(scope.bench, scope.subject)


@stage(reads_code=True)
def run_operator_mutants(scope: Scope[Lineup], decisions: Decisions) -> Thinness:
    cache = Cache(scope.run.session.subject.folder / "audit")
    return measure_thinness(scope.bench, cache, scope.subject, decisions)


@stage()
def decide(scope: Scope[Lineup], examination: Examination, left_out: list[str]) -> Decisions:
    """The requirements in `left_out` were run only to share the blame."""
    decisions = verdict.decide_verdicts(scope.subject, examination)
    chosen = {label: each for label, each in decisions.by_requirement.items() if label not in left_out}
    return Decisions(by_requirement=chosen, notes=decisions.notes)
