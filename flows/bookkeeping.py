"""Opens a run, and records how it ends whatever happens."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prefect.runtime import flow_run

from ..engine.agent.records import AgentResult
from ..engine.choice import Selection
from ..engine.errors import ExitStatus
from ..engine.files import specloop_home
from ..engine.history.identity import head_commit
from ..engine.options import Options
from ..engine.report.outcome import Report
from ..engine.session import open_session
from ..engine.subject import Subject
from ..storage.database import fold_if_free
from ..storage.history import record_history
from ..storage.recorder import Recorder
from ..tasks.scope import Run, progress
from .settle import Settlement


@contextmanager
def open_run(command: str, path: Path, flags: Options, selection: Selection | None) -> Iterator[Run]:
    subject = Subject.load(path, flags, specloop_home(), selection)
    recorder = Recorder(subject.home, subject.name, head_commit(subject.project.root))
    recorder.run(command=command, flow_run_id=flow_run.id, status="running")
    try:
        progress.info("Preparing the project's environment")
        with open_session(subject, recorder.model_call, recorder.trial) as session:
            recorder.specs(subject.project.specs, session.survey.lineages)
            yield Run(session, recorder)
    except BaseException as error:
        exit_status = getattr(error, "exit_status", ExitStatus.INFRASTRUCTURE)
        recorder.run(status="failed", exit_status=exit_status, error=str(error) or type(error).__name__)
        raise
    finally:
        fold_if_free(subject.home)


def keep(run: Run, settlement: Settlement, *, write: bool) -> None:
    """Records verdicts on the code as it stands in the project, and writes its tests."""
    session = run.session
    project = session.subject.project
    run.recorder.verdicts(project.specs, session.survey.lineages, settlement.decided)
    if write:
        tests = [test for _, verdict in settlement.decided for test in verdict.tests]
        unsound_last = sorted(tests, key=lambda test: test.trust != "sound")
        is_sound = {test.id.partition("::")[0]: test.trust == "sound" for test in unsound_last}
        for path in session.write_tests(settlement.dockets, is_sound):
            session.subject.notes.append(f"{path} was edited by hand, so it is left as it is.")
    record_history(project, session.subject.home)


def conclude(run: Run, settlement: Settlement, agent: AgentResult | None = None) -> Report:
    session, subject = run.session, run.session.subject
    notes = [
        *subject.notes,
        *session.survey.notes,
        *session.bench.runner.environment.notes,
        *filter(None, [session.sandbox.caveat]),
    ]
    report = Report(
        run_id=run.recorder.run_id,
        project=subject.name,
        verdicts=[verdict for _, verdict in settlement.decided],
        models=subject.options.model_labels,
        usage=session.bench.models.usage,
        sandbox=session.sandbox.name,
        sandbox_runs=session.bench.runner.jobs_run,
        notes=list(dict.fromkeys(notes)),
        problems=[*subject.problems, *settlement.problems],
        agent=agent,
    )
    run.recorder.run(
        status="finished",
        exit_status=report.exit_status(),
        tree_digest=session.bench.runner.tree.digest,
        sandbox=report.sandbox,
        model_calls=report.usage.calls,
        sandbox_runs=report.sandbox_runs,
        tokens=report.usage.tokens,
        cost_usd=report.cost_usd,
        agent_status=agent and agent.status,
        patch=agent and agent.patch,
    )
    return report
