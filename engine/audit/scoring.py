"""The engine's entry: how many operator mutants of these targets do these tests kill?"""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

from ..base.cache import Cache
from ..base.records import Record
from ..base.wording import count
from ..core.sandbox import SandboxError
from ..core.targets import files_of
from ..languages.python.codebase import Codebase
from ..languages.python.runner import Runner
from .jobs import Jobs, Order, Run, describe, result_of
from .mutants import mutants_of
from .orders import CANARY_STATUS, CLEAN_PASS, FORCED_FAILURE, Orders
from .records import AuditScore, CannotScore, Method, Mutant, Result, Survey
from .reuse import Dependencies, Stored

progress = logging.getLogger("specloop")


class Memory(Record):
    """What earlier audits of the project found, in the same environment."""

    results: dict[str, Stored] = {}
    """By the id of the mutant."""
    flaky: dict[str, str] = {}
    """Each flaky test, with a digest of its file. An edit to that file gives the test a new start."""
    everything: str = ""
    """A digest of the project that the two lists below are about."""
    need_order: list[str] = []
    """Tests that fail when run alone."""
    doubts: list[str] = []
    """Why batches were run again without forks."""

    @property
    def notes(self) -> list[str]:
        notes = [f"In forks, {doubt}; so each mutant got a new process instead." for doubt in self.doubts[:1]]
        if self.need_order:
            first, *others = self.need_order
            more = f", as do {len(others)} more" if others else ""
            notes.append(
                f"{first} depends on the tests before it{more}. "
                "Such a test kills a mutant only in a run of the whole suite, in its order."
            )
        return notes + [
            f"{test} is flaky: it failed and then passed on the same code. "
            "It kills nothing until its file changes."
            for test in sorted(self.flaky)
        ]


class Tried(NamedTuple):
    """One batch."""

    runs: dict[str, Run | None]
    """By the id of the mutant."""
    flaky: set[str]
    need_order: list[str]
    doubts: list[str]


def score(
    runner: Runner,
    code: Codebase,
    cache: Cache,
    targets: Sequence[str],
    *,
    tests: Sequence[str] = (),
    test_files: Mapping[str, str] | None = None,
) -> AuditScore:
    """`targets` are files or `file::name`. `tests` are node ids; none means the project's whole suite.

    `test_files` are laid over the tree. Raises CannotScore unless the tests pass on the code as it is.
    """
    mutants = [each for path, names in files_of(targets).items() for each in mutants_of(code, path, names)]
    return score_mutants(runner, code, cache, mutants, tests=tests, test_files=test_files)


def score_mutants(
    runner: Runner,
    code: Codebase,
    cache: Cache,
    mutants: Sequence[Mutant],
    *,
    tests: Sequence[str] = (),
    test_files: Mapping[str, str] | None = None,
) -> AuditScore:
    if not mutants:
        return AuditScore(results=[], mutants_run=0)
    paths = sorted({mutant.path for mutant in mutants})
    jobs = Jobs(runner, code, paths, tests, test_files or {})
    progress.info("Running the tests on the code as it is")
    survey = jobs.survey()
    dependencies, orders = Dependencies(code, survey), Orders(code, survey)
    memory = _recall(cache.get(jobs.key, Memory) or Memory(), dependencies, survey)
    reached = {each.id: (each, order) for each in mutants if (order := orders.of(each))}
    results = {
        name: stored.result
        for name in reached
        if (stored := memory.results.get(name)) and dependencies.still_hold(stored)
    }
    pending, run_now = [name for name in reached if name not in results], set()
    while pending:
        run_now.update(pending)
        survey = survey.model_copy(update={"flaky": sorted(memory.flaky)})
        for tried in _try_all(jobs, survey, orders, [reached[name][1] for name in pending]):
            for name, run in tried.runs.items():
                results[name] = result = result_of(run)
                if run and result.settled:
                    mutant, order = reached[name]
                    steps = run.get("steps", [])
                    memory.results[name] = dependencies.store(mutant, order["at_import"], result, steps)
            memory.flaky.update({test: dependencies.of_test_file(test) for test in tried.flaky})
            memory.need_order[:] = sorted({*memory.need_order, *tried.need_order})
            memory.doubts[:] = sorted({*memory.doubts, *tried.doubts})
            cache.put(jobs.key, memory)
        newly_flaky = memory.flaky.keys() - survey.flaky
        pending = [name for name, result in results.items() if result.test in newly_flaky]
    cache.put(jobs.key, memory)
    return AuditScore(
        results=[(mutant, results.get(mutant.id, Result(status="not_covered"))) for mutant in mutants],
        mutants_run=len(run_now),
        notes=[*survey.notes, *_blind_spots(survey), *memory.notes],
    )


