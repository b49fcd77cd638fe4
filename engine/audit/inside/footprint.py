"""Which of the project's functions a process enters, and which of its files the process opens."""

from __future__ import annotations

import mmap
import os
import threading

# Bound now, since tests may replace them in their modules.
from os import fsdecode, getcwd
from sys import _getframe, addaudithook, gettrace, settrace
from types import CodeType, FrameType
from typing import Any

from ...languages.python.inside.calls import ROOT
from .tracing import notice_processes

Step = tuple[str, int]
"""A file, and the first line of a function in it or one of these numbers."""
IMPORTED, OPENED, ESCAPED = 0, -1, -2  # the last: code ran out of sight


class Footprint:
    """Kept in shared memory, so that the parent can read it however the child ends."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, 1 << 26)
        self._seen: set[Step] = set()
        self._foreign: set[object] = set()
        self._trace = self._enter
        self._outermost_next = False

    def follow_all(self) -> None:
        self._listen()
        threading.settrace(self._trace)
        settrace(self._trace)

    def follow_imports(self) -> None:
        """Only while a module of the project is being imported. Tracing pytest would slow collection."""

        def notice(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "exec" and not gettrace() and _may_be_own(getattr(arguments[0], "co_filename", "<")):
                self._outermost_next = True
                settrace(self._trace)

        self._listen()
        addaudithook(notice)

    def notice_files(self) -> None:
        """Those opened under any tracer, but not by an import."""

        def notice(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "open" and gettrace() and not isinstance(arguments[0], int):
                if not _getframe(1).f_code.co_filename.startswith("<frozen importlib"):
                    self._note(fsdecode(arguments[0]), OPENED)

        addaudithook(notice)

    def note_code(self, code: CodeType) -> None:
        self._note(code.co_filename, IMPORTED if code.co_name == "<module>" else code.co_firstlineno)

    def take(self) -> list[Step]:
        """All since the last call, with paths from the project's root."""
        end = self._memory.find(b"\0\0", 0)
        fields = self._memory[:end].decode(errors="surrogatepass").split("\0")
        self._memory[:end] = bytes(end)
        self._memory.seek(0)
        self._seen.clear()
        real = {path: os.path.realpath(path) for path in set(fields[::2])}
        steps = {(real[path], int(line)) for path, line in zip(fields[::2], fields[1::2])}  # noqa: B905
        return sorted((path[len(ROOT) :], line) for path, line in steps if path.startswith(ROOT))

    def _listen(self) -> None:
        def escape() -> None:
            if gettrace() is self._trace:
                self._note(f"{ROOT}?", ESCAPED)

        def notice(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "sys.settrace" and _getframe(1).f_globals is not globals():
                escape()

        self.notice_files()
        notice_processes(escape)
        addaudithook(notice)

    def _enter(self, frame: FrameType, event: str, argument: object) -> Any:
        if (file := frame.f_globals.get("__file__")) in self._foreign:
            return None
        if file and not _may_be_own(str(file)):
            self._foreign.add(file)
        self.note_code(frame.f_code)
        if self._outermost_next:
            self._outermost_next = frame.f_trace_lines = False
            return _stop_on_return
        return None

    def _note(self, path: str, line: int) -> None:
        if (path, line) not in self._seen and _may_be_own(path) and "\0" not in path:
            try:
                whole = path if path.startswith("/") else f"{getcwd()}/{path}"  # noqa: PTH109
            except OSError:  # the current folder is gone, and so is the file
                return
            self._seen.add((whole, line))
            self._memory.write(f"{whole}\0{line}\0".encode(errors="surrogatepass"))


def _may_be_own(path: str) -> bool:
    return path.startswith(ROOT) or not path.startswith(("/", "<"))


def _stop_on_return(frame: FrameType, event: str, argument: object) -> Any:
    if event == "return":
        settrace(None)
    return _stop_on_return
