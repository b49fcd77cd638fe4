"""Tasks of the agent loop."""

from ..engine.agent import attempt as working
from ..engine.agent import scoring
from ..engine.agent.attempt import Order
from ..engine.agent.records import Attempt, Changes, Goal, Score
from .scope import Scope
from .stage import stage


@stage("agent", reads_code=True)
def attempt_fix(scope: Scope[Goal], order: Order) -> Attempt:
    return working.attempt(scope.bench, scope.subject, order)


@stage(reads_code=True)
def judge_attempt(scope: Scope[Goal], changes: Changes, first_shown: list[str] | None) -> Score:
    return scoring.score_attempt(scope.bench, scope.subject, changes, first_shown)
