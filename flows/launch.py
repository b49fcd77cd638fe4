"""Runs a flow from outside Prefect. Bad input is refused before Prefect is even imported."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..engine.choice import Selection
from ..engine.files import specloop_home
from ..engine.options import Options
from ..engine.report.outcome import Report
from ..engine.subject import Subject
from .server import prefect_server, quieten_prefect


@contextmanager
def orchestration() -> Iterator[None]:
    """Flows launched inside share one server."""
    quieten_prefect()
    with prefect_server(specloop_home()):
        yield


def verify(path: Path, options: Options, selection: Selection | None = None, *, write: bool = True) -> Report:
    subject = Subject.load(path, options, specloop_home(), selection)
    subject.vet(implementing=False)
    with orchestration():
        from .verify import verify
        from .watched import run_watched

        return run_watched(verify, subject, path.resolve(), options, selection, write=write)


def implement(
    path: Path,
    options: Options,
    selection: Selection | None = None,
    *,
    write: bool = True,
    apply: bool = False,
) -> Report:
    subject = Subject.load(path, options, specloop_home(), selection)
    subject.vet(implementing=True)
    with orchestration():
        from .implement import implement
        from .watched import run_watched

        return run_watched(implement, subject, path.resolve(), options, selection, write=write, apply=apply)
