"""Runs all the tests of a spec on the project's code, and puts the author's own through their gates."""

from ..records import Record
from ..spec.records import SpecSettings
from ..targets.codebase import files_of
from ..targets.rewrite import stub_of
from ..trials.records import PROJECT, Case, Variant
from ..trials.rig import Cases, Rig
from ..workbench import Workbench
from .alternatives import supplied_variant
from .dossier import Dossier
from .entanglement import tripped_by
from .gates import SEEDS, gate
from .records import Check

SLOW_SECONDS = 2  # a passing test that takes longer is not repeated
CONFIRMATIONS = 4  # more runs of a failing test, so that a coin toss is not taken for a violation


class Lineup(Record):
    spec: str
    settings: SpecSettings
    dossiers: list[Dossier]


class SuppliedMutant(Record):
    path: str
    variant: Variant
    killed_by: list[str]


class Examined(Record):
    checks: list[Check]
    cases: Cases = {}
    supplied_mutants: list[SuppliedMutant] = []


class Examination(Record):
    requirements: dict[str, Examined]
    known_good: dict[str, Variant] = {}
    provisional: bool = False


def examine(bench: Workbench, lineup: Lineup) -> Examination:
    runnable = [
        each
        for each in lineup.dossiers
        if not each.trouble and set(files_of(each.targets)) <= bench.code.paths
    ]
    targets = sorted({target for each in runnable for target in each.targets})
    rig = bench.rig(targets, {path: text for each in runnable for path, text in each.files.items()})
    tests = [check.node_id for each in runnable for check in each.checks]
    authors = [check.node_id for each in runnable for check in each.checks if check.origin != "generated"]
    good = {
        path: supplied_variant(bench.code, lineup.spec, targets, path)
        for path in lineup.settings.known_good
        if tests
    }

    stub, first, *on_good = rig.run(
        [
            rig.trial(_stub(bench, lineup, targets), authors if targets else []),
            *(rig.trial(variant, tests) for variant in (PROJECT, *good.values())),
        ]
    )
    runs = _repeated(rig, first)

    mutants = _supplied_mutants(bench, rig, lineup, runnable, targets, [runs[0], *on_good])
    examined = {
        each.requirement.id: Examined(checks=[_unrun(each, check) for check in each.checks])
        for each in lineup.dossiers
    }
    tripped = tripped_by(rig, runnable, runs[0])
    for dossier in runnable:
        measured = [
            check.model_copy(
                update={"relies_on": sorted({*check.relies_on, *tripped.get(check.node_id, [])})}
            )
            for check in dossier.checks
        ]
        examined[dossier.requirement.id] = Examined(
            checks=[
                _rate(dossier, check, _of(check, runs), _of(check, on_good), stub.get(check.node_id))
                for check in measured
            ],
            cases={check.node_id: runs[0][check.node_id] for check in dossier.checks},
            supplied_mutants=mutants.get(dossier.requirement.id, []),
        )
    return Examination(
        requirements=examined,
        known_good=good,
        provisional=any(
            case.outcome == "timeout" for cases in (stub, *runs, *on_good) for case in cases.values()
        ),
    )


def _repeated(rig: Rig, first: Cases) -> list[Cases]:
    """The first run, with the details of its failures, and then the repeats."""
    failing = [test for test, case in first.items() if case.rejects]
    quick = [test for test, case in first.items() if case.passed and case.seconds < SLOW_SECONDS]
    detailed, *repeats = rig.run(
        [
            rig.trial(PROJECT, failing, detailed=True),
            *(rig.trial(PROJECT, failing, repeat=number) for number in range(1, CONFIRMATIONS)),
            *(rig.trial(PROJECT, failing + quick, seed=seed) for seed in SEEDS[1:]),
        ]
    )
    return [first | {test: case for test, case in detailed.items() if case.rejects}, detailed, *repeats]


def _of(check: Check, results: list[Cases]) -> list[Case]:
    return [cases[check.node_id] for cases in results if check.node_id in cases]


def _stub(bench: Workbench, lineup: Lineup, targets: list[str]) -> Variant:
    """Inferred targets may be too few, and must not make an honest test look vacuous."""
    everything = [path for path, _ in bench.code.readable(bench.code.product_files)]
    return stub_of(bench.code, targets if lineup.settings.targets else everything + targets, PROJECT)


def _unrun(dossier: Dossier, check: Check) -> Check:
    is_authors_word = check.origin != "generated" and check.trust == "unvalidated"
    return check.rated("sound") if is_authors_word and not dossier.trouble else check


def _rate(
    dossier: Dossier, check: Check, runs: list[Case], on_good: list[Case], on_stub: Case | None
) -> Check:
    if check.origin == "generated":
        failed = gate(check, runs, None)
        return failed if check.trust == "sound" and failed and failed.trust == "flaky" else check
    if check.trust != "unvalidated":
        return check
    if (
        runs[0].broken
        and runs[0].failure
        and any(name in runs[0].failure.message for name in dossier.unwritten)
    ):
        return check.rated("sound")
    if failed := gate(check, runs, on_stub if dossier.targets else None):
        return failed
    if check.origin == "cited" and any(case.rejects for case in on_good):
        return check.rated("overstrict", "it rejects the known-good code in the settings")
    return check.rated("sound")


def _supplied_mutants(
    bench: Workbench,
    rig: Rig,
    lineup: Lineup,
    dossiers: list[Dossier],
    targets: list[str],
    bases: list[Cases],
) -> dict[str, list[SuppliedMutant]]:
    """Only a test that passes somewhere can be said to kill."""
    known_bad = lineup.settings.known_bad
    aims = [
        (dossier, path, supplied_variant(bench.code, lineup.spec, dossier.targets or targets, path))
        for dossier in dossiers
        for path in known_bad.get(dossier.requirement.id, [])
    ]
    trials = [
        rig.trial(
            variant,
            [check.node_id for check in dossier.checks if any(case.passed for case in _of(check, bases))],
        )
        for dossier, _, variant in aims
    ]
    found: dict[str, list[SuppliedMutant]] = {}
    for (dossier, path, variant), cases in zip(aims, rig.run(trials), strict=True):
        killers = [test for test, case in cases.items() if case.rejects]
        found.setdefault(dossier.requirement.id, []).append(
            SuppliedMutant(path=path, variant=variant, killed_by=killers)
        )
    return found
