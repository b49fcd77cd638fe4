"""specloop's end of the launcher."""

import marshal
import os
import select
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..core.sandbox import SandboxError
from .workspace import Output

_START = "import sys; sys.path.append(sys.argv[1]); from launcher.main import main; main()"
_GRACE_SECONDS = 30


class Launch:
    """One launcher process. `launcher.main` describes what passes between the two."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-X", "utf8", "-c", _START, str(Path(__file__).parent)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd="/",
            env={name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._control, self._output, self._reports = (
            self._process.stdin,
            self._process.stdout,
            self._process.stderr,
        )

    def set_up(self, plan: dict[str, Any]) -> str:
        """Returns a path to the job's empty scratch folder."""
        self._send(marshal.dumps(plan))
        report = os.fsdecode(self._reports.readline())
        if not report.startswith("ready "):
            raise _failure(report + os.fsdecode(self._reports.read()))
        return report.removeprefix("ready ").removesuffix("\n")

    def run(self, output: Output, seconds: float) -> int | None:
        """The exit code, or None after a time-out. Either way, none of the job's processes is left."""
        self._send(b"!")
        deadline = time.monotonic() + seconds + _GRACE_SECONDS
        poller = select.poll()
        poller.register(self._output, select.POLLIN)
        poller.register(self._reports, select.POLLIN)
        reports = b""
        while True:
            ready = dict(poller.poll(1000))
            if self._output.fileno() in ready:
                if chunk := self._output.read(65536):
                    output.add(chunk)
                else:
                    poller.unregister(self._output)
            elif self._reports.fileno() in ready:
                if not (chunk := self._reports.read(4096)):
                    break
                reports += chunk
            if time.monotonic() > deadline:
                raise SandboxError("the sandbox did not stop at its time limit")
        match os.fsdecode(reports).split():
            case ["exit", code]:
                return int(code)
            case ["timeout"]:
                return None
        raise _failure(os.fsdecode(reports))

    def stop(self) -> None:
        self._control.close()
        try:
            self._process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def release(self) -> None:
        self.stop()
        self._output.close()
        self._reports.close()

    def _send(self, message: bytes) -> None:
        with suppress(BrokenPipeError, ValueError):  # its report says why it has gone
            while message:
                message = message[self._control.write(message) :]


class Launches:
    """The launchers that are running, so that they can all be stopped."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[Launch] = set()
        self._closed = False

    @contextmanager
    def start(self) -> Iterator[Launch]:
        with self._lock:
            if self._closed:
                raise SandboxError("the sandbox is closed")
            launch = Launch()
            self._running.add(launch)
        try:
            yield launch
        except OSError as error:
            raise SandboxError(f"the sandbox failed: {error}") from error
        finally:
            launch.release()
            with self._lock:
                self._running.remove(launch)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running = list(self._running)
        for launch in running:
            launch.stop()


def _failure(reports: str) -> SandboxError:
    errors = [line.removeprefix("error ") for line in reports.splitlines() if line.startswith("error ")]
    return SandboxError(errors[0] if errors else f"the sandbox ended without a result. {reports}".strip())
