"""What a task is given: the run that it belongs to, and the thing that it works on."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from ..engine.records import Record, digest
from ..engine.session import Session
from ..engine.workbench import Workbench
from ..storage.recorder import Recorder

S = TypeVar("S", bound=Record)

progress = logging.getLogger("specloop.progress")


@dataclass
class Run:
    session: Session
    recorder: Recorder

    def on(self, subject: S, spec: str | None = None, requirement_id: str | None = None) -> "Scope[S]":
        return Scope(self, subject, spec, requirement_id)


class Scope(Generic[S]):
    """A plain class on purpose: Prefect walks every record and dataclass in a task's arguments."""

    def __init__(self, run: Run, subject: S, spec: str | None, requirement_id: str | None) -> None:
        self.run = run
        self.subject = subject
        self.spec = spec
        self.requirement_id = requirement_id

    @property
    def bench(self) -> Workbench:
        return self.run.session.bench

    @property
    def label(self) -> str:
        if self.requirement_id and len(self.run.session.subject.project.specs) == 1:
            return self.requirement_id
        return " ".join(filter(None, [self.spec, self.requirement_id]))

    @property
    def prefix(self) -> str:
        return f"{self.label}: " if self.label else ""

    @cached_property
    def key(self) -> str:
        return digest(self.run.session.subject.name, self.subject)
