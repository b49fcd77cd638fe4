"""One iteration's work, by whichever agent the user chose."""

from ..core.agent import Attempt, Changes
from .briefing import Order, feedback_text, task_text
from .builtin import BuiltIn
from .command import run_command
from .context import AgentContext
from .copy import Copy
from .guard import sift
from .scoring import score_attempt


def attempt(context: AgentContext, order: Order) -> Attempt:
    runner, goal = context.runner, context.goal
    if before_the_kill := context.notebook.get(order.key, Attempt):
        return before_the_kill

    def test(changes: Changes) -> str:
        return feedback_text(
            goal, score_attempt(runner, goal, changes, order.first, quick=True), [order.first]
        )

    copy, task = Copy(runner.code, goal, order.changes), task_text(goal, order.first)
    if context.command:
        made = run_command(context, copy, order.number, context.command, task, order.feedback)
    else:
        made = BuiltIn(context, copy, order.number, task, order.feedback, test).work()
    changes, dropped = sift(runner, goal, made.changes)
    made = made.model_copy(
        update={
            "changes": changes,
            "dropped": list(dict.fromkeys(made.dropped + dropped)),
            "conflict": goal.conflict_among(made.conflict),
        }
    )
    if not made.cut_short:
        context.notebook.put(order.key, made)
    return made
