"""Rates a requirement's tests against known-good code, with judges for the disputes."""

import ast
from functools import partial
from typing import NamedTuple

from ..models.records import NoAnswer, NotRecorded
from ..records import Record
from ..spec.records import Requirement
from ..targets.codebase import Codebase, Function
from ..targets.rewrite import stub_of
from ..testgen.records import Brief, Critique, Draft
from ..testgen.source import function_names
from ..trials.records import PROJECT, Case, Trial, Variant
from ..workbench import Workbench
from .alternatives import KnownGood
from .hearing import Hearing
from .judge import Dispute, Ruling, rule_on
from .records import Check, Finding, Question
from .trust import SEEDS

GENERATED_TEST_SECONDS = 20
MAX_QUESTIONS = 3


class Assignment(Record):
    """One requirement to be proved, with the tests that its author already gave it."""

    brief: Brief
    path: str
    company: str
    batch: list[Requirement] = []
    """Those that it shares model calls with, itself included."""
    companions: list[str] = []
    """The ids of those among them whose first tests are reviewed in one call."""
    own: list[Check] = []
    own_files: dict[str, str] = {}
    edited: str | None = None
    """The generated file as someone has edited it: it is validated, but never rewritten."""
    project_runs: bool = True
    """False while the code is still to be written."""

    @property
    def open_checks(self) -> list[Check]:
        return [check for check in self.own if check.trust == "unvalidated"]


class Rating(Record):
    draft: Draft
    checks: list[Check]
    faults: dict[str, str] = {}
    """For the test writer, by node id: inputs and observed results, never code."""
    properties: list[str] = []
    """The tests whose inputs Hypothesis searches for, which are slow."""
    rulings: list[str] = []
    findings: list[Finding] = []
    questions: list[Question] = []
    suspicions: list[str] = []
    """Failures on the project that no ruling has settled."""
    base: Variant | None = None
    """An implementation that passes every sound test, to make mutants from."""
    provisional: bool = False

    @property
    def sound(self) -> list[Check]:
        return [check for check in self.checks if check.trust == "sound"]


class _Sitting(NamedTuple):
    rulings: dict[str, Ruling]
    recorded: bool = True


def rate_tests(
    bench: Workbench,
    assignment: Assignment,
    draft: Draft,
    critique: Critique,
    good: KnownGood,
    *,
    judged: bool,
) -> Rating:
    hearings = _hear(bench, assignment, draft, critique, good)
    # Apart, so that rulings on the alternatives stand whatever becomes of the project's code.
    on_blind, on_project, on_rewrites = (
        _sit(bench, assignment.brief, disputes if judged else [])
        for disputes in (
            [each.dispute(case) for each in hearings for case in each.disputes_with_alternatives],
            [each.dispute(case) for each in hearings for case in each.disputes_with_project],
            [each.dispute(case) for each in hearings for case in each.disputes_with_rewrites],
        )
    )
    for hearing in hearings:
        hearing.rulings = on_rewrites.rulings | on_project.rulings | on_blind.rulings
    sound = [each for each in hearings if each.rated.trust == "sound"]
    implementations = [*good.blind, *good.supplied, *[PROJECT] * assignment.project_runs]
    bases = (
        each for n, each in enumerate(implementations) if all(test.everywhere[n].passed for test in sound)
    )
    # A recording cannot rule on code that was edited since. The critic's quote then stands.
    suspect = hearings if on_project.recorded else [each for each in hearings if each not in sound]
    return Rating(
        draft=draft,
        checks=[each.rated for each in hearings],
        faults={each.check.node_id: each.fault for each in hearings if each.fault},
        properties=[each.check.node_id for each in hearings if each.everywhere[0].searched],
        rulings=[line for each in hearings for line in each.minutes],
        findings=[each.finding for each in hearings if each.finding],
        questions=[each.question for each in hearings if each.question][:MAX_QUESTIONS],
        suspicions=[each.suspicion for each in suspect if each.suspicion],
        base=next(bases, None),
        provisional=any(case.outcome == "timeout" for each in hearings for case in each.everywhere),
    )


def trial_of(
    bench: Workbench, assignment: Assignment, draft: Draft, variant: Variant, **options: int
) -> Trial:
    """All of a requirement's tests on one variant."""
    own = assignment.open_checks
    rig = bench.rig(assignment.brief.setting.targets, assignment.own_files | {assignment.path: draft.source})
    tests = [
        *(check.node_id for check in own),
        *(f"{assignment.path}::{name}" for name in function_names(draft.source)),
    ]
    limit = {} if any(check.origin == "cited" for check in own) else {"test_seconds": GENERATED_TEST_SECONDS}
    return rig.trial(variant, tests, **limit, **options)


def _sit(bench: Workbench, brief: Brief, disputes: list[Dispute]) -> _Sitting:
    try:
        return _Sitting(rule_on(bench.models, brief, disputes))
    except NoAnswer as error:
        return _Sitting({}, recorded=not isinstance(error, NotRecorded))


def _hear(
    bench: Workbench, assignment: Assignment, draft: Draft, critique: Critique, good: KnownGood
) -> list[Hearing]:
    brief = assignment.brief
    checks = assignment.open_checks
    objections = {}
    for name in function_names(draft.source):
        remark = next(each for each in critique.remarks if each.test == name)
        node_id = f"{assignment.path}::{name}"
        relies_on = brief.fingerprints_of(remark.relies_on)
        quote = remark.quote if brief.holds(remark.quote) else ""
        checks.append(Check(node_id=node_id, origin="generated", quote=quote, relies_on=relies_on))
        objections[node_id] = remark.objection

    tests = [check.node_id for check in checks]
    trial = partial(trial_of, bench, assignment, draft)
    trials = {
        "blind": [trial(each, detailed=True) for each in good.blind],
        "supplied": [trial(each, detailed=True) for each in good.supplied],
        "project": [trial(PROJECT, detailed=True)] * assignment.project_runs,
        "rewrites": [trial(each, detailed=True) for each in good.rewrites if assignment.project_runs],
        "repeats": [trial(good.first, seed=seed) for seed in SEEDS[1:]],
        "stub": [trial(stub_of(bench.code, brief.setting.targets, good.first))],
    }
    in_order = iter(bench.runner.run([each for some in trials.values() for each in some]))
    results = {part: [next(in_order).by_test() for _ in some] for part, some in trials.items()}

    def cases(test: str, part: str) -> list[Case]:
        return [each[test] for each in results[part]]

    return [
        Hearing(
            check=check,
            source=draft.source if check.origin == "generated" else _source_of(bench.code, check),
            objection=objections.get(test),
            blind=cases(test, "blind"),
            supplied=cases(test, "supplied"),
            project=cases(test, "project"),
            rewrites=cases(test, "rewrites"),
            repeats=cases(test, "repeats"),
            stub=cases(test, "stub")[0],
        )
        for check, test in zip(checks, tests, strict=True)
    ]


def _source_of(code: Codebase, check: Check) -> str:
    path, *_, name = check.node_id.split("::")
    modules = code.readable([path] if check.origin == "cited" else [])
    nodes = (node for _, module in modules for node in ast.walk(module))
    return next(
        (ast.unparse(node) for node in nodes if isinstance(node, Function) and node.name == name), name
    )
