"""The pytest plugin that selects a trial's tests and reports each event as a line of JSON."""

from __future__ import annotations

import json
import os
import random
import signal
import sys
import time
from collections.abc import Generator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from .calls import CallWatcher, watching
from .describe import describe, tidy
from .failures import Comparison, failure_of
from .gaps import Gaps
from .plugins import missing_plugin
from .reach import Reach
from .statements import statements_of_test


class TimedOut(KeyboardInterrupt):
    """Neither pytest nor Hypothesis takes an interrupt for a failure."""


def emit(events: Path, event: str, **fields: object) -> None:
    # Opened for each event: tests may close descriptors that are not theirs.
    descriptor = os.open(events, os.O_WRONLY | os.O_APPEND)
    os.write(descriptor, json.dumps({"event": event, **fields}).encode() + b"\n")
    os.close(descriptor)


class Observer:
    def __init__(self, trial: dict[str, Any], events: Path, done: set[str]) -> None:
        self._trial = trial
        self.emit = partial(emit, events)
        self._done = done
        self._case: dict[str, Any] = {}
        self._comparison: Comparison | None = None
        self._test_name = ""
        self._watcher = CallWatcher("")
        self._gaps = Gaps(events.with_suffix(".lookups"))
        self._reach = Reach(trial["modules"] if trial["is_project"] else {})
        self.started = False
        self.addopts: list[str] = []
        self.dropped_options: list[str] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, Any, None]:
        early_config.known_args_namespace.cov_source = []
        self.addopts = early_config.getini("addopts")
        outcome = yield
        if error := outcome.excinfo and outcome.excinfo[1].__cause__:
            self.emit("unloadable", path="", failure=self._failure(error))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        # Whatever the project's addopts say: every test runs, once, in this process.
        vars(config.option).update(
            maxfail=0, numprocesses=0, dist="no", cov_source=[], reruns=0, usepdb=False
        )
        yield

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.started = True
        session.config.addinivalue_line("markers", "requirement(*ids): the requirements that a test checks")

    def pytest_exception_interact(
        self, node: pytest.Item | pytest.Collector, call: pytest.CallInfo[Any]
    ) -> None:
        if call.when == "collect" and call.excinfo:
            error = call.excinfo.value
            is_wrapper = type(error).__module__.startswith(("_pytest", "pytest"))
            self.emit(
                "unloadable",
                path=node.nodeid,
                failure=self._failure((is_wrapper and error.__cause__) or error),
            )

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self.emit("skipped_file", path=report.nodeid, why=_skip_reason(report))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if wanted := set(self._trial["tests"]):
            items[:] = [item for item in items if item.nodeid.partition("[")[0] in wanted]
        if self._trial["seed"] == 1:
            items.reverse()
        elif self._trial["seed"]:
            random.Random(self._trial["seed"]).shuffle(items)
        self.emit("collected", cases=[item.nodeid for item in items])
        items[:] = [item for item in items if item.nodeid not in self._done]

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        for item in items:
            self.emit("skipped_file", path=item.nodeid.partition("[")[0], why="pytest's settings deselect it")

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self._comparison = (op, describe(left), describe(right))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self.emit("started", node_id=item.nodeid)
        searched = getattr(getattr(item, "obj", None), "is_hypothesis_test", False)
        self._case = {"node_id": item.nodeid, "outcome": "passed", "searched": searched}
        self._comparison = None
        self._gaps.begin_test()
        self._reach.begin_test(item)
        self._test_name = getattr(item, "originalname", "")
        self._watcher = CallWatcher(self._test_name)
        began = time.monotonic()
        signal.signal(signal.SIGALRM, _time_out)
        signal.alarm(self._trial["test_seconds"])
        outcome = yield
        signal.alarm(0)
        if outcome.excinfo:
            self._case.update(outcome="timeout" if outcome.excinfo[0] is TimedOut else "error")
        if self._case["outcome"] in ("passed", "failed"):
            self._case["bypassed"] = self._reach.bypassed(
                item, self._case.get("failure", {}).get("exception", "")
            )
        self._case["calls"] = [(call.text, call.result) for call in self._watcher.calls]
        observed = [describe(value) for name, value in item.user_properties if name == "observed"]
        self.emit("case", **self._case, seconds=time.monotonic() - began, observed=next(iter(observed), None))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        begun = self._gaps.begin_fixture()
        with self._reach.fixture(fixturedef.argname):
            yield
        self._gaps.end_fixture(fixturedef.argname, begun)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        detailed = (
            watching(getattr(item, "obj", None), self._watcher) if self._trial["detailed"] else nullcontext()
        )
        with self._reach.call(item), detailed:
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[Any]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if "failure" in self._case or report.passed:
            return
        if report.skipped:
            self._case.update(outcome="skipped", why=_skip_reason(report))
            return
        if not call.excinfo or getattr(getattr(item, "obj", None), "__unittest_expecting_failure__", False):
            self._case.update(outcome="skipped", why="it passes, but is marked as a failure that must happen")
            return
        failure = self._failure(call.excinfo.value, item)
        if (
            self._trial["detailed"]
            and not failure["input"]
            and (arguments := _arguments(call.excinfo, self._test_name))
        ):
            failure["input"] = f"{failure['statement']}\nwhere {arguments}"
        self._case.update(outcome="failed" if call.when == "call" else "error", why="", failure=failure)

    def pytest_sessionfinish(self) -> None:
        for name, path in self._trial["modules"].items():
            loaded = getattr(sys.modules.get(name), "__file__", None)
            if loaded and Path(loaded).resolve() != Path(self._trial["root"], path).resolve():
                self.emit("void", why=f"`import {name}` gives {tidy(loaded)}, not the project's {path}")

    def _failure(self, error: BaseException, item: pytest.Item | None = None) -> dict[str, object]:
        failure = failure_of(error, list(self._watcher.calls), self._comparison if item else None)
        fixtures = getattr(item, "fixturenames", [])
        return failure | {
            "environment": failure["environment"] or missing_plugin(error, item, self.dropped_options),
            "gaps": self._gaps.behind(error, statements_of_test(item, fixtures) if item else set(), fixtures),
        }


def _arguments(raised: pytest.ExceptionInfo[BaseException], test_name: str) -> str:
    """The test's own, for where no call into the project was seen, as when a library does the work."""
    frames = [entry.frame for entry in raised.traceback if entry.name == test_name]
    given = frames[-1].getargs() if frames else []
    return ", ".join(f"{name}={describe(value)}" for name, value in given if name != "self")


def _time_out(signal_number: int, frame: object) -> None:
    raise TimedOut


def _skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    return (
        tidy(report.longrepr[2])
        if isinstance(report.longrepr, tuple)
        else "it is marked as an expected failure"
    )
