"""specloop ack"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..engine.errors import ExitStatus, InputError
from ..engine.files import specloop_home
from ..engine.history import answers
from ..engine.history.lag import acknowledge, can_be_acknowledged, select
from ..engine.history.state import Thread
from ..engine.history.timeline import Timeline, open_timeline
from . import lag_report as report
from .history import Flag, path_among
from .output import print_json

Done = tuple[
    list[object], list[str]
]  # what went into the lock, or left it; and a line for each that was named


def ack(
    *ids: str,
    path: Path | None = None,
    spec: str | None = None,
    all: Flag = False,
    spec_outdated: Flag = False,
    note: str | None = None,
    test: Annotated[list[str] | None, Parameter(negative=())] = None,
    undo: Flag = False,
    json: Flag = False,
) -> ExitStatus:
    """Accept a rewording: its tests still hold. Or approve a test, or call a spec out of date.

    Each is noted in specloop.lock, and lapses when the requirement or the test changes.

    Parameters
    ----------
    ids
        Requirements, as ID or SPEC#ID.
    path
        A project, or a spec in one. By default, the current project.
    spec
        The spec that the ids belong to.
    all
        Every requirement whose tests are stale.
    spec_outdated
        The code is right and the wording is not. It is then not called violated, nor given to the agent.
    note
        Why the spec is out of date.
    test
        Approve a generated test, by its node id, or all those in a file. May be repeated.
    undo
        Take back --spec-outdated or --test.
    json
        Print one JSON object.
    """
    place, names = (path, list(ids)) if path else path_among(ids)
    if test and (names or all or spec_outdated or spec):
        raise InputError("--test goes alone, or with --undo.")
    if note is not None and (undo or not spec_outdated):
        raise InputError("--note goes with --spec-outdated.")
    if (spec_outdated or undo) and not test and (all or not names):
        raise InputError("Name the requirements, as ID or SPEC#ID.")
    if not test and bool(names) == all:
        raise InputError(
            "Name the requirements to acknowledge, or give --all. `specloop lag` lists the stale ones."
        )
    project = report.project_at(place)
    if project.problems and not test:
        raise InputError("\n".join(project.problems))
    with open_timeline(project, specloop_home()) as timeline:
        if test:
            field, (rows, lines) = "approved", _approve(timeline, test, undo)
        elif spec_outdated or undo:
            field, (rows, lines) = "out_of_date", _mark(timeline, names, spec, None if undo else note or "")
        else:
            field, (rows, lines) = "acknowledged", _acknowledge(timeline, names, spec)
    if json:
        print_json({"undone" if undo else field: rows})
    else:
        report.show([*lines, *["Commit specloop.lock to keep this."] * bool(rows)] or ["No test is stale."])
    return ExitStatus.OK


def _acknowledge(timeline: Timeline, names: list[str], spec: str | None) -> Done:
    chosen = select(timeline, names, spec)
    accepted = [each.thread for each in chosen if each.thread and can_be_acknowledged(timeline, each)]
    if accepted:
        acknowledge(timeline, accepted)
    return [_row(each) for each in accepted], [
        f"{each.standing.spec}  {each.standing.requirement_id}  "
        + ("acknowledged" if each.thread in accepted else f"is {each.state}: nothing to acknowledge")
        for each in chosen
    ]


def _mark(timeline: Timeline, names: list[str], spec: str | None, note: str | None) -> Done:
    marked = answers.out_of_date(timeline)
    chosen = select(timeline, names, spec, preferred=marked if note is None else ())
    threads = [each.thread for each in chosen if each.thread]
    for each in threads if note is None else ():
        if (each.spec, each.entry.id) not in marked:
            raise InputError(f"{each.spec}#{each.entry.id} is not marked as out of date: nothing to undo.")
    answers.mark_outdated(timeline, threads, note)
    what = "counts again" if note is None else "is marked as out of date, until it is edited"
    return [_row(each) for each in threads], [f"{each.spec}  {each.entry.id}  {what}" for each in threads]


def _approve(timeline: Timeline, tests: list[str], undo: bool) -> Done:
    node_ids = answers.approve(timeline, tests, undo=undo)
    what = "is no longer approved" if undo else "is approved, until its file changes"
    return list(node_ids), [f"{each}  {what}" for each in node_ids]


def _row(thread: Thread) -> dict[str, str]:
    return {"spec": thread.spec, "id": thread.entry.id, "fingerprint": thread.entry.fingerprint}
