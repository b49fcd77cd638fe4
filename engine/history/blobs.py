"""The contents of git's blobs, from processes that stay open."""

import subprocess
import tempfile
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import IO

WORTH_STREAMING = 50  # blobs: fewer cost less in round trips than another process does
_BUFFER_BYTES = 1 << 16


class Blobs:
    def __init__(self, git: list[str], folder: Path, environment: dict[str, str]) -> None:
        self._git, self._folder, self._environment = git, folder, environment
        self._on_demand: subprocess.Popen[bytes] | None = None
        self._stream: subprocess.Popen[bytes] | None = None
        self._expected: deque[str] = deque()
        self._to_come: set[str] = set()

    def expect(self, names: Iterable[str]) -> None:
        """Says which will be read, and in what order, so that git can work ahead."""
        self._end_stream()
        expected = deque(dict.fromkeys(names))
        if len(expected) >= WORTH_STREAMING:
            self._expected, self._to_come = expected, set(expected)

    def read(self, name: str) -> bytes | None:
        if name in self._to_come and (data := self._from_stream(name)) is not None:
            return data
        process = self._on_demand = self._on_demand or self._start(subprocess.PIPE)
        assert process.stdin
        process.stdin.write(f"{name}\n".encode())
        process.stdin.flush()
        if (data := _next_blob(process)) is None:
            self._end_on_demand()  # Some versions of git die at an object that they may not fetch.
        return data

    def close(self) -> None:
        self._end_stream()
        self._end_on_demand()

    def _from_stream(self, wanted: str) -> bytes | None:
        if not self._stream:
            with tempfile.TemporaryFile() as names:
                names.write("\n".join([*self._expected, ""]).encode())
                names.seek(0)
                self._stream = self._start(names, "--buffer")
        while True:
            name, data = self._expected.popleft(), _next_blob(self._stream)
            self._to_come.remove(name)
            if name == wanted:
                return data

    def _start(self, names: int | IO[bytes], *options: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*self._git, "cat-file", "--batch", *options],
            bufsize=_BUFFER_BYTES,
            cwd=self._folder,
            env=self._environment,
            stdin=names,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def _end_stream(self) -> None:
        if self._stream:
            self._stream.kill()
            self._stream.communicate()
        self._stream, self._to_come = None, set()

    def _end_on_demand(self) -> None:
        if self._on_demand:
            self._on_demand.communicate()
        self._on_demand = None


def _next_blob(process: subprocess.Popen[bytes]) -> bytes | None:
    assert process.stdout
    header = process.stdout.readline().split()
    if len(header) < 3:
        return None
    data = process.stdout.read(int(header[2]) + 1)
    return data[:-1] if len(data) > int(header[2]) else None
