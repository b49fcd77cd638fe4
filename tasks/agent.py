"""Tasks of the agent loop."""

from ..engine.agent import attempt as working
from ..engine.agent import review, scoring
from ..engine.agent.attempt import Order
from ..engine.agent.desk import Desk
from ..engine.agent.records import Attempt, Changes, Goal, Review, Score, Step
from ..engine.cache import Cache
from ..engine.records import digest
from ..storage.agent import Trajectory
from .scope import Run, Scope, progress
from .stage import stage


class AgentScope(Scope[Goal]):
    """The time budget runs from when this is made."""

    def __init__(self, run: Run, goal: Goal) -> None:
        super().__init__(run, goal, None, None)
        subject, bench = run.session.subject, self.bench
        options = subject.options
        agent = options.agent_command or bench.models.identity("agent")
        # A recording must get every call, so it takes up no earlier run's work.
        loop = digest(self.key, bench.runner.key, agent, options.record and run.recorder.run_id)
        self.trajectory = Trajectory(subject.home, run.recorder.run_id)
        notebook = Cache(subject.folder / "agent" / loop[:32])
        self.desk = Desk(bench, goal, notebook, options.agent_minutes, self._on_step)

    def _on_step(self, attempt: int, number: int, step: Step) -> None:
        self.trajectory.step(attempt, number, step)
        doing = f"attempt {attempt}, step {number}: {step.tool} {step.arguments[:60]}"
        progress.debug("%s", doing, extra={"under_way": True})


@stage("agent", reads_code=True)
def attempt_fix(scope: AgentScope, order: Order) -> Attempt:
    return working.attempt(scope.desk, order)


@stage(reads_code=True)
def judge_attempt(scope: Scope[Goal], changes: Changes, first: Score | None) -> Score:
    return scoring.score_attempt(scope.bench, scope.subject, changes, first)


@stage("judge", reads_code=True)
def review_untestable(scope: Scope[Goal], changes: Changes) -> Review:
    return review.review(scope.bench, scope.subject, changes)
