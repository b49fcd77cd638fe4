"""One iteration's work, by whichever agent the user chose."""

from ..records import Record
from ..workbench import Workbench
from .briefing import feedback_text, task_text
from .builtin import work
from .command import run_command
from .copy import Copy
from .guard import sift
from .records import Attempt, Changes, Goal, Score
from .scoring import score_attempt


class Order(Record):
    number: int
    changes: Changes
    feedback: str
    first: Score
    """Of the project's own code."""
    command: str | None

    @property
    def first_shown(self) -> list[str]:
        return [each.test for miss in self.first.misses for each in miss.shown]


def attempt(bench: Workbench, goal: Goal, order: Order) -> Attempt:
    def test(changes: Changes) -> str:
        return feedback_text(goal, score_attempt(bench, goal, changes, order.first_shown), order.first, [])

    copy, task = Copy(bench, goal, order.changes), task_text(goal, order.first)
    feedback = f"This is attempt {order.number}.\n\n{order.feedback}"
    if order.command:
        made = run_command(bench, order.command, copy, task, feedback)
    else:
        made = work(bench, goal, copy, task, feedback, test)
    changes, dropped = sift(bench, goal, made.changes)
    known = {each.id for spec in goal.specs for each in spec.requirements}
    conflict = sorted(set(made.conflict) & known)
    return made.model_copy(
        update={
            "changes": changes,
            "dropped": made.dropped + dropped,
            "conflict": conflict if len(conflict) > 1 else [],
        }
    )
