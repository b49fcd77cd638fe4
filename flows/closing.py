"""The last rows of a run."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ..engine.errors import ExitStatus, InfrastructureError
from ..engine.fleet.membership import membership
from ..engine.report.outcome import Report
from ..storage.database import DATABASE_FILE, fold_if_free
from ..storage.recorder import Recorder


def record_end(recorder: Recorder, report: Report, tree_digest: str, **more: Any) -> None:
    recorder.run(
        status="finished",
        exit_status=report.exit_status(),
        tree_digest=tree_digest,
        sandbox=report.sandbox,
        model_calls=report.usage.calls,
        sandbox_runs=report.sandbox_runs,
        tokens=report.usage.tokens,
        cost_usd=report.cost_usd,
        agent_status=report.agent and report.agent.status,
        patch=report.agent and report.agent.patch,
        **more,
    )


def record_failure(recorder: Recorder, error: BaseException, **more: Any) -> None:
    exit_status = getattr(error, "exit_status", ExitStatus.INFRASTRUCTURE)
    said = (str(error) or type(error).__name__) if isinstance(error, Exception) else "the run was stopped"
    with suppress(InfrastructureError):  # a full disk must not hide the cause
        recorder.run(status="failed", exit_status=exit_status, error=said, **more)


def tidy_up(home: Path) -> None:
    """A worker whose host has no database leaves its rows to the host that has."""
    if not membership() or (home / DATABASE_FILE).exists():
        fold_if_free(home)
