"""Tries a batch of mutants.

A kill is a test that, run alone, fails on the mutant and passes on the original by the path that it takes in
the suite. Every other verdict comes from the whole suite in its own order.
"""

from __future__ import annotations

import gc
import json
from collections.abc import Callable
from typing import Any

from .copy import Copy, Order
from .footprint import Footprint
from .forks import EXCHANGE, Board, Run, watch
from .ranking import Ranking
from .shortcuts import take_shortcuts
from .suite import Suite, Work
from .swap import Loaded, Swaps
from .tracing import Tracer

RESULTS = EXCHANGE / "results.jsonl"


class Batch:
    def __init__(self, plan: dict[str, Any], copy: Copy, outer: Board, inner: Board) -> None:
        self._plan = plan
        self._copy = copy
        self._outer, self._inner = outer, inner
        self._suite = Suite(plan)
        self._ranking = Ranking(plan["surveyed"], plan["flaky"])
        self._in_import, self._in_test = Footprint(), Footprint()
        self._paths_taken = {test["id"]: test["path_taken"] for test in plan["surveyed"]}
        self._controls: dict[str, Run] = {}

    def run(self) -> Run:
        forks = self._plan["method"] == "fork"
        if forks and not self._plan["imported_early"]:
            return self._suite.configured(self._run_with_forks)
        return self._run_with_forks() if forks else self._run_whole(self._plan["orders"])

    def _run_with_forks(self) -> Run:
        orders = self._plan["orders"]
        gc.freeze()
        claims = []
        for order in (each for each in orders if each["at_import"]):
            run = self._imported(
                order, lambda order=order: self._judge(order, [], controlled=False), traced=True
            )
            self._learn(order, run)
            claims.append((order, self._with_steps(run)))
        self._copy.reset({})
        watch(self._outer, lambda: self._suite.collected(lambda: self._serve(claims)))
        done = {run["id"] for run in reports()}
        return self._run_whole([each for each in orders if each["id"] not in done])

    def _run_whole(self, orders: list[Order]) -> Run:
        for order in orders:
            report(
                order, confirmed(order, lambda each: self._imported(each, lambda: self._test(each, [], None)))
            )
        return {"outcome": "passed"}

    def _imported(self, order: Order, work: Work, *, traced: bool = False) -> Run:
        def collect() -> Run:
            if traced:
                self._in_import.follow_imports()
            return self._suite.collected(work)

        self._copy.reset(order)
        return watch(self._outer, collect)

    def _with_steps(self, run: Run) -> Run:
        steps = self._in_import.take() + self._in_test.take()
        return run | {"steps": steps} if run.get("alone") else run

    def _serve(self, claims: list[tuple[Order, Run]]) -> Run:
        """In the one process that has collected the unmutated project."""
        assert self._suite.session
        take_shortcuts(self._suite.session)
        gc.unfreeze()
        loaded = Loaded(self._copy)
        # A fork copies each page that it writes to, and the collector writes to every object that it visits.
        gc.freeze()
        for order, run in claims:
            if not run.get("alone") or self._stands_alone(run["test"]):
                report(order, run)
        for order in (each for each in self._plan["orders"] if not each["at_import"]):
            if (swaps := loaded.swaps(order)) is not None:
                run = self._judge(order, swaps, controlled=True)
                self._learn(order, run)
                report(order, self._with_steps(run))
        return {"outcome": "passed"}

    def _judge(self, order: Order, swaps: Swaps, *, controlled: bool) -> Run:
        def attempt(tests: list[str] | None) -> Run:
            self._copy.reset(order)
            self._in_test.take()
            return watch(self._inner, lambda: self._test(order, swaps, tests))

        likeliest = [test for test in self._ranking.likeliest(order) if test in self._suite.items]
        run = attempt(likeliest) if likeliest else {}
        if run.get("test") in likeliest[1:]:
            run = attempt([run["test"]])
        if run.get("test") in likeliest and (not controlled or self._stands_alone(run["test"])):
            return run | {"alone": True}
        run = attempt(None)
        if run["outcome"] == "failed" and not order.get("must_fail"):
            # No control vouches for this failure, so it has to happen twice.
            again = attempt([run["test"]]) if run["test"] in self._suite.items else {"outcome": "passed"}
            if again["outcome"] == "passed" and attempt(None)["outcome"] == "passed":
                return run | {"outcome": "unsteady"}
        return run

    def _test(self, order: Order, swaps: Swaps, tests: list[str] | None) -> Run:
        for function, code in swaps:
            function.__code__ = code
        self._suite.must_fail = order.get("must_fail", False)
        if tests:
            self._in_test.follow_all()
        return self._suite.run(tests)

    def _stands_alone(self, test: str) -> bool:
        if test not in self._controls:
            self._copy.reset({})
            self._controls[test] = watch(self._inner, lambda: self._control(test))
            if self._controls[test]["outcome"] == "failed":
                report({"id": None}, {"needs_order": test})
        stands = self._controls[test].get("path_taken") == self._paths_taken[test]
        if not stands:
            self._ranking.bar(test)
        return stands

    def _control(self, test: str) -> Run:
        tracer = Tracer(self._plan["targets"])
        self._suite.around_body = tracer.around_body
        tracer.start()
        run = self._suite.run([test])
        return run | {"path_taken": tracer.path_taken} if run["outcome"] == "passed" else run

    def _learn(self, order: Order, run: Run) -> None:
        if run["outcome"] == "failed":
            self._ranking.learn(order, run["test"])


def confirmed(order: Order, attempt: Callable[[Order], Run]) -> Run:
    """A failure in a run of the whole suite has to happen twice."""
    run = attempt(order)
    if run["outcome"] == "failed" and not order.get("must_fail") and attempt(order)["outcome"] == "passed":
        return run | {"outcome": "unsteady"}
    return run


def report(order: Order, run: Run) -> None:
    with RESULTS.open("a") as file:
        file.write(json.dumps({"id": order["id"], **run}) + "\n")


def reports() -> list[Run]:
    return [json.loads(line) for line in RESULTS.read_text().splitlines()]
