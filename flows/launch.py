"""Runs a flow from outside Prefect. Bad input is refused before Prefect is even imported."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine.choice import Selection
from ..engine.files import specloop_home
from ..engine.options import Options
from ..engine.subject import Subject
from .server import prefect_server, quieten_prefect

if TYPE_CHECKING:
    from prefect import Flow

    from ..engine.report.outcome import Report


@contextmanager
def orchestration() -> Iterator[None]:
    """Flows launched inside share one server."""
    quieten_prefect()
    with prefect_server(specloop_home()):
        yield


def verify(
    path: Path, options: Options, selection: Selection | None = None, *, write: bool = True
) -> "Report":
    Subject.load(path, options, specloop_home(), selection).vet(implementing=False)
    with orchestration():
        from .verify import verify

        return _at_home(verify)(path.resolve(), options, selection, write=write)


def implement(
    path: Path,
    options: Options,
    selection: Selection | None = None,
    *,
    write: bool = True,
    apply: bool = False,
) -> "Report":
    Subject.load(path, options, specloop_home(), selection).vet(implementing=True)
    with orchestration():
        from .implement import implement

        return _at_home(implement)(path.resolve(), options, selection, write=write, apply=apply)


def _at_home(flow: "Flow[..., Any]") -> "Flow[..., Report]":
    return flow.with_options(result_storage=specloop_home() / "cache" / "tasks")
