"""The name of the state in which a run ends."""

from typing import NamedTuple

from ..base.errors import ExitStatus, SpecloopError
from ..core.report import Report
from .findings import tally


class Ending(NamedTuple):
    name: str
    failed: bool
    message: str


def ending_of(outcome: Report | SpecloopError) -> Ending:
    if isinstance(outcome, SpecloopError):
        name = "BadInput" if outcome.exit_status == ExitStatus.BAD_INPUT else "InfrastructureFailed"
        return Ending(name, True, str(outcome))
    status, agent = outcome.exit_status(), outcome.agent
    totals = tally(outcome.verdicts) or "nothing checked"
    message = "; ".join([totals, *([f"agent: {agent.status}"] if agent else []), *outcome.problems])
    counted = [each for each in outcome.verdicts if not each.accepted]
    if any(each.verdict == "violated" for each in counted):
        return Ending("Violated", True, message)
    if status == ExitStatus.FAILED:
        is_stale = any(each.reason == "stale" for each in counted)
        return Ending("Stale" if is_stale else "AgentFailed", True, message)
    if status == ExitStatus.BAD_INPUT:
        return Ending("BadInput", True, message)
    if agent and agent.patch and not agent.applied:
        return Ending("PatchReady", False, f"with the patch: {message}")
    return Ending("Verified" if status == ExitStatus.OK else "Inconclusive", False, message)


def short_name(project: str) -> str:
    """The end of an address or a path, which is what tells it from others."""
    return project.rstrip("/").rpartition("/")[2] or project


def run_name(name: str, commit: str | None) -> str:
    return f"{name} @ {commit[:7]}" if commit else name
