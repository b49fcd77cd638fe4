"""Which lines of the targets run, and whether any could have run out of sight."""

from __future__ import annotations

import _posixsubprocess
import hashlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from ...languages.python.inside.calls import ROOT

Line = tuple[str, int]
Follow = Callable[[FrameType, str, object], Any]

_STARTS_PROCESS = {"os.fork", "os.forkpty", "os.posix_spawn", "os.system", "os.exec", "subprocess.Popen"}
# The standard library runs these to learn about the system.
_RUNS_NO_PYTHON = {"uname", "file", "ldconfig", "gcc", "cc", "ld", "objdump", "ip", "ifconfig"}


def notice_processes(on_start: Callable[[], None]) -> None:
    """Calls back whenever a process is started that may run Python."""

    def started(program: Any) -> None:
        if Path(os.fsdecode(program)).name not in _RUNS_NO_PYTHON:
            on_start()

    def notice(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS_PROCESS:
            started(arguments[0] if event in ("subprocess.Popen", "os.posix_spawn") else "")

    def fork_exec(*arguments: Any, real: Any = _posixsubprocess.fork_exec) -> int:
        started(arguments[0][0] if arguments[0] else "")
        return real(*arguments)

    sys.addaudithook(notice)
    _posixsubprocess.fork_exec = fork_exec  # multiprocessing calls it with no audit event


class Tracer:
    def __init__(self, targets: list[str], on_code: Callable[[CodeType], None] = lambda code: None) -> None:
        self._on_code = on_code
        self._targets = {os.path.realpath(ROOT + path): path for path in targets}
        self._followers: dict[str, Follow | None] = {}
        self._trace = self._enter
        self._lines: set[Line] = set()
        self._codes: dict[int, CodeType] = {}
        self._unseen = False
        self.path_taken = ""

    def escape(self) -> None:
        self._unseen = True

    def start(self) -> None:
        threading.settrace(self._trace)
        sys.settrace(self._trace)

    def take(self) -> tuple[set[Line], set[str], bool]:
        """Since the last call: the lines run, the names that project code used, and whether any escaped."""
        names = {name for code in list(self._codes.values()) for name in code.co_names}
        taken = (set(self._lines), names, self._unseen or sys.gettrace() is not self._trace)
        for code in list(self._codes.values()):
            self._on_code(code)
        self._lines.clear()
        self._codes.clear()
        self._unseen, self.path_taken = False, ""
        self.start()
        return taken

    @contextmanager
    def around_body(self) -> Iterator[None]:
        """Fixtures are left out of a test's path, since a wider one is set up only by its first user."""
        in_fixtures = set(self._lines)
        self._lines.clear()
        yield
        self.path_taken = hashlib.sha256(repr(sorted(self._lines)).encode()).hexdigest()[:12]
        self._lines.update(in_fixtures)

    def _enter(self, frame: FrameType, event: str, argument: object) -> Follow | None:
        filename = frame.f_code.co_filename
        try:
            follower = self._followers[filename]
        except KeyError:
            follower = self._followers[filename] = self._follower(filename)
        if follower:
            self._codes[id(frame.f_code)] = frame.f_code
        return follower

    def _follower(self, filename: str) -> Follow | None:
        real = os.path.realpath(os.path.join(ROOT, filename))  # noqa: PTH118
        if real not in self._targets:
            return _follow_no_line if real.startswith(ROOT) and not filename.startswith("<") else None
        path, add = self._targets[real], self._lines.add

        def follow(frame: FrameType, event: str, argument: object) -> Follow:
            add((path, frame.f_lineno or 0))
            return follow

        return follow


def _follow_no_line(frame: FrameType, event: str, argument: object) -> None:
    frame.f_trace_lines = False
