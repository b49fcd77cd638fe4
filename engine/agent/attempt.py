"""One iteration's work, by whichever agent the user chose."""

from ..records import Record, digest
from .briefing import feedback_text, task_text
from .builtin import BuiltIn
from .command import run_command
from .copy import Copy
from .desk import Desk
from .guard import sift
from .records import Attempt, Changes, Score
from .scoring import score_attempt


class Order(Record):
    number: int
    changes: Changes
    feedback: str
    first: Score
    """Of the project's own code."""
    command: str | None

    @property
    def key(self) -> str:
        """Within one loop. The feedback is left out, since a gate's output may differ from run to run."""
        return digest("attempt", self.number, self.changes)


def attempt(desk: Desk, order: Order) -> Attempt:
    bench, goal = desk.bench, desk.goal
    if before_the_kill := desk.notebook.get(order.key, Attempt):
        return before_the_kill

    def test(changes: Changes) -> str:
        return feedback_text(
            goal, score_attempt(bench, goal, changes, order.first, quick=True), [order.first]
        )

    copy, task = Copy(bench, goal, order.changes), task_text(goal, order.first)
    if order.command:
        made = run_command(desk, copy, order.number, order.command, task, order.feedback)
    else:
        made = BuiltIn(desk, copy, order.number, task, order.feedback, test).work()
    changes, dropped = sift(bench, goal, made.changes)
    made = made.model_copy(
        update={
            "changes": changes,
            "dropped": list(dict.fromkeys(made.dropped + dropped)),
            "conflict": goal.conflict_among(made.conflict),
        }
    )
    if not made.cut_short:
        desk.notebook.put(order.key, made)
    return made
