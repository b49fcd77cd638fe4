"""The Prefect server that a run talks to: the user's if one is set, else a temporary one."""

import logging
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ..engine.errors import InfrastructureError

START_SECONDS = 180
_TELEMETRY_SWITCH = "PREFECT_SERVER_ANALYTICS_ENABLED"

# It ends when its standard input closes, so that not even `kill -9` of specloop leaves it behind.
_TEMPORARY_SERVER = """
import os, socket, sys, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
import uvicorn
from prefect.server.api.server import create_app
config = uvicorn.Config(create_app(ephemeral=True, final=True), log_level="error", lifespan="on")
uvicorn.Server(config).run(sockets=[socket.socket(fileno=int(sys.argv[1]))])
"""


def quieten_prefect() -> None:
    """Call before Prefect is imported. Its logs still reach the server; specloop prints its own progress."""
    if os.environ.get(_TELEMETRY_SWITCH, "").lower() not in ("1", "true", "yes", "on"):
        os.environ[_TELEMETRY_SWITCH] = "false"
        os.environ.setdefault("DO_NOT_TRACK", "1")
    os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
    if "PREFECT_LOGGING_LEVEL" not in os.environ:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")


@contextmanager
def prefect_server(home: Path) -> Iterator[None]:
    from prefect.settings import (
        PREFECT_API_URL,
        PREFECT_LOGGING_TO_API_ENABLED,
        get_current_settings,
        temporary_settings,
    )

    if url := get_current_settings().api.url:
        _require_answer(url)
        yield
        return
    logging.getLogger("specloop.progress").info("Starting a temporary Prefect server")
    with (
        temporary_server(home / "prefect") as url,
        temporary_settings({PREFECT_API_URL: url, PREFECT_LOGGING_TO_API_ENABLED: False}),
    ):
        yield


@contextmanager
def temporary_server(folder: Path) -> Iterator[str]:
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "server.log"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    environment |= {"PREFECT_HOME": str(folder), "PREFECT_UI_ENABLED": "0", _TELEMETRY_SWITCH: "false"}
    # With no UI, nobody could read its events or set up an automation.
    environment |= {
        f"PREFECT_SERVER_SERVICES_{name}_ENABLED": "false" for name in ("EVENT_PERSISTER", "TRIGGERS")
    }
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("ab") as output:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        # Two servers must not migrate the one database at once.
        lock = FileLock(folder / "start.lock")
        lock.acquire()
        server = subprocess.Popen(
            [sys.executable, "-P", "-c", _TEMPORARY_SERVER, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            pass_fds=[listener.fileno()],
            env=environment,
            cwd=folder,
            start_new_session=True,
        )
    with server:
        try:
            _await_health(url, log)
        finally:
            lock.release()
        try:
            yield url
        finally:
            _flush()


def _await_health(url: str, log: Path) -> None:
    from urllib.request import ProxyHandler, build_opener

    try:
        # The socket is already listening, so this waits until the server answers or dies.
        build_opener(ProxyHandler({})).open(f"{url}/health", timeout=START_SECONDS).close()
    except OSError as error:
        raise InfrastructureError(
            f"The temporary Prefect server did not start ({error}). See {log}."
        ) from error


def _require_answer(url: str) -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        error = client.api_healthcheck()
    if error:
        address = url.partition("://")[2].rpartition("@")[2]
        raise InfrastructureError(
            f"The Prefect server at {address} does not answer ({error}). "
            "Start it, or unset PREFECT_API_URL to use a temporary one."
        )


def _flush() -> None:
    """Prefect sends logs and events from threads of its own, which would outlive the server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all()
    APILogWorker.drain_all()
