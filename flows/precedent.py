"""Answers from the last run, without Prefect, where nothing that it depended on has changed.

The proof of that is taken in the way a run takes its inputs: by opening a session on the project.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from .. import tasks
from ..engine.cache import Cache
from ..engine.choice import Selection
from ..engine.errors import SpecloopError
from ..engine.fleet.membership import membership
from ..engine.history.identity import head_commit
from ..engine.history.since import changed_since
from ..engine.history.today import Survey, survey
from ..engine.lock import LOCK_FILE
from ..engine.models.records import ROLES, Usage
from ..engine.records import Record, digest
from ..engine.report.outcome import Report
from ..engine.sandbox.tree import snapshot
from ..engine.session import Session, open_session
from ..engine.subject import Subject
from ..engine.validation.shelf import Shelf
from ..engine.version import engine_digest, source_digest
from ..storage.history import record_history
from ..storage.recorder import Recorder
from .closing import record_end, tidy_up

_WRITTEN_BY_A_RUN = {"proofs", "files", "interfaces"}


class Precedent(Record):
    outline: str = ""
    """What can be compared without starting a sandbox."""
    inputs: str = ""
    """What no run writes, as the run found it."""
    evidence: str = ""
    """What runs write, as the run left it."""
    report: Report | None = None
    findings: dict[str, list[dict[str, Any]]] = {}


class _Opening(NamedTuple):
    outline: str
    inputs: str
    by_hand: str
    recorder: Recorder


_watching: ContextVar["Precedents | None"] = ContextVar("precedents", default=None)


def note_opening(session: Session, recorder: Recorder) -> None:
    if precedents := _watching.get():
        precedents.note(session, recorder)


class Precedents:
    """The one that is kept for this command, with these options, on this folder."""

    def __init__(self, command: str, subject: Subject, selection: Selection | None, *, write: bool) -> None:
        self._command, self._subject, self._write = command, subject, write
        self._selection = selection or Selection()
        self._cache = Cache(subject.folder / "precedents")
        specs = [spec.path for spec in subject.project.specs]
        self._key = digest(command, str(subject.project.root), specs, subject.options, self._selection, write)
        self._opening: _Opening | None = None

    def reuse(self, flow_run_id: str | None = None) -> Report | None:
        """Records a new run with the old verdicts, or returns None."""
        subject, found = self._subject, self._cache.get(self._key, Precedent)
        if not (found and found.report) or os.environ.get("PREFECT_TASKS_REFRESH_CACHE"):
            return None
        recorder = Recorder(subject.home, subject.name, head := head_commit(subject.project.root))
        try:
            excluded = [*subject.shelf().own_paths, *subject.setup.data]
            tree = snapshot(subject.project.root, subject.trees, excluded)
            if found.outline != _outline(subject, tree.digest, head):
                return None
            with open_session(subject, recorder.model_call, recorder.trial) as session:
                now = self._inputs(session), _evidence(subject, session.shelf, session.survey)
        except (SpecloopError, OSError):
            return None  # the real run will meet it too, and record it
        if now != (found.inputs, found.evidence):
            return None

        earlier, member = found.report.run_id, membership()
        notes = [*found.report.notes, f"Nothing has changed since run {earlier}, so its verdicts stand."]
        report = found.report.model_copy(
            update={"run_id": recorder.run_id, "usage": Usage(), "sandbox_runs": 0, "notes": notes}
        )
        about = {"command": self._command, "flow_run_id": flow_run_id, "fleet": member and member.fleet}
        recorder.run(status="running", reused_run_id=earlier, **about)
        recorder.repeat(found.findings)
        record_history(subject.project, subject.home)
        record_end(recorder, report, tree.digest)
        tidy_up(subject.home)
        return report

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around a real run, which outdates the precedent however it ends."""
        with suppress(OSError):
            self._cache.put(self._key, Precedent())
        token = _watching.set(self)
        try:
            yield
        finally:
            _watching.reset(token)

    def note(self, session: Session, recorder: Recorder) -> None:
        outline = _outline(session.subject, session.bench.runner.tree.digest, recorder.commit)
        self._opening = _Opening(outline, self._inputs(session), self._by_hand(session.shelf), recorder)

    def keep(self, report: Report) -> None:
        opening, subject = self._opening, self._subject
        if not opening or opening.recorder.is_provisional or subject.options.record or _fell_short(report):
            return
        with suppress(SpecloopError, OSError):
            shelf = subject.shelf()
            if self._by_hand(shelf) == opening.by_hand:  # else someone edited a test or the lock meanwhile
                precedent = Precedent(
                    outline=opening.outline,
                    inputs=opening.inputs,
                    evidence=_evidence(subject, shelf, survey(subject.project, subject.home)),
                    report=_as_next_time(report, write=self._write),
                    findings=opening.recorder.findings,
                )
                self._cache.put(self._key, precedent)

    def _inputs(self, session: Session) -> str:
        subject, runner, since = session.subject, session.bench.runner, self._selection.since
        return digest(
            runner.key,
            runner.environment,
            [session.sandbox.name, session.sandbox.caveat],
            [session.bench.models.identity(role) for role in ROLES],
            [sorted(each) for each in changed_since(subject.project, since)] if since else None,
        )

    def _by_hand(self, shelf: Shelf) -> str:
        """What only a person changes in the tests and the lock."""
        return digest(
            shelf.lock.model_dump(mode="json", exclude=_WRITTEN_BY_A_RUN if self._write else None),
            {path: text for path in shelf.own_paths if (text := shelf.edited(path)) is not None},
            sorted(set(shelf.lock.files) - set(shelf.own_paths)),
            None if self._write else sorted(shelf.own_paths),
        )


def _outline(subject: Subject, tree_digest: str, head: str | None) -> str:
    flows = [source_digest(Path(file).parent) for file in (__file__, tasks.__file__)]
    return digest(engine_digest(), flows, subject.project, subject.options, subject.setup, tree_digest, head)


def _evidence(subject: Subject, shelf: Shelf, history: Survey) -> str:
    files = {path: subject.project.root / path for path in {*shelf.own_paths, LOCK_FILE}}
    return digest(
        {path: file.read_bytes() for path, file in files.items() if file.is_file()},
        [shelf.candidates(each) for spec in subject.project.specs for each in spec.requirements],
        _in_order(history.model_dump()),
    )


def _in_order(value: object) -> object:
    """Sets, and keys that are pairs, as something that hashes the same in every process."""
    if isinstance(value, dict):
        return [[key, _in_order(value[key])] for key in sorted(value)]
    return sorted(value) if isinstance(value, set) else value


def _fell_short(report: Report) -> bool:
    out_of_budget = report.agent is not None and report.agent.status == "budget"
    return out_of_budget or any(each.reason in ("budget", "unstable") for each in report.verdicts)


def _as_next_time(report: Report, *, write: bool) -> Report:
    """By then, the evidence that this run made is on the shelf."""
    moved = {"run": "lock", "home": "lock"} if write else {"run": "home"}
    verdicts = [
        each.model_copy(update={"evidence": moved.get(each.evidence or "", each.evidence)})
        for each in report.verdicts
    ]
    return report.model_copy(update={"verdicts": verdicts})
