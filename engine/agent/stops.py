"""When the loop ends. The harness decides, whatever the agent says."""

from ..wording import count
from .records import Attempt, Score, Status

DEFAULT_MAX_ITERATIONS = 8
STUCK_AFTER = 3


def reason_to_stop(rounds: list[tuple[Attempt, Score]], max_iterations: int) -> tuple[Status, str] | None:
    """`rounds` starts with the project's own code."""
    (attempt, score), iterations = rounds[-1], len(rounds) - 1
    if not score.failures:
        return "success", "every sound test passes" if iterations else "every sound test already passes"
    if attempt.conflict:
        return (
            "spec_conflict",
            f"the agent says that {' and '.join(attempt.conflict)} conflict: {attempt.summary}",
        )
    if attempt.out_of_budget:
        return "budget", attempt.summary
    if iterations >= STUCK_AFTER and all(
        each.failures == score.failures for _, each in rounds[-STUCK_AFTER:]
    ):
        said = f" The last one ended with: {attempt.summary}" if attempt.summary else ""
        return "stuck", f"{STUCK_AFTER} attempts in a row failed the same tests.{said}"
    if iterations >= max_iterations:
        return "max_iterations", f"tests still fail after {count(iterations, 'attempt')}"
    return None
