"""specloop demo"""

from contextlib import ExitStack
from pathlib import Path

from ..engine.base.errors import ExitStatus
from ..engine.base.files import specloop_home
from ..engine.base.settings import Options
from ..engine.core.report import Report
from ..flows import demo as example
from ..flows import launch
from ..storage import database
from .output import console, print_json, printable
from .progress import live_progress
from .run_flags import RunFlags, Switch
from .sql import print_rows
from .verdict_table import show_report

_REPLAYED = (
    "Model answers are replayed from a recording of a real model. The sandbox, the mutants, Prefect and "
    "DuckDB all run live. Pass --model to ask a model instead."
)
_CALLS = """SELECT coalesce(requirement_id, '(shared)') AS requirement,
    count(*) FILTER (run_id = ?) AS calls_for_revision_1,
    count(*) FILTER (run_id = ?) AS calls_for_revision_2
FROM model_calls WHERE run_id IN (?, ?) GROUP BY ALL ORDER BY ALL"""


def demo(
    directory: Path | None = None, /, *, flags: RunFlags | None = None, json: Switch = False
) -> ExitStatus:
    """Run the whole loop on a bundled example. It needs no key and no Docker.

    Parameters
    ----------
    directory
        Where to put the example. If it is there already, it is verified as it stands.
    json
        Print one JSON object.
    """
    asked = (flags or RunFlags()).options()
    options = asked if asked.model else asked.model_copy(update={"model": f"replay:{example.RECORDING}"})
    folder = (directory or example.new_folder(specloop_home())).resolve()
    is_new = example.set_up(folder)
    tour = _Tour(folder, options, json=json)
    tour.say(f"The example is a small shop, in {folder}")
    if not asked.model:
        tour.say(_REPLAYED)
    with ExitStack() as stack:
        with live_progress():
            stack.enter_context(launch.orchestration())
        status = tour.take() if is_new else tour.step("Verify the code as it stands").exit_status()
    if json:
        print_json(
            {
                "folder": folder,
                "replayed": not asked.model,
                "steps": [each.as_json() for each in tour.reports],
            }
        )
    tour.say(f"\nEdit shop/checkout.py there, then run: specloop verify {folder}")
    return status


class _Tour:
    def __init__(self, folder: Path, options: Options, *, json: bool) -> None:
        self.reports: list[Report] = []
        self._folder = folder
        self._options = options
        self._json = json

    def take(self) -> ExitStatus:
        first = self.step("Verify revision 1 of the spec")
        self.step("Let the agent repair the code", implement=True)
        example.revise_spec(self._folder)
        second = self.step("Revision 2 lowers the free-shipping limit for members: verify again")
        last = self.step("Let the agent catch up", implement=True)
        if not self._json:
            console().print()
            console().rule("Ask DuckDB what each revision cost", align="left")
            print_rows(database.query(specloop_home(), _CALLS, [first.run_id, second.run_id] * 2))
        return last.exit_status()

    def step(self, title: str, *, implement: bool = False) -> Report:
        out = console(stderr=self._json)
        out.print()
        out.rule(f"{len(self.reports) + 1}. {title}", align="left")
        with live_progress():
            if implement:
                report = launch.implement(self._folder, self._options, apply=True)
            else:
                report = launch.verify(self._folder, self._options)
        if not self._json:
            show_report(report, advise=False)
        example.commit(self._folder, title)
        self.reports.append(report)
        return report

    def say(self, text: str) -> None:
        console(stderr=self._json).print(printable(text), soft_wrap=True)