def _recall(memory: Memory, dependencies: Dependencies, survey: Survey) -> Memory:
    """Leaves out the notes on an earlier state of the project, and the kills by flaky tests."""
    flaky = {test: was for test, was in memory.flaky.items() if was == dependencies.of_test_file(test)}
    flaky |= {test: dependencies.of_test_file(test) for test in survey.flaky}
    results = {
        name: stored
        for name, stored in memory.results.items()
        if stored.result.status != "killed" or stored.result.test not in {*flaky, *memory.flaky}
    }
    notes = (
        memory if memory.everything == dependencies.everything else Memory(everything=dependencies.everything)
    )
    return notes.model_copy(update={"results": results, "flaky": flaky})


def _try_all(jobs: Jobs, survey: Survey, orders: Orders, pending: list[Order]) -> Iterator[Tried]:
    """Batch by batch, as they end."""
    progress.info("Trying %s against %s", count(len(pending), "mutant"), count(len(survey.tests), "test"))
    pool, tried = ThreadPoolExecutor(os.cpu_count()), 0
    try:
        for done in as_completed(
            [pool.submit(_try, jobs, survey, orders, each) for each in orders.deal(pending)]
        ):
            yield done.result()
            tried += len(done.result().runs)
            if tried < len(pending):
                progress.info("Tried %s of %s", f"{tried:,}", f"{len(pending):,}")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _try(jobs: Jobs, survey: Survey, orders: Orders, batch: list[Order]) -> Tried:
    """No result counts unless its batch passes the proofs. The clean pass is last, to show any residue."""
    methods: list[Method] = [survey.method] if survey.method == "fresh" else [survey.method, "fresh"]
    doubts, flaky = [], set()
    for method in methods:
        reports = jobs.batch(survey, method, [FORCED_FAILURE, *orders.canaries, *batch, CLEAN_PASS])
        runs = {run["id"]: run for run in reports}
        flaky |= {run["test"] for run in reports if run.get("outcome") == "unsteady"}
        if doubt := _doubt(runs, orders.canaries, flaky):
            doubts.append(doubt)
            continue
        need_order = [run["needs_order"] for run in reports if "needs_order" in run]
        return Tried({each["id"]: runs.get(each["id"]) for each in batch}, flaky, need_order, doubts)
    raise CannotScore(f"No score can be trusted, because {doubts[-1]}.")


def _doubt(runs: dict[str, Run], canaries: list[Order], flaky: set[str]) -> str | None:
    if CLEAN_PASS["id"] not in runs:
        raise SandboxError(f"a batch of mutants broke down: {result_of(runs.get('batch')).why}")
    if (clean := runs[CLEAN_PASS["id"]])["outcome"] != "passed" and clean.get("test") not in flaky:
        return f"the tests passed once on the code as it is, and then {describe(clean)}"
    if runs[FORCED_FAILURE["id"]]["outcome"] != "failed":
        return "pytest does not report a test that is forced to fail"
    for canary in canaries:
        run = runs[canary["id"]]
        if run.get("code") != CANARY_STATUS and run["outcome"] != "failed":
            return f"the tests do not notice when {canary['id']} ends the process"
    return None


def _blind_spots(survey: Survey) -> list[str]:
    unseen = [test.id for test in survey.tests if test.unseen]
    if not unseen and not survey.unseen_at_import:
        return []
    who = "Importing the tests" if survey.unseen_at_import else unseen[0]
    return [
        f"{who} starts a process or stops the tracer, and so may reach any line: "
        "mutants that no test reaches are run too, and count as survivors."
    ]
