"""The verify flow."""

from pathlib import Path

from prefect import flow

from ..engine.choice import Selection
from ..engine.options import Options
from ..engine.report.outcome import Report
from .bookkeeping import conclude, keep, open_run
from .settle import settle


@flow(name="verify", flow_run_name="verify {path.name}", persist_result=False)
def verify(
    path: Path, options: Options | None = None, selection: Selection | None = None, *, write: bool = True
) -> Report:
    """Split each spec into requirements, write and validate their tests, run them, and record it all."""
    with open_run("verify", path, options or Options(), selection) as run:
        settlement = settle(run)
        keep(run, settlement, write=write)
        return conclude(run, settlement)
