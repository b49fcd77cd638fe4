"""The clean pass: the tests on the code as it is, timed and traced, in a process that is then thrown away."""

from __future__ import annotations

import json
import os
import stat
import sys
import threading
from collections import defaultdict
from collections.abc import Generator
from contextlib import suppress
from os import times
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from typing import Any

import pytest

from ...languages.python.inside.calls import ROOT
from .copy import Copy
from .footprint import Footprint
from .forks import EXCHANGE, Run
from .plain import allows_plain_tests, is_plain
from .shared_state import SharedState
from .suite import Suite
from .tracing import Tracer, notice_processes


class Surveyor:
    def __init__(self, plan: dict[str, Any], copy: Copy | None) -> None:
        """With no `copy` it only times the tests."""
        self._plan = plan
        self._copy = copy
        self._suite = Suite(plan)
        self._footprint = Footprint()
        self._tracer = Tracer(plan["targets"], self._footprint.note_code)
        self._state: SharedState | None = None
        self._reach: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        self._found: dict[str, Any] = {"tests": []}
        self._passed = 0
        self._began, self._files_before = times().elapsed, _open_files()

    def run(self) -> Run:
        if self._copy:
            notice_processes(self._tracer.escape)
            self._footprint.notice_files()
            self._tracer.start()
        self._suite.allow_collection()
        return self._suite.configured(self._collect)

    def _collect(self) -> Run:
        if self._copy:
            self._early = self._tracer.take()
            self._found["imported_early"] = bool(self._early[0] or self._early[2])
        return self._suite.collected(self._run_tests)

    def _run_tests(self) -> Run:
        assert self._suite.session
        plugins = self._suite.session.config.pluginmanager
        self._found |= {"collection_cpu": _cpu(), "collection_wall": times().elapsed - self._began}
        if self._copy:
            lines, _, unseen = self._tracer.take()
            at_import = defaultdict(list)
            for path, line in lines | self._early[0]:
                at_import[path].append(line)
            self._found |= {"at_import": at_import, "unseen_at_import": unseen or self._early[2]}
            self._found["import_steps"] = self._footprint.take()
            self._found["hazard"] = self._hazard(self._copy)
            self._state = SharedState()
            self._suite.around_body = self._tracer.around_body
        self._allows_plain = allows_plain_tests(self._suite.session.config)
        plugins.register(self)
        run = self._suite.run()
        self._found["test_steps"] = self._footprint.take()
        reach = {path: {line: f"{bits:x}" for line, bits in of.items()} for path, of in self._reach.items()}
        (EXCHANGE / "survey.json").write_text(json.dumps(self._found | {"reach": reach}))
        return run | {"tests_passed": self._passed, "impostors": self._impostors()}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._plain = False
        changed = set(self._state.changed_names()) if self._state else set()
        cpu, wall = _cpu(), times().elapsed
        yield
        test: dict[str, Any] = {"id": item.nodeid, "cpu": _cpu() - cpu, "wall": times().elapsed - wall}
        if self._state:
            test["path_taken"] = self._tracer.path_taken
            lines, names, test["unseen"] = self._tracer.take()
            test |= {"plain": self._plain, "lines_run": len(lines), "inherits": not changed.isdisjoint(names)}
            bit = 1 << len(self._found["tests"])
            for path, line in lines:
                self._reach[path][line] |= bit
        self._found["tests"].append(test)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.when == "call" and report.passed:
            self._passed += 1
            self._plain = self._allows_plain and is_plain(item)

    def _hazard(self, copy: Copy) -> str | None:
        """What forks of this process would lose, or share."""
        if threading.active_count() > 1:
            return "starts a thread"
        if _open_files() - self._files_before:
            return "leaves a file or a socket open"
        return "writes files" if copy.was_written_to() else None

    def _impostors(self) -> list[str]:
        loaded = {name: getattr(sys.modules.get(name), "__file__", None) for name in self._plan["modules"]}
        return [
            f"`import {name}` gives {file}, not the project's {path}"
            for name, path in self._plan["modules"].items()
            if (file := loaded[name]) and not Path(file).resolve().is_relative_to(ROOT)
        ]


def _cpu() -> float:
    usage = getrusage(RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def _open_files() -> set[tuple[int, int]]:
    found = set()
    for descriptor in range(256):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if not stat.S_ISCHR(status.st_mode):
                found.add((status.st_dev, status.st_ino))
    return found
