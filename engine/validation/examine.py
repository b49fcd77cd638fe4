"""Runs all the tests of a spec, and records what they did. The rules that read the record are elsewhere."""

from ..targets.codebase import files_of
from ..targets.rewrite import stub_of
from ..trials.records import PROJECT, Case, Variant
from ..trials.rig import Cases, Rig
from ..workbench import Workbench
from .alternatives import supplied_variant
from .evidence import Dossier, Examination, Lineup, SuppliedMutant, TestRuns
from .trust import SEEDS

SLOW_SECONDS = 2  # a passing test that takes longer is not repeated
CONFIRMATIONS = 4  # more runs of a failing test, so that a coin toss is not taken for a violation


def examine(bench: Workbench, lineup: Lineup) -> Examination:
    runnable = [
        each
        for each in lineup.dossiers
        if not each.trouble and set(files_of(each.targets)) <= bench.code.paths
    ]
    targets = sorted({target for each in runnable for target in each.targets})
    rig = bench.rig(targets, {path: text for each in runnable for path, text in each.files.items()})
    tests = [test.node_id for each in runnable for test in each.tests]
    authors = [test.node_id for each in runnable for test in each.tests if test.is_authors_word]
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
    on_project = _repeated(rig, first)
    tripped = _tripped_by(rig, runnable, on_project[0])
    return Examination(
        runs={
            test: TestRuns(
                on_project=_of(test, on_project),
                on_stub=stub.get(test),
                on_known_good=_of(test, on_good),
                tripped_by=tripped.get(test, []),
            )
            for test in tests
        },
        supplied_mutants=_supplied_mutants(bench, rig, lineup, runnable, targets, [on_project[0], *on_good]),
        known_good=good,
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


def _of(test: str, results: list[Cases]) -> list[Case]:
    return [cases[test] for cases in results if test in cases]


def _stub(bench: Workbench, lineup: Lineup, targets: list[str]) -> Variant:
    """Inferred targets may be too few, and must not make an honest test look vacuous."""
    everything = [path for path, _ in bench.code.readable(bench.code.product_files)]
    return stub_of(bench.code, targets if lineup.settings.targets else everything + targets, PROJECT)


def _tripped_by(rig: Rig, dossiers: list[Dossier], on_project: Cases) -> dict[str, list[str]]:
    """For each failing generated test, the other failing requirements whose mutants make it fail too."""
    failures = [(each, test) for each in dossiers for test in each.tests if on_project[test.node_id].rejects]
    unjudged = {
        test.node_id: owner
        for owner, test in failures
        if not test.is_authors_word and not owner.judges_quote(on_project[test.node_id])
    }
    culprits, trials = [], []
    for culprit in {each.requirement.id: each for each, _ in failures}.values():
        tests = [
            test
            for test, owner in unjudged.items()
            if owner is not culprit and owner.targets == culprit.targets
        ]
        culprits += [culprit.requirement.fingerprint] * len(culprit.mutants)
        trials += [rig.trial(mutant, tests) for mutant in culprit.mutants]
    found: dict[str, list[str]] = {}
    for fingerprint, cases in zip(culprits, rig.run(trials), strict=True):
        for test in (test for test, case in cases.items() if case.kills):
            found.setdefault(test, []).append(fingerprint)
    return found


def _supplied_mutants(
    bench: Workbench,
    rig: Rig,
    lineup: Lineup,
    dossiers: list[Dossier],
    targets: list[str],
    bases: list[Cases],
) -> dict[str, list[SuppliedMutant]]:
    """Only a test that passes somewhere can be said to kill."""
    passing = {test for cases in bases for test, case in cases.items() if case.passed}
    aims = [
        (dossier, path, supplied_variant(bench.code, lineup.spec, dossier.targets or targets, path))
        for dossier in dossiers
        for path in lineup.settings.known_bad.get(dossier.requirement.id, [])
    ]
    trials = [
        rig.trial(variant, [test.node_id for test in dossier.tests if test.node_id in passing])
        for dossier, _, variant in aims
    ]
    found: dict[str, list[SuppliedMutant]] = {}
    for (dossier, path, variant), cases in zip(aims, rig.run(trials), strict=True):
        killers = [test for test, case in cases.items() if case.kills]
        found.setdefault(dossier.requirement.id, []).append(
            SuppliedMutant(path=path, variant=variant, killed_by=killers)
        )
    return found
