"""The engine's entry: how many operator mutants of these targets do these tests kill?"""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from ..cache import Cache
from ..records import Record
from ..sandbox.interface import SandboxError
from ..targets.codebase import Codebase, files_of
from ..trials.runner import Runner
from ..wording import count
from .jobs import Jobs, Order, Run, describe, result_of
from .mutants import mutants_of
from .orders import CANARY_STATUS, CLEAN_PASS, FORCED_FAILURE, Orders
from .records import CannotScore, Method, Mutant, Result, Score, Survey

progress = logging.getLogger("specloop")


class Results(Record):
    results: dict[str, Result] = {}
    """By the id of the mutant."""
    need_order: list[str] = []
    """Tests that fail when run alone."""
    doubts: list[str] = []
    """Why batches were run again without forks."""

    def __or__(self, other: "Results") -> "Results":
        return Results(
            results=self.results | other.results,
            need_order=sorted({*self.need_order, *other.need_order}),
            doubts=sorted({*self.doubts, *other.doubts}),
        )

    @property
    def settled(self) -> "Results":
        results = {name: result for name, result in self.results.items() if result.settled}
        return self.model_copy(update={"results": results})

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
        return notes


def score(
    runner: Runner,
    code: Codebase,
    cache: Cache,
    targets: Sequence[str],
    *,
    tests: Sequence[str] = (),
    test_files: Mapping[str, str] | None = None,
) -> Score:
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
) -> Score:
    if not mutants:
        return Score(results=[], mutants_run=0)
    paths = sorted({mutant.path for mutant in mutants})
    jobs = Jobs(runner, code, paths, tests, test_files or {})
    progress.info("Running the tests on the code as it is")
    survey = jobs.survey()
    found = cache.get(jobs.key, Results) or Results()
    orders = Orders(code, survey)
    pending = [order for each in mutants if each.id not in found.results and (order := orders.of(each))]
    for more in _try_all(jobs, survey, orders, pending) if pending else ():
        found |= more
        cache.put(jobs.key, found.settled)
    unreached = Result(status="not_covered")
    return Score(
        results=[(mutant, found.results.get(mutant.id, unreached)) for mutant in mutants],
        mutants_run=len(pending),
        notes=[*survey.notes, *_blind_spots(survey), *found.notes],
    )


def _try_all(jobs: Jobs, survey: Survey, orders: Orders, pending: list[Order]) -> Iterator[Results]:
    """Batch by batch, as they end."""
    progress.info("Trying %s against %s", count(len(pending), "mutant"), count(len(survey.tests), "test"))
    pool, tried = ThreadPoolExecutor(os.cpu_count()), 0
    try:
        for done in as_completed(
            [pool.submit(_try, jobs, survey, orders, each) for each in orders.deal(pending)]
        ):
            yield done.result()
            tried += len(done.result().results)
            if tried < len(pending):
                progress.info("Tried %s of %s", f"{tried:,}", f"{len(pending):,}")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _try(jobs: Jobs, survey: Survey, orders: Orders, batch: list[Order]) -> Results:
    """No result counts unless its batch passes the proofs. The clean pass is last, to show any residue."""
    methods: list[Method] = [survey.method] if survey.method == "fresh" else [survey.method, "fresh"]
    doubts = []
    for method in methods:
        reports = jobs.batch(survey, method, [FORCED_FAILURE, *orders.canaries, *batch, CLEAN_PASS])
        runs = {run["id"]: run for run in reports}
        if doubt := _doubt(runs, orders.canaries):
            doubts.append(doubt)
            continue
        return Results(
            results={each["id"]: result_of(runs.get(each["id"])) for each in batch},
            need_order=[run["needs_order"] for run in reports if "needs_order" in run],
            doubts=doubts,
        )
    raise CannotScore(f"No score can be trusted, because {doubts[-1]}.")


def _doubt(runs: dict[str, Run], canaries: list[Order]) -> str | None:
    if CLEAN_PASS["id"] not in runs:
        raise SandboxError(f"a batch of mutants broke down: {result_of(runs.get('batch')).why}")
    if (clean := runs[CLEAN_PASS["id"]])["outcome"] != "passed":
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
