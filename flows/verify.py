"""The verify flow."""

from pathlib import Path

from prefect import flow

from ..engine.base.settings import Options
from ..engine.core.report import Report
from ..engine.stages.selection import Selection
from .run import load_project, open_run
from .verdicts import finish_verify, locate_all


@flow(name="verify", flow_run_name="verify {path.name}", persist_result=False)
def verify(
    path: Path, options: Options | None = None, selection: Selection | None = None, *, write: bool = True
) -> Report:
    """Split each spec into requirements, write and validate their tests, run them, and record it all."""
    with open_run("verify", load_project(path, options or Options(), selection)) as run:
        return finish_verify(run, locate_all(run), write=write)
