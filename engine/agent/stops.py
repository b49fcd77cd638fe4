"""When the loop ends, and what it ends with. The harness decides, whatever the agent says."""

from collections.abc import Sequence

from ..base.wording import count
from ..core.agent import AgentResult, FeatureStatus, Goal, Round, Status

DEFAULT_MAX_ITERATIONS = 8
STUCK_AFTER = 3

Stop = tuple[Status, str]


def reason_to_stop(rounds: Sequence[Round], max_iterations: int, out_of_time: str | None) -> Stop | None:
    """`rounds` starts with the project's own code."""
    attempt, score, iterations = rounds[-1].attempt, rounds[-1].score, len(rounds) - 1
    if not score.failures:
        return "success", "every sound test passes" if iterations else "every sound test already passes"
    if attempt.conflict:
        named = " and ".join(attempt.conflict)
        return "spec_conflict", f"the agent says that {named} conflict: {attempt.summary}"
    if attempt.cut_short:
        return "budget", attempt.summary
    if iterations >= STUCK_AFTER and all(
        each.score.failures == score.failures for each in rounds[-STUCK_AFTER:]
    ):
        alike = f"were void, since {score.tampering}" if score.tampering else "failed in the same way"
        said = f" The last one ended with: {attempt.summary}" if attempt.summary else ""
        return "stuck", f"{STUCK_AFTER} attempts in a row {alike}.{said}"
    if iterations >= max_iterations:
        left = f"the last was void, since {score.tampering}" if score.tampering else "failures remain"
        return "max_iterations", f"the limit is {count(max_iterations, 'attempt')}, and {left}"
    return ("budget", out_of_time) if out_of_time else None


def best_of(rounds: Sequence[Round]) -> Round:
    """The earliest of equals, so that work which gained nothing gives no patch."""
    return min(rounds, key=lambda each: each.score.badness)


def feature_list(goal: Goal, rounds: Sequence[Round], shown: Round) -> list[FeatureStatus]:
    return [
        FeatureStatus(
            spec=requirement.spec,
            id=requirement.id,
            passes=not shown.score.fails(requirement),
            attempts=sum(each.score.fails(requirement) for each in rounds[:-1]),
        )
        for requirement in (feature.requirement for feature in goal.features)
    ]


def result_of(goal: Goal, rounds: Sequence[Round], stop: Stop) -> AgentResult:
    best = best_of(rounds)
    return AgentResult(
        status=stop[0],
        why=stop[1],
        iterations=len(rounds) - 1,
        dropped=list(dict.fromkeys(line for each in rounds for line in each.attempt.dropped)),
        features=feature_list(goal, rounds, best),
        failed_gates=[gate.command for gate in best.score.gates],
        broken_tests=[each.test for each in best.score.regressions],
    )
