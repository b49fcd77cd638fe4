"""The plugin as an audit uses it: the process ends at the first failure."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NoReturn

import pytest

from ..forks import Board, Plan, Run, Work
from ..project import ROOT
from ..suite import Suite, steady_hypothesis, summary
from ..tracing import Tracer
from .plain import is_unmarked, run_plainly

# A test may take this many times what it took when traced on the unmutated code, plus the margin.
TIMES_SLOWER = 10
CPU_MARGIN = 1.0
WALL_MARGIN = 10.0
UNMEASURED = (300.0, 120.0)  # seconds of work and of waiting, for the first run of each test


class AuditSuite(Suite):
    def __init__(self, plan: Plan) -> None:
        self.is_fresh = plan["method"] == "fresh"
        options = [] if self.is_fresh else ["--capture=no", "--assert=plain"]
        super().__init__(plan["tests"], options, plan["also_collect"])
        if plan["hypothesis"]:
            steady_hypothesis(shrinking_seconds=0)
        surveyed = plan.get("surveyed", [])
        self._times: dict[str | None, Any] = {test["id"]: (test["cpu"], test["wall"]) for test in surveyed}
        self._longest = max(self._times.values(), default=None)
        self._times[None] = plan.get("collection")
        self._flaky = set(plan.get("flaky", []))
        self._plain = {test["id"] for test in surveyed if test["plain"] and not self.is_fresh} - self._flaky
        self._error: BaseException | None = None
        self.items: dict[str, pytest.Item] = {}
        self.must_fail = False
        self.tracer: Tracer | None = None
        """If there is one, a failure is reported with the steps that led to it."""

    def limits(self, test: str | None) -> tuple[float, float]:
        if not (measured := self._times.get(test, self._longest)):
            return UNMEASURED
        return CPU_MARGIN + TIMES_SLOWER * measured[0], WALL_MARGIN + TIMES_SLOWER * measured[1]

    def cannot_load(self, path: str, error: BaseException) -> None:
        Board.mine.finish({"outcome": "unimportable", "why": f"{path}: {summary(error)}".removeprefix(": ")})

    def collected(self, work: Work) -> Run:
        def checked() -> Run:
            if self.session.testsfailed:
                return {"outcome": "unimportable", "why": "pytest cannot collect the tests"}
            sys.dont_write_bytecode = True
            self.items = {item.nodeid: item for item in self.session.items}
            return work()

        sys.dont_write_bytecode = False  # which spares the next collection the compiling
        return super().collected(checked)

    def run_all(self) -> Run:
        return self.run(self.session.items)

    def run_test(self, item: pytest.Item, following: pytest.Item | None) -> None:
        if self.must_fail or item.nodeid not in self._plain or not is_unmarked(item):
            return super().run_test(item, following)
        try:
            run_plainly(item, following, self._around_body)
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException as error:
            self._fail(item.nodeid, error)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        if self.must_fail:
            vars(item)["runtest"] = lambda: pytest.fail("a forced failure")
        with self._around_body():
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[Any]) -> Generator[None, Any, None]:
        yield
        self._error = call.excinfo and call.excinfo.value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and (self.must_fail or report.nodeid not in self._flaky):
            self._fail(report.nodeid, self._error, str(report.longrepr)[:200])

    def _around_body(self) -> AbstractContextManager[None]:
        return self.tracer.around_body() if self.tracer else nullcontext()

    def _fail(self, test: str, error: BaseException | None, why: str = "") -> NoReturn:
        run: Run = {"outcome": _kind_of(error), "test": test, "why": summary(error) if error else why}
        Board.mine.finish(run | {"steps": self.tracer.take().steps if self.tracer else []})


def _kind_of(error: BaseException | None) -> str:
    if isinstance(error, MemoryError):
        return "memory"
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error and error.__traceback__)]
    importing = any(code.co_name == "<module>" and code.co_filename.startswith(ROOT) for code in codes)
    return "unimportable" if importing or isinstance(error, ImportError) else "failed"
