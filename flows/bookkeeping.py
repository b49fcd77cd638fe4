"""Opens a run, and records how it ends whatever happens."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prefect.runtime import flow_run

from ..engine.agent.records import AgentResult
from ..engine.choice import Selection
from ..engine.errors import InfrastructureError
from ..engine.files import specloop_home
from ..engine.fleet.membership import membership
from ..engine.history.work_tree import read_work_tree
from ..engine.options import Options
from ..engine.report.outcome import Report
from ..engine.session import open_session
from ..engine.subject import Subject
from ..storage.history import record_history
from ..storage.recorder import Recorder
from ..tasks.scope import Run, progress
from . import publish
from .closing import record_end, record_failure, tidy_up
from .settle import Settlement


@contextmanager
def open_run(command: str, path: Path, flags: Options, selection: Selection | None) -> Iterator[Run]:
    subject = Subject.load(path, flags, specloop_home(), selection)
    recorder = Recorder(subject.home, subject.name, None)
    recorder.testing(tree := read_work_tree(subject.project.root))
    member = membership()
    recorder.run(command=command, flow_run_id=flow_run.id, fleet=member and member.fleet, status="running")
    try:
        progress.info("Preparing the project's environment")
        with open_session(subject, recorder.model_call, recorder.trial) as session:
            if read_work_tree(subject.project.root) != tree:  # edited while the session copied it
                recorder.testing(tree._replace(files_digest=None))
            recorder.specs(subject.project.specs, session.survey.lineages)
            yield Run(session, recorder)
    except BaseException as error:
        record_failure(recorder, error)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise InfrastructureError(f"The disk is full ({error}). `specloop prune` frees space.") from error
        raise
    finally:
        tidy_up(subject.home)


def keep(run: Run, settlement: Settlement, *, write: bool) -> None:
    """Records verdicts on the code as it stands in the project, and writes its tests."""
    session = run.session
    project = session.subject.project
    run.recorder.verdicts(project.specs, session.survey.lineages, settlement.decided)
    publish.news(session.subject, run.recorder.work_tree, [verdict for _, verdict in settlement.decided])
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
        *session.bench.models.refusals,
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
        commit=None if agent and agent.patch else run.recorder.work_tree.commit,
    )
    record_end(run.recorder, report, session.bench.runner.tree.digest)
    return report
