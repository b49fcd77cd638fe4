"""The judge of an attempt: a fresh sandbox, the frozen tests, and nothing of the agent's but its changes."""

from ..records import digest
from ..targets.codebase import files_of
from ..trials.records import PROJECT, Case, Trial, Variant
from ..validation.blame import Violation
from ..workbench import Workbench
from .records import Changes, Feature, Goal, Miss, Score

HELD_BACK_ONE_IN = 3
FAILURES_SHOWN = 4

_CANARY = """

def test_{name}():
    for module in {modules}:
        __import__(module)
    assert [1, 2] == [1, 3]
"""


def score_attempt(
    bench: Workbench, goal: Goal, changes: Changes, first_shown: list[str] | None = None
) -> Score:
    """`first_shown` are the cases that the agent was told of at the start; None at the start itself."""
    variant = Variant(id="attempt", files=changes) if changes else PROJECT
    files, canaries = _with_canaries(bench, goal)
    tests = [test for feature in goal.features for test in feature.tests]
    trial = bench.rig(goal.targets, files).trial(variant, tests + canaries, detailed=True)
    (result,) = bench.runner.run([trial])
    failing = [case for case in result.cases if not case.passed]
    misses = [miss for feature in goal.features if (miss := _miss(feature, failing, first_shown))]
    if any(case.passed for case in result.cases if case.node_id in canaries):
        return Score(misses=misses, tampering="a test that must fail was reported as passed")
    regressions = _regressions(bench, goal, variant) if changes and not misses else []
    return Score(misses=misses, regressions=regressions, provisional=result.timed_out)


def _with_canaries(bench: Workbench, goal: Goal) -> tuple[dict[str, str], list[str]]:
    """A test that must fail, in each file of specloop's and in a file of its own."""
    modules = [bench.code.import_name(path) for path in files_of(goal.targets)]
    name = digest(bench.runner.key)[:10]
    canary = _CANARY.format(name=name, modules=modules)
    files = {
        path: text + canary for path, text in (goal.test_files | {f"tests/spec/test_{name}.py": ""}).items()
    }
    return files, [f"{path}::test_{name}" for path in files]


def _miss(feature: Feature, failing: list[Case], first_shown: list[str] | None) -> Miss | None:
    cases = [case for case in failing if case.node_id.partition("[")[0] in feature.tests]
    plain = [case for case in cases if not case.searched] or cases
    shown = [
        case for case in plain if case.node_id in (first_shown or ()) or not _is_held_back(feature, case)
    ]
    if first_shown is None:
        shown = shown or plain[:1]
    violations = {(each.input, each.actual): each for each in map(Violation.of, shown)}
    ids = [case.node_id for case in cases]
    return (
        Miss(requirement=feature.requirement, shown=list(violations.values())[:FAILURES_SHOWN], cases=ids)
        if cases
        else None
    )


def _is_held_back(feature: Feature, case: Case) -> bool:
    test, has_parameters, _ = case.node_id.partition("[")
    drawn = int(digest(case.node_id.partition("::")[2]), 16) % HELD_BACK_ONE_IN == 0
    return test in feature.generated and bool(has_parameters) and drawn


def _regressions(bench: Workbench, goal: Goal, variant: Variant) -> list[Violation]:
    before, after = bench.runner.run(
        [Trial(variant=each, tests=[], detailed=each is variant) for each in (PROJECT, variant)]
    )
    now = {case.node_id: case for case in after.cases}
    gone = "it no longer runs"
    return [
        Violation.of(now.get(case.node_id) or Case(node_id=case.node_id, outcome="error", why=gone))
        for case in before.cases
        if case.passed and case.node_id.partition("[")[0] not in goal.excused
        if case.node_id not in now or not now[case.node_id].passed
    ]
