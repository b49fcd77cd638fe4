"""The implement flow: verify, then the agent loop."""

from datetime import UTC, datetime
from pathlib import Path

from prefect import flow

from ..engine.agent.attempt import Order
from ..engine.agent.branch import vet_branch
from ..engine.agent.briefing import opening_text
from ..engine.agent.delivery import deliver
from ..engine.agent.goal import goal_of, other_test_files
from ..engine.agent.patch import unified_diff
from ..engine.agent.records import AgentResult, Attempt, Changes, Goal, Iteration, Round
from ..engine.agent.stops import DEFAULT_MAX_ITERATIONS, best_of, feature_list, reason_to_stop, result_of
from ..engine.choice import Selection
from ..engine.history.work_tree import read_work_tree
from ..engine.options import Options
from ..engine.report.outcome import Report
from ..tasks.agent import AgentScope, attempt_fix, judge_attempt, review_untestable
from ..tasks.scope import Run, progress
from .bookkeeping import conclude, keep, open_run
from .settle import Settlement, settle


@flow(name="implement", flow_run_name="implement {path.name}", persist_result=False)
def implement(
    path: Path,
    options: Options | None = None,
    selection: Selection | None = None,
    *,
    write: bool = True,
    apply: bool = False,
) -> Report:
    """Verify, then drive an agent until the sound tests pass. The verdicts are on the patched code."""
    with open_run("implement", path, options or Options(), selection) as run:
        session, subject = run.session, run.session.subject
        if subject.options.branch:
            vet_branch(subject.project.root, subject.options.branch)
        before = settle(run, implementing=True)
        keep(run, before, write=write)
        scope = AgentScope(run, _goal(run, before))
        result, changes = _drive(scope)
        if scope.subject.untestable:
            opinions = review_untestable(scope, changes).opinions
            scope.trajectory.opinions(opinions)
            result = result.model_copy(update={"opinions": opinions})
        if not changes:
            return conclude(run, before, result)

        tested = run.recorder.work_tree
        is_untouched = read_work_tree(subject.project.root) == tested
        result = deliver(
            subject, session.bench.code.folder, run.recorder.run_id, result, changes, apply=apply
        )
        if result.applied:
            # After an edit by the user meanwhile, the folder does not hold what is tested next.
            patched = read_work_tree(subject.project.root).files_digest if is_untouched else None
            run.recorder.testing(tested._replace(files_digest=patched))
        session.move_to(changes)
        after = settle(run, implementing=True)
        if result.applied:
            keep(run, after, write=write)
        return conclude(run, after, result)


def _goal(run: Run, before: Settlement) -> Goal:
    session, project = run.session, run.session.subject.project
    others = other_test_files(project.root, session.shelf.own_paths, before.dockets, before.decided)
    return goal_of(
        session.bench.code, project.specs, before.decided, others, session.subject.options.gates or []
    )


def _drive(scope: AgentScope) -> tuple[AgentResult, Changes]:
    goal, options = scope.subject, scope.run.session.subject.options
    if not goal.features:
        why = "no requirement has a sound test to drive the agent"
        return AgentResult(status="stuck", why=why, iterations=0), {}
    rounds = [Round(attempt=Attempt(), score=judge_attempt(scope, {}, None))]
    _show(scope, rounds)
    most = options.max_iterations or DEFAULT_MAX_ITERATIONS
    while not (stop := reason_to_stop(rounds, most, scope.desk.out_of_time)):
        rounds.append(_iterate(scope, rounds))
        _show(scope, rounds)
    if stop[0] != "budget":
        scope.desk.clear()
    return result_of(goal, rounds, stop), best_of(rounds).attempt.changes


def _iterate(scope: AgentScope, rounds: list[Round]) -> Round:
    goal, started_at = scope.subject, datetime.now(UTC)
    order = Order(
        number=len(rounds),
        changes=rounds[-1].attempt.changes,
        feedback=opening_text(goal, rounds),
        first=rounds[0].score,
        command=scope.run.session.subject.options.agent_command,
    )
    attempt = attempt_fix(scope, order)
    score = judge_attempt(scope, attempt.changes, order.first)
    failing = sum(score.fails(feature.requirement) for feature in goal.features)
    scope.run.recorder.iteration(
        Iteration(
            number=order.number,
            passing=len(goal.features) - failing,
            failing=failing,
            summary=attempt.summary,
            feedback=order.feedback,
            patch=unified_diff(scope.bench.code.folder, attempt.changes),
            started_at=started_at,
            seconds=(datetime.now(UTC) - started_at).total_seconds(),
        )
    )
    return Round(attempt=attempt, score=score)


def _show(scope: AgentScope, rounds: list[Round]) -> None:
    number, last = len(rounds) - 1, rounds[-1]
    features = feature_list(scope.subject, rounds, last)
    scope.trajectory.iteration(number, last.attempt.steps, features)
    progress.info("%s: %s", f"Attempt {number}" if number else "At the start", last.score.headline(features))
