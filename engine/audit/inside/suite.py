"""pytest in three steps, between which a process may fork: configure, collect, run."""

from __future__ import annotations

import sys
import tempfile
import traceback
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import pytest
from _pytest.main import wrap_session

from ...languages.python.inside.calls import ROOT
from ...languages.python.inside.observer import Observer
from .forks import Board, Run, finish_with
from .plain import is_unmarked, run_plainly

# A test may take this many times what it took when traced on the unmutated code, plus the margin.
TIMES_SLOWER = 10
CPU_MARGIN = 1.0
WALL_MARGIN = 10.0
UNMEASURED = (300.0, 120.0)  # seconds of work and of waiting, for the first run of each test

Work = Callable[[], Run]


class _InOneProcess:
    """No xdist, coverage or reruns, whatever the project's addopts say."""

    pytest_cmdline_main = Observer.pytest_cmdline_main


class Suite:
    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self._times = {test["id"]: (test["cpu"], test["wall"]) for test in plan.get("surveyed", [])}
        self._longest = max(self._times.values(), default=None)
        surveyed = plan.get("surveyed", []) if plan["method"] != "fresh" else []
        self._flaky = set(plan.get("flaky", []))
        self._plain = {test["id"] for test in surveyed if test["plain"]} - self._flaky
        self._error: BaseException | None = None
        self.session: pytest.Session | None = None
        self.items: dict[str, pytest.Item] = {}
        self.must_fail = False
        self.around_body: Callable[[], AbstractContextManager[None]] = nullcontext

    def configured(self, work: Work) -> Run:
        """Does the work once pytest has read its settings, plugins and first conftest.py."""
        if self.session:
            return work()
        self._once_configured = work
        paths = sorted({test.partition("::")[0] for test in self._plan["tests"]})
        arguments = [
            *(f"./{path}" for path in paths),
            *("--rootdir=.", "--tb=no", "-qq", "-p", "no:randomly"),
            f"--basetemp={tempfile.gettempdir()}/pytest",
            f"--override-ini=cache_dir={tempfile.gettempdir()}/cache",
            *(["--override-ini=addopts="] if self._plan["without_addopts"] else []),
            *([] if self._plan["method"] == "fresh" else ["--capture=no", "--assert=plain"]),
            "-Wignore::pytest.PytestAssertRewriteWarning",
        ]
        try:
            pytest.main(arguments, [self, _InOneProcess()])
        except (Exception, SystemExit) as error:
            self._error = error
        if self._error:
            return {"outcome": "unimportable", "why": _summary(self._error)}
        return {"outcome": "uncollected"}

    def collected(self, work: Work) -> Run:
        def collect() -> Run:
            assert self.session
            hook = self.session.config.hook
            try:
                hook.pytest_collection(session=self.session)
            except BaseException as error:
                return {"outcome": "unimportable", "why": _summary(error)}
            hook.pytest_runtestloop(session=self.session)
            return {"outcome": "uncollected"}

        self._once_collected = work
        self.allow_collection()
        sys.dont_write_bytecode = False
        return self.configured(collect)

    def allow_collection(self) -> None:
        Board.mine.begin(None, *_limits(self._plan.get("collection")))

    def run(self, tests: list[str] | None = None) -> Run:
        """All of the tests, unless some are named. At the first failure the process ends."""
        assert self.session
        items = self.session.items if tests is None else [self.items[test] for test in tests]
        for number, item in enumerate(items, 1):
            Board.mine.begin(item.nodeid, *_limits(self._times.get(item.nodeid, self._longest)))
            following = items[number] if number < len(items) else None
            plain = not self.must_fail and item.nodeid in self._plain and is_unmarked(item)
            try:
                if plain:
                    run_plainly(item, following, self.around_body)
                else:
                    self._run_in_full(item, following)
            except BaseException as error:
                stops = not plain or isinstance(error, (KeyboardInterrupt, pytest.exit.Exception))
                outcome = "crashed" if stops else _kind_of(error)
                return {"outcome": outcome, "test": item.nodeid, "why": _summary(error)}
        return {"outcome": "passed" if items else "uncollected"}

    def _run_in_full(self, item: pytest.Item, following: pytest.Item | None) -> None:
        self._error = None
        # Rendering a traceback costs more than most tests do.
        vars(item).update(repr_failure=_no_traceback, _repr_failure_py=_no_traceback)
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)

    def pytest_cmdline_main(self, config: pytest.Config) -> int:
        def take_over(config: pytest.Config, session: pytest.Session) -> None:
            self.session = session
            config.addinivalue_line("markers", "requirement(*ids): the requirements that a test checks")
            if not self._plan["tests"]:
                config.args += _not_among(config.args, self._plan["also_collect"])
            finish_with(self._once_configured)

        return wrap_session(config, take_over)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, Any, None]:
        early_config.known_args_namespace.cov_source = []
        outcome = yield
        self._error = outcome.excinfo and outcome.excinfo[1].__cause__

    def pytest_exception_interact(self, node: pytest.Collector, call: pytest.CallInfo[Any]) -> None:
        if call.when == "collect" and call.excinfo:
            error = call.excinfo.value.__cause__ or call.excinfo.value
            Board.mine.finish({"outcome": "unimportable", "why": f"{node.nodeid}: {_summary(error)}"})

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if wanted := set(self._plan["tests"]):
            items[:] = [item for item in items if {item.nodeid, item.nodeid.partition("[")[0]} & wanted]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if session.testsfailed:
            Board.mine.finish({"outcome": "unimportable", "why": "pytest cannot collect the tests"})
        Board.mine.begin(None, 0, 0)
        sys.dont_write_bytecode = True
        self.items = {item.nodeid: item for item in session.items}
        finish_with(self._once_collected)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        if self.must_fail:
            vars(item)["runtest"] = lambda: pytest.fail("a forced failure")
        with self.around_body():
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[Any]) -> Generator[None, Any, None]:
        yield
        self._error = call.excinfo and call.excinfo.value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and (self.must_fail or report.nodeid not in self._flaky):
            why = _summary(self._error) if self._error else str(report.longrepr)[:200]
            Board.mine.finish({"outcome": _kind_of(self._error), "test": report.nodeid, "why": why})


def _limits(measured: tuple[float, float] | None) -> tuple[float, float]:
    if not measured:
        return UNMEASURED
    cpu, wall = measured
    return CPU_MARGIN + TIMES_SLOWER * cpu, WALL_MARGIN + TIMES_SLOWER * wall


def _no_traceback(*arguments: object, **options: object) -> str:
    return "failed"


def _not_among(arguments: list[str], folders: list[str]) -> list[str]:
    covered = [Path(each).resolve() for each in arguments]
    return [each for each in folders if not any(map(Path(each).resolve().is_relative_to, covered))]


def _kind_of(error: BaseException | None) -> str:
    if isinstance(error, MemoryError):
        return "memory"
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error and error.__traceback__)]
    importing = any(code.co_name == "<module>" and code.co_filename.startswith(ROOT) for code in codes)
    return "unimportable" if importing or isinstance(error, ImportError) else "failed"


def _summary(error: BaseException) -> str:
    try:
        message = str(error).strip().partition("\n")[0][:200]
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}".rstrip(": ").encode(errors="replace").decode()
