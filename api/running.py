"""The flows. Called inside a flow or task, they are its subflows, on its server."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from ..engine.base.settings import Options
from ..engine.core.report import Report
from ..engine.stages.selection import Selection
from ..flows import launch


def verify(
    path: str | PathLike[str] = ".",
    options: Options | None = None,
    *,
    specs: Sequence[str] = (),
    ids: Sequence[str] = (),
    since: str | None = None,
    write: bool = True,
) -> Report:
    """Write, validate and run tests for each requirement. A violation is a verdict, not an exception."""
    with _on_the_callers_server():
        return launch.verify(Path(path), options or Options(), _selection(specs, ids, since), write=write)


def implement(
    path: str | PathLike[str] = ".",
    options: Options | None = None,
    *,
    specs: Sequence[str] = (),
    ids: Sequence[str] = (),
    since: str | None = None,
    write: bool = True,
    apply: bool = False,
) -> Report:
    """Verify, then drive an agent until the sound tests pass. The patch is in the report's `agent`."""
    selection = _selection(specs, ids, since)
    with _on_the_callers_server():
        return launch.implement(Path(path), options or Options(), selection, write=write, apply=apply)


def as_list(names: Sequence[str]) -> list[str]:
    """A lone string type-checks as a sequence, but is not meant as its letters."""
    return [names] if isinstance(names, str) else list(names)


def _selection(specs: Sequence[str], ids: Sequence[str], since: str | None) -> Selection:
    return Selection(specs=as_list(specs), ids=as_list(ids), since=since)


@contextmanager
def _on_the_callers_server() -> Iterator[None]:
    """A caller on Prefect's own temporary server has its address in no setting."""
    if "prefect" in sys.modules:
        from prefect.context import FlowRunContext, TaskRunContext
        from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

        caller = TaskRunContext.get() or FlowRunContext.get()
        if caller and not get_current_settings().api.url:
            with temporary_settings({PREFECT_API_URL: str(caller.client.api_url).rstrip("/")}):
                yield
                return
    yield
