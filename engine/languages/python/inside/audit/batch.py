"""Tries a batch of mutants.

A kill is a test that, run alone, fails on the mutant and passes on the original by the path that it takes in
the suite. Every other verdict comes from the whole suite in its own order.
"""

from __future__ import annotations

import gc
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from ..forks import RESULTS, Board, Plan, Run, Work, emit, emitted, start_again, watch
from ..tracing import Tracer, in_project
from ..workspace import Workspace
from .ranking import Order, Ranking
from .suite import AuditSuite
from .swap import Loaded, Swaps, files_of

IMPORT_SECONDS = 60


def run(plan: Plan, board: Board) -> None:
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    batch = Batch(plan, board)
    emit(RESULTS, id="batch", **watch(Board("batch"), batch.run))
    batch.withdraw_import_errors()


def run_alone(plan: Plan, must_fail: bool) -> Run:
    suite = AuditSuite(plan)
    suite.must_fail = must_fail
    return suite.collected(suite.run_all)


class Batch:
    def __init__(self, plan: Plan, outer: Board) -> None:
        self._plan = plan
        self._workspace = Workspace(keeps_bytecode=True)
        self._outer, self._inner = outer, Board("inner")
        self._suite = AuditSuite(plan)
        self._ranking = Ranking(plan["surveyed"], plan["flaky"])
        self._import_tracer: Tracer | None = None
        self._paths_taken = {test["id"]: test["path_taken"] for test in plan["surveyed"]}
        self._controls: dict[str, Run] = {}

    def run(self) -> Run:
        if self._plan["method"] != "fork":
            return self._run_whole(self._plan["orders"])
        if self._plan["imported_early"]:
            return self._run_with_forks()
        return self._suite.configured(self._run_with_forks)

    def withdraw_import_errors(self) -> None:
        """A test that starts a process fails like any other when the mutant does not even import there."""

        def imports(module: str, order: Order) -> bool:
            self._workspace.reset(files_of(order))
            with suppress(subprocess.TimeoutExpired):
                command = [sys.executable, "-c", "import sys; __import__(sys.argv[1])", module]
                return not subprocess.run(command, timeout=IMPORT_SECONDS).returncode
            return True

        failed = {run["id"]: run for run in emitted(RESULTS) if run.get("outcome") == "failed"}
        for order in self._plan["orders"]:
            module = order["id"] in failed and order.get("module")
            if module and not imports(module, order) and imports(module, {}):
                _report(order, failed[order["id"]] | {"outcome": "unimportable", "why": module})

    def _watch(self, board: Board, order: Order, work: Work) -> Run:
        """The mutant always goes on disk too, for late imports and for the processes that tests start."""
        self._workspace.reset(files_of(order))
        return watch(board, work)

    def _run_with_forks(self) -> Run:
        orders = self._plan["orders"]
        gc.freeze()
        claims = [(order, self._import_and_judge(order)) for order in orders if order["at_import"]]
        self._watch(self._outer, {}, lambda: self._suite.collected(lambda: self._swap_and_judge(claims)))
        done = {run["id"] for run in emitted(RESULTS)}
        return self._run_whole([order for order in orders if order["id"] not in done])

    def _run_whole(self, orders: list[Order]) -> Run:
        def attempt(order: Order) -> Run:
            must_fail = order.get("must_fail", False)
            if self._suite.is_fresh:
                return self._watch(self._outer, order, lambda: start_again(must_fail))
            self._suite.must_fail = must_fail
            return self._watch(self._outer, order, lambda: self._suite.collected(self._suite.run_all))

        for order in orders:
            _report(order, _confirmed(order, attempt(order), lambda order=order: attempt(order)))
        return {"outcome": "passed"}

    def _import_and_judge(self, order: Order) -> Run:
        def work() -> Run:
            self._import_tracer = Tracer()
            self._import_tracer.follow_imports()
            return self._suite.collected(lambda: self._judge(order, [], controlled=False))

        run = self._watch(self._outer, order, work)
        self._ranking.learn(order, run)
        return run

    def _swap_and_judge(self, claims: list[tuple[Order, Run]]) -> Run:
        """Runs in the one process that has collected the unmutated project."""
        gc.unfreeze()
        loaded = Loaded()
        gc.freeze()
        for order, run in claims:
            if not run.get("alone") or self._stands_alone(run["test"]):
                _report(order, run)
        for order in self._plan["orders"]:
            if not order["at_import"] and (swaps := loaded.swaps(order)) is not None:
                run = self._judge(order, swaps, controlled=True)
                self._ranking.learn(order, run)
                _report(order, run)
        return {"outcome": "passed"}

    def _judge(self, order: Order, swaps: Swaps, *, controlled: bool) -> Run:
        def attempt(tests: list[str] | None) -> Run:
            return self._watch(self._inner, order, lambda: self._test(order, swaps, tests))

        def attempt_again() -> Run:
            again = attempt([run["test"]]) if run["test"] in self._suite.items else {"outcome": "passed"}
            return attempt(None) if again["outcome"] == "passed" else again

        likeliest = [test for test in self._ranking.likeliest(order) if test in self._suite.items]
        run = attempt(likeliest) if likeliest else {}
        if run.get("test") in likeliest[1:]:
            run = attempt([run["test"]])
        if run.get("test") in likeliest and (not controlled or self._stands_alone(run["test"])):
            return run | {"alone": True}
        run = attempt(None)
        return _confirmed(order, run, attempt_again)

    def _test(self, order: Order, swaps: Swaps, tests: list[str] | None) -> Run:
        for function, code in swaps:
            function.__code__ = code
        self._suite.must_fail = order.get("must_fail", False)
        return self._run_traced(self._import_tracer or Tracer(), tests) if tests else self._suite.run_all()

    def _run_traced(self, tracer: Tracer, tests: list[str]) -> Run:
        self._suite.tracer = tracer
        tracer.start()
        run = self._suite.run([self._suite.items[test] for test in tests])
        return run | {"path_taken": tracer.path_taken} if run["outcome"] == "passed" else run

    def _stands_alone(self, test: str) -> bool:
        """Whether the test passes alone on the original, by the lines that it ran in the suite."""
        if test not in self._controls:
            targets = self._plan["targets"]
            self._controls[test] = self._watch(
                self._inner, {}, lambda: self._run_traced(Tracer(targets), [test])
            )
            if self._controls[test]["outcome"] == "failed":
                emit(RESULTS, id=None, needs_order=test)
        stands = self._controls[test].get("path_taken") == self._paths_taken[test]
        if not stands:
            self._ranking.bar(test)
        return stands


def _confirmed(order: Order, run: Run, attempt_again: Callable[[], Run]) -> Run:
    """No control vouches for a failure in a run of the whole suite, so it has to happen twice."""
    if run["outcome"] == "failed" and not order.get("must_fail") and attempt_again()["outcome"] == "passed":
        return run | {"outcome": "unsteady"}
    return run


def _report(order: Order, run: Run) -> None:
    steps = in_project(run.get("steps", [])) if run.get("alone") else []
    emit(RESULTS, **run | {"id": order["id"], "steps": steps})
