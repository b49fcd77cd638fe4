"""The gates that need no model: a test runs, reaches its target, and gives the same result each time."""

from collections.abc import Sequence

from ..trials.records import Case
from .records import Check

SEEDS = (0, 1, 2)


def gate(check: Check, runs: Sequence[Case], on_stub: Case | None) -> Check | None:
    """The check with the gate that it fails, judging by repeated runs on one implementation."""
    first = runs[0]
    if all(case.broken for case in runs):
        return check.rated("broken", first.summary)
    if cause := next(filter(None, (case.environment for case in runs)), None):
        return check.rated("unvalidated", cause)
    if len({case.outcome for case in runs}) > 1:
        return check.rated("flaky", "it passes in some runs and fails in others")
    if on_stub and on_stub.passed:
        return check.rated("vacuous", "it passes when every function of the target raises")
    return None
