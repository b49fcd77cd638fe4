"""The implement flow: verify, then the agent loop."""

from datetime import UTC, datetime
from pathlib import Path

from prefect import flow

from ..engine.agent.attempt import Order
from ..engine.agent.briefing import feedback_text
from ..engine.agent.goal import goal_of
from ..engine.agent.patch import apply_changes, unified_diff
from ..engine.agent.records import AgentResult, Attempt, Changes, Goal, Iteration, Score
from ..engine.agent.stops import DEFAULT_MAX_ITERATIONS, reason_to_stop
from ..engine.choice import Selection
from ..engine.errors import InputError
from ..engine.files import write_atomically
from ..engine.options import Options
from ..engine.report.outcome import Report
from ..tasks.agent import attempt_fix, judge_attempt
from ..tasks.scope import Run, Scope, progress
from .bookkeeping import conclude, keep, open_run
from .settle import settle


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
        session = run.session
        before = settle(run, implementing=True)
        keep(run, before, write=write)
        specs = [docket.group.setting.spec for docket in before.dockets]
        goal = goal_of(session.bench.code, list({spec.path: spec for spec in specs}.values()), before.decided)
        result, changes = _drive(run.on(goal))
        if not changes:
            return conclude(run, before, result)

        result = _deliver(run, result, changes, apply=apply and result.status == "success")
        session.move_to(changes)
        after = settle(run, implementing=True)
        if result.applied:
            keep(run, after, write=write)
        return conclude(run, after, result)


def _drive(scope: Scope[Goal]) -> tuple[AgentResult, Changes]:
    goal, options = scope.subject, scope.run.session.subject.options
    if not goal.features:
        return AgentResult(
            status="stuck", why="no requirement has a sound test to drive the agent", iterations=0
        ), {}
    first = judge_attempt(scope, {}, None)
    rounds: list[tuple[Attempt, Score]] = [(Attempt(), first)]
    while not (stop := reason_to_stop(rounds, options.max_iterations or DEFAULT_MAX_ITERATIONS)):
        (last, score), (_, previous) = rounds[-1], rounds[-2:][0]
        feedback = feedback_text(goal, score, previous, last.dropped)
        order = Order(
            number=len(rounds),
            changes=last.changes,
            feedback=feedback,
            first=first,
            command=options.agent_command,
        )
        rounds.append(_iterate(scope, order))
    best, _ = min(rounds, key=lambda each: each[1].badness)
    dropped = list(dict.fromkeys(line for attempt, _ in rounds for line in attempt.dropped))
    return AgentResult(status=stop[0], why=stop[1], iterations=len(rounds) - 1, dropped=dropped), best.changes


def _iterate(scope: Scope[Goal], order: Order) -> tuple[Attempt, Score]:
    started_at = datetime.now(UTC)
    attempt = attempt_fix(scope, order)
    score = judge_attempt(scope, attempt.changes, order.first_shown)
    iteration = Iteration(
        number=order.number,
        passing=len(scope.subject.features) - len(score.misses),
        failing=len(score.misses),
        summary=attempt.summary,
        feedback=order.feedback,
        patch=unified_diff(scope.bench.code.folder, attempt.changes),
        started_at=started_at,
        seconds=(datetime.now(UTC) - started_at).total_seconds(),
    )
    scope.run.recorder.iteration(iteration)
    progress.info("Attempt %d: %s", order.number, score.headline(len(scope.subject.features)))
    return attempt, score


def _deliver(run: Run, result: AgentResult, changes: Changes, *, apply: bool) -> AgentResult:
    subject, tree = run.session.subject, run.session.bench.code.folder
    patch, patch_file = unified_diff(tree, changes), subject.home / "patches" / f"{run.recorder.run_id}.patch"
    write_atomically(patch_file, patch)
    try:
        if apply:
            apply_changes(subject.project.root, tree, changes)
    except InputError as error:
        subject.problems.append(str(error))
        apply = False
    return result.model_copy(update={"patch": patch, "patch_file": str(patch_file), "applied": apply})
