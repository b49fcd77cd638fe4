"""What the agent is told."""

from collections.abc import Sequence

from ..prompts import render
from .records import Goal, Round, Score
from .shell import shorten

MISSES_DETAILED = 15
SUMMARY_CHARACTERS = 600


def task_text(goal: Goal, first: Score) -> str:
    failing = {miss.requirement.spec for miss in first.misses}
    return render("agent/task.j2", specs=[spec for spec in goal.specs if spec.path in failing], goal=goal)


def feedback_text(goal: Goal, score: Score, earlier: Sequence[Score], dropped: Sequence[str] = ()) -> str:
    judged = [each for each in earlier if not each.tampering]
    newly_broken = [miss for miss in score.misses if any(not each.fails(miss.requirement) for each in judged)]
    return render(
        "agent/feedback.j2",
        score=score,
        misses=sorted(score.misses, key=lambda miss: miss not in newly_broken),
        newly_broken=newly_broken,
        detailed=MISSES_DETAILED,
        passing=[feature.requirement.id for feature in goal.features if not score.fails(feature.requirement)],
        dropped=dropped,
    )


def opening_text(goal: Goal, rounds: Sequence[Round]) -> str:
    """For the attempt after these rounds, the first of which is the project's own code."""
    last = rounds[-1]
    lines = [f"This is attempt {len(rounds)}."]
    if summary := shorten(last.attempt.summary, SUMMARY_CHARACTERS):
        lines.append(f"The changes of the last one are in place. It ended with: {summary}")
    feedback = feedback_text(goal, last.score, [each.score for each in rounds[:-1]], last.attempt.dropped)
    return "\n".join([*lines, "", feedback])
