"""What the agent is told."""

from ..prompts import render
from .records import Goal, Score


def task_text(goal: Goal, first: Score) -> str:
    failing = {miss.requirement.spec for miss in first.misses}
    specs = [spec for spec in goal.specs if spec.path in failing]
    return render("agent/task.j2", specs=specs, targets=goal.targets)


def feedback_text(goal: Goal, score: Score, previous: Score, dropped: list[str]) -> str:
    failed_before = [miss.requirement for miss in previous.misses]
    failing = [miss.requirement for miss in score.misses]
    newly_broken = [miss for miss in score.misses if miss.requirement not in failed_before]
    return render(
        "agent/feedback.j2",
        score=score,
        misses=sorted(score.misses, key=lambda miss: miss not in newly_broken),
        newly_broken=newly_broken,
        passing=[feature.requirement.id for feature in goal.features if feature.requirement not in failing],
        dropped=dropped,
    )
