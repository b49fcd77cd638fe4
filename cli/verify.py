"""specloop verify"""

from pathlib import Path

from ..engine.errors import ExitStatus
from ..engine.files import specloop_home
from ..engine.report.forecast import forecast
from ..engine.report.outcome import Report, parse_fail_on
from ..engine.subject import Subject
from ..flows import launch
from .forecast import show_forecast
from .output import print_json, warn
from .progress import live_progress
from .run_flags import Repeated, RunFlags, SelectionFlags, Switch
from .verdict_table import show_report


def verify(
    path: Path = Path(),
    /,
    *,
    flags: RunFlags | None = None,
    only: SelectionFlags | None = None,
    dry_run: Switch = False,
    write: bool = True,
    fail_on: Repeated = None,
    json: Switch = False,
) -> ExitStatus:
    """Write, validate and run tests for each requirement.

    Exits 0 if every testable requirement is verified, 1 if one is violated or stale, 2 for bad input,
    3 if something is short of verified, and 4 if a model, sandbox or server fails.

    Parameters
    ----------
    path
        A project, or one spec in it.
    dry_run
        List what would be generated, and about what it would cost.
    write
        Write the sound tests to tests/spec/, and their evidence to specloop.lock.
    fail_on
        The verdicts or reasons that count against the exit status, separated by commas.
    json
        Print one JSON object.
    """
    counted = parse_fail_on(fail_on or [])
    options, selection = (flags or RunFlags()).options(), (only or SelectionFlags()).selection()
    if dry_run:
        expected = forecast(Subject.load(path, options, specloop_home(), selection))
        show_forecast(expected, json=json)
        return ExitStatus.BAD_INPUT if expected.problems else ExitStatus.OK
    with live_progress():
        report = launch.verify(path, options, selection, write=write)
    return finish(report, counted, json=json)


def finish(report: Report, counted: set[str], *, json: bool) -> ExitStatus:
    if json:
        print_json(report.as_json())
    else:
        show_report(report)
    for problem in report.problems:
        warn(problem)
    return report.exit_status(counted)
