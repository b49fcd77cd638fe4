"""Work in a child process, which reports how it ended even if it loops, blocks or crashes."""

from __future__ import annotations

import json
import mmap
import os
import random
import signal
import struct
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress

# Bound now, since tests may replace them in their modules.
from marshal import dumps, loads
from os import _exit, getpid
from pathlib import Path
from signal import ITIMER_PROF, setitimer
from typing import Any, NoReturn

from .project import EXCHANGE

RESULTS = EXCHANGE / "results.jsonl"
TICK_SECONDS = 0.25
_BOARD_BYTES = 1 << 27  # a survey may be large, and pages that are not written cost nothing
_HEADER = struct.Struct("ddQQ")  # two limits, the number of posts so far, and the length of the last

Plan = dict[str, Any]
Run = dict[str, Any]
"""`outcome` is passed, failed, unconfigured, unimportable, uncollected, memory, crashed, looped, blocked or
broken."""
Work = Callable[[], Run]


class Board:
    """Memory shared with a child, on which it posts what it is doing."""

    mine: Board
    """The one on which this process posts."""

    def __init__(self, name: str) -> None:
        with (EXCHANGE / name).open("a+b") as file:
            file.truncate(_BOARD_BYTES)
            self._memory = mmap.mmap(file.fileno(), _BOARD_BYTES)
        self._owner = self._posts = 0

    def claim(self) -> None:
        Board.mine, self._owner = self, getpid()

    def begin(self, test: str | None, cpu: float, wall: float) -> None:
        """Allows this process `cpu` seconds of work and `wall` seconds of waiting. Zero is no limit.

        With no limit on work, `wall` counts all the time that passes.
        """
        self._stop_if_stray()
        self.post({"test": test}, cpu, wall)
        setitimer(ITIMER_PROF, cpu)

    def finish(self, run: Run) -> NoReturn:
        self._stop_if_stray()
        self.post(run)
        _exit(0)

    def post(self, run: Run, cpu: float = 0, wall: float = 0) -> None:
        self._posts += 1
        body = dumps(run)
        content = _HEADER.pack(cpu, wall, self._posts, len(body)) + body
        self._memory[: len(content)] = content

    def progress(self) -> tuple[float, float, int, int]:
        return _HEADER.unpack_from(self._memory)

    def read(self) -> Run:
        return loads(self._memory[_HEADER.size : _HEADER.size + self.progress()[3]])

    def _stop_if_stray(self) -> None:
        """The code under test may fork, and let its child run on into pytest."""
        if getpid() != self._owner:
            _exit(0)


def emit(file: Path, /, **fields: object) -> None:
    """Appends a line of JSON. The file is opened each time, since tests may close any descriptor."""
    descriptor = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
    os.write(descriptor, json.dumps(fields).encode() + b"\n")
    os.close(descriptor)


def emitted(file: Path) -> list[Run]:
    """Leaves out a line that a killed process did not finish."""
    found = []
    for line in file.read_bytes().splitlines() if file.exists() else ():
        with suppress(ValueError):
            found.append(json.loads(line))
    return found


def start_again(part: object) -> NoReturn:
    """Replaces this fork with a new interpreter, which gives `part` to the job's `run_alone`."""
    os.execv(sys.executable, [sys.executable, str(EXCHANGE / "run.py"), json.dumps(part)])


def finish_with(work: Work) -> NoReturn:
    try:
        run = work()
    except BaseException:
        run = {"outcome": "broken", "why": traceback.format_exc()[-1500:]}
    Board.mine.finish(run)


def watch(board: Board, work: Work) -> Run:
    """Does the work in a fork, and ends all the processes that it leaves."""
    board.post({})
    seeded = random.getstate()
    child = os.fork()
    if not child:
        os.setpgid(0, 0)
        board.claim()
        random.setstate(seeded)  # a fork reseeds it
        finish_with(work)
    status, blocked = _wait(child, board)
    run = board.read()
    if "outcome" in run:
        return run
    if blocked:
        return run | {"outcome": "blocked"}
    code = os.waitstatus_to_exitcode(status)
    return run | {"outcome": "looped" if code == -signal.SIGPROF else "crashed", "code": code}


def _wait(child: int, board: Board) -> tuple[int, bool]:
    seen, waited, blocked = board.progress(), 0.0, False

    def tick(*_: object) -> None:
        nonlocal seen, waited, blocked
        if board.progress() != seen:
            seen, waited = board.progress(), 0.0
        elif not seen[0] or not _wants_processor(child):
            waited += TICK_SECONDS
        if 0 < seen[1] < waited:
            blocked = True
            _end_group(child)

    handler = signal.signal(signal.SIGALRM, tick)
    setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    status = os.waitpid(child, 0)[1]
    setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, handler)
    _end_group(child)
    return status, blocked


def _end_group(leader: int) -> None:
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


def _wants_processor(process: int) -> bool:
    """Time spent queueing on a busy machine is not held against a test."""
    try:
        return Path(f"/proc/{process}/stat").read_bytes().rpartition(b") ")[2].startswith(b"R")
    except OSError:
        return False
