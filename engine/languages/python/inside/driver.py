"""Runs a batch of trials. pytest is imported once; each trial is a fork that imports the project afresh."""

from __future__ import annotations

import gc
import json
import os
import signal
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import pytest

from .calls import ROOT
from .describe import tidy
from .observer import Observer, emit
from .workspace import Workspace, lay_over

EXCHANGE = Path(os.environ.get("SPECLOOP_EXCHANGE", ""))
GRACE_SECONDS = 10  # beyond a test's own alarm, which code stuck in C or with a bare `except` never obeys
MAX_RESTARTS = 5
SHRINKING_SECONDS = 5
_IMPORTED_LATE = ("_pytest._argcomplete", "faulthandler", "getpass", "pdb", "readline", "unittest")

Trial = dict[str, Any]


def main() -> None:
    trials: list[Trial] = json.loads((EXCHANGE / "trials.json").read_bytes())
    if len(sys.argv) > 1:
        _run_pytest(trials[int(sys.argv[1])], int(sys.argv[1]))
    _warm_up(any("hypothesis" in (text or "") for trial in trials for text in trial["files"].values()))
    gc.freeze()  # so that no fork spends its time collecting, and copying, what it inherited
    workspace = Workspace(Path(ROOT), Path(tempfile.mkdtemp()) / "backup") if len(trials) > 1 else None
    for number, trial in enumerate(trials):
        if workspace and number:
            workspace.restore()
        lay_over(Path(ROOT), trial["files"])
        _see_through(trial, number)


def _warm_up(uses_hypothesis: bool) -> None:
    """Does once what each fork would do again. None of it reads the project."""
    for plugin in getattr(sys.modules["_pytest.config"], "default_plugins", ()):
        __import__(f"_pytest.{plugin}")
    for module in _IMPORTED_LATE:
        with suppress(ImportError):
            __import__(module)
    if uses_hypothesis:
        import hypothesis.strategies  # noqa: F401

        # Hypothesis would search each module so far for constants, in every fork. None is the project's.
        with suppress(KeyError, AttributeError):
            seen = sys.modules["hypothesis.internal.conjecture.providers"]._seen_modules
            seen.update(map(id, list(sys.modules.values())))


def _events_file(number: int) -> Path:
    return EXCHANGE / f"{number}.jsonl"


def _events(number: int, kind: str) -> list[dict[str, Any]]:
    lines = _events_file(number).read_text(errors="replace").splitlines()
    return [
        json.loads(line) for line in lines if line.startswith(f'{{"event": "{kind}"') and line.endswith("}")
    ]


def _finished(number: int) -> set[str]:
    return {event["node_id"] for event in _events(number, "case")}


def _see_through(trial: Trial, number: int) -> None:
    """A test that hangs or kills the process costs its own result, not those of the tests after it."""
    _events_file(number).touch()
    report = partial(emit, _events_file(number))
    for _ in range(MAX_RESTARTS):
        hung = _wait(_fork(trial, number), number, trial["test_seconds"] + GRACE_SECONDS)
        for node_id in {event["node_id"] for event in _events(number, "started")} - _finished(number):
            outcome, why = ("timeout", "") if hung else ("error", "the process ended during the test")
            report("case", node_id=node_id, outcome=outcome, why=why)
        collected = _events(number, "collected")
        if not collected:
            log = (EXCHANGE / f"{number}.log").read_text(errors="replace").strip()[-600:]
            report("stalled" if hung else "uncollected", why=tidy(log))
        if not collected or set(collected[-1]["cases"]) <= _finished(number):
            break
    report("finished")


def _fork(trial: Trial, number: int) -> int:
    child = os.fork()
    if child:
        return child
    try:
        os.setpgid(0, 0)
        log = os.open(EXCHANGE / f"{number}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.environ["TMPDIR"] = tempfile.tempdir = tempfile.mkdtemp()
        os.environ["HOME"] = tempfile.mkdtemp()
        if any(
            (getattr(each, "__file__", None) or "").startswith(ROOT) for each in list(sys.modules.values())
        ):
            # pytest itself imports this project, so the fork holds the code from before the variant.
            os.execv(sys.executable, [sys.executable, str(EXCHANGE / "run.py"), str(number)])
        _run_pytest(trial, number)
    finally:
        os._exit(1)


def _wait(child: int, number: int, patience: float) -> bool:
    """Whether it had to be killed."""
    hung = False
    _events_file(number).touch()
    while not hung and not os.waitpid(child, os.WNOHANG)[0]:
        time.sleep(0.005)
        hung = time.time() - _events_file(number).stat().st_mtime > patience
    with suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    if hung:
        os.waitpid(child, 0)
    return hung


def _run_pytest(trial: Trial, number: int) -> NoReturn:
    paths = sorted({test.partition("::")[0] for test in trial["tests"]})
    if "hypothesis" in sys.modules or any(b"hypothesis" in Path(path).read_bytes() for path in paths):
        seconds = min(SHRINKING_SECONDS, trial["test_seconds"] // 4)
        _steady_hypothesis(shrinking_seconds=seconds if trial["detailed"] else 0)
    arguments = [
        *(f"./{path}" for path in paths),
        *("--rootdir=.", "--continue-on-collection-errors", "--tb=no", "-q", "-p", "no:randomly"),
        f"--basetemp={tempfile.gettempdir()}/pytest",
        f"--override-ini=cache_dir={tempfile.gettempdir()}/cache",
        "-Wignore::pytest.PytestAssertRewriteWarning",
    ]
    observer = Observer({**trial, "root": ROOT}, _events_file(number), _finished(number))
    pytest.main([*arguments], [observer])  # a copy, since pytest adds the addopts to the list
    if not observer.started and not _events(number, "unloadable"):
        # The project's addopts may name a plugin that it does not declare.
        observer.dropped_options = observer.addopts
        pytest.main([*arguments, "--override-ini=addopts="], [observer])
    sys.stdout.flush()
    os._exit(0)


def _steady_hypothesis(*, shrinking_seconds: int) -> None:
    from hypothesis import HealthCheck, Phase, settings

    # Hypothesis's own limit outlasts the test's, which would turn a failure into a time-out.
    engine: Any = sys.modules.get("hypothesis.internal.conjecture.engine")
    if engine:
        engine.MAX_SHRINKING_SECONDS = shrinking_seconds
    settings.register_profile(
        "specloop",
        derandomize=True,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.explicit, Phase.generate, *([Phase.shrink] if shrinking_seconds else [])],
    )
    settings.load_profile("specloop")
