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
from pathlib import Path
from typing import Any

import pytest

from .calls import CallWatcher, watching
from .describe import describe, tidy
from .failures import Comparison, failure_of

_LOOPBACK = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0")


class TimedOut(KeyboardInterrupt):
    """Neither pytest nor Hypothesis takes an interrupt for a failure."""


class Observer:
    def __init__(self, trial: dict[str, Any], events: Path, done: set[str]) -> None:
        self._trial = trial
        self._events = events
        self._done = done
        self._case: dict[str, Any] = {}
        self._comparison: Comparison | None = None
        self._test_name = ""
        self._watcher = CallWatcher("")
        self._denied: str | None = None
        self.started = False

    def emit(self, event: str, **fields: object) -> None:
        # Opened for each event: tests may close descriptors that are not theirs.
        descriptor = os.open(self._events, os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, json.dumps({"event": event, **fields}).encode() + b"\n")
        os.close(descriptor)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, Any, None]:
        early_config.known_args_namespace.cov_source = []
        outcome = yield
        if error := outcome.excinfo and outcome.excinfo[1].__cause__:
            self.emit("unloadable", path="", failure=failure_of(error))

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
        sys.addaudithook(self._notice_network)

    def pytest_exception_interact(
        self, node: pytest.Item | pytest.Collector, call: pytest.CallInfo[Any]
    ) -> None:
        if call.when == "collect" and call.excinfo:
            error = call.excinfo.value
            self.emit("unloadable", path=node.nodeid, failure=failure_of(error.__cause__ or error))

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
        self._comparison = self._denied = None
        self._test_name = getattr(item, "originalname", "")
        self._watcher = CallWatcher(self._test_name)
        began = time.monotonic()
        signal.signal(signal.SIGALRM, _time_out)
        signal.alarm(self._trial["test_seconds"])
        outcome = yield
        signal.alarm(0)
        if outcome.excinfo:
            self._case.update(outcome="timeout" if outcome.excinfo[0] is TimedOut else "error")
        self._case["calls"] = [(call.text, call.result) for call in self._watcher.calls]
        observed = [describe(value) for name, value in item.user_properties if name == "observed"]
        self.emit("case", **self._case, seconds=time.monotonic() - began, observed=next(iter(observed), None))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        with (
            watching(getattr(item, "obj", None), self._watcher) if self._trial["detailed"] else nullcontext()
        ):
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[Any]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if self._case["outcome"] != "passed" or report.passed:
            return
        if report.skipped or not call.excinfo:
            self._case.update(outcome="skipped", why=_skip_reason(report))
            return
        failure = failure_of(call.excinfo.value, list(self._watcher.calls), self._comparison)
        if (
            self._trial["detailed"]
            and not failure["input"]
            and (arguments := _arguments(call.excinfo, self._test_name))
        ):
            failure["input"] = f"{failure['statement']}\nwhere {arguments}"
        failure["environment"] = failure["environment"] or self._denied
        self._case.update(outcome="failed" if call.when == "call" else "error", failure=failure)

    def pytest_sessionfinish(self) -> None:
        for name, path in self._trial["modules"].items():
            loaded = getattr(sys.modules.get(name), "__file__", None)
            if loaded and Path(loaded).resolve() != Path(self._trial["root"], path).resolve():
                self.emit("void", why=f"`import {name}` gives {tidy(loaded)}, not the project's {path}")

    def _notice_network(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Code may swallow a network error and return something wrong: that is still the sandbox's doing."""
        if event == "socket.connect" and isinstance(arguments[1], tuple):
            host = arguments[1][0]
        elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
            host = arguments[0]
        else:
            return
        if host not in _LOOPBACK:
            self._denied = f"the sandbox has no network to reach {describe(host)}"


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
