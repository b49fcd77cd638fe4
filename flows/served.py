"""How other commands find the server of `specloop serve`: by a note in the home, and never by a guess."""

import base64
import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..engine.errors import InputError
from ..engine.fleet.ending import ending_of, run_name, short_name
from ..engine.report.outcome import Report

_ADDRESS = "server/address"
_PATIENCE_SECONDS = 2


def served_url(home: Path) -> str | None:
    """The note counts only while its writer holds the lock on it, which no crash leaves behind."""
    with suppress(OSError), (home / _ADDRESS).open(encoding="utf-8") as note:
        try:
            fcntl.flock(note, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return note.read() or None
    return None


def password_file(home: Path) -> Path:
    """Holds the `user:password` of the server, for the user's eyes alone."""
    return home / "server" / "password"


@contextmanager
def sole_server(home: Path) -> Iterator[Callable[[str], None]]:
    """Yields the function that makes its address known."""
    path = home / _ADDRESS
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        lock = FileLock(path.with_name("serve.lock"), timeout=0).acquire()
    except Timeout:
        where = f" at {url.removesuffix('/api')}" if (url := served_url(home)) else ""
        raise InputError(f"specloop serve is already running{where} for {home}.") from None
    with lock, path.open("w", encoding="utf-8") as note:

        def announce(url: str) -> None:
            note.write(url)
            note.flush()
            fcntl.flock(note, fcntl.LOCK_EX)

        yield announce


def local_tags(command: str, project: str) -> list[str]:
    return ["specloop", "local", command, f"repo:{short_name(project)}"]


def show_unchanged(url: str, report: Report, commit: str | None) -> None:
    """Puts a run that never loaded Prefect on its list of runs, if the server answers at once."""
    ending = ending_of(report)
    state = {
        "type": "FAILED" if ending.failed else "COMPLETED",
        "name": ending.name,
        "message": ending.message,
    }
    run = {
        "name": run_name(short_name(report.project), commit),
        "tags": [*local_tags("verify", report.project), "unchanged"],
        "parameters": {"project": report.project, "commit": commit, "models": report.models},
        "state": state,
    }
    with suppress(OSError):
        _post(f"{url}/flow_runs/", run | {"flow_id": _post(f"{url}/flows/", {"name": "verify"})["id"]})


def _post(url: str, body: object) -> Any:
    from urllib.request import ProxyHandler, Request, build_opener

    request = Request(url, json.dumps(body).encode(), {"content-type": "application/json"})
    if password := os.environ.get("PREFECT_API_AUTH_STRING"):
        request.add_header("authorization", f"Basic {base64.b64encode(password.encode()).decode()}")
    with build_opener(ProxyHandler({})).open(request, timeout=_PATIENCE_SECONDS) as reply:
        return json.load(reply)
