"""specloop ack"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..engine.base.errors import ExitStatus, InputError
from ..engine.base.files import specloop_home
from ..engine.base.settings import Options
from ..engine.history import answers
from ..engine.history.gate import edited_files
from ..engine.history.lag import acknowledge, can_be_acknowledged, select
from ..engine.history.lock import read_lock
from ..engine.history.state import RequirementHistory
from ..engine.history.timeline import Timeline, open_timeline
from ..flows.run import load_project
from . import lag_report as report
from .check import advice_on_files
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
    reject: Annotated[list[str] | None, Parameter(negative=())] = None,
    undo: Flag = False,
    json: Flag = False,
) -> ExitStatus:
    """Accept a rewording: its tests still hold. Or take over or reject a test, or call a spec out of date.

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
        Approve a generated test, by its node id, or all those in a file. This takes the file over, with
        your edits: specloop no longer rewrites it. May be repeated.
    reject
        Remove a wrong generated test, by its node id, or a whole file, even one that you have deleted.
        No test is written for its requirement until the wording changes. May be repeated.
    undo
        Take back --spec-outdated, --test or --reject.
    json
        Print one JSON object.
    """
    place, names = (path, list(ids)) if path else path_among(ids)
    tests = test or reject
    if tests and (names or all or spec_outdated or spec or (test and reject)):
        raise InputError(f"{'--test' if test else '--reject'} goes alone, or with --undo.")
    if note is not None and (undo or not spec_outdated):
        raise InputError("--note goes with --spec-outdated.")
    if (spec_outdated or undo) and not tests and (all or not names):
        raise InputError("Name the requirements, as ID or SPEC#ID.")
    if not tests and bool(names) == all:
        raise InputError(
            "Name the requirements to acknowledge, or give --all. `specloop lag` lists the stale ones."
        )
    project = report.project_at(place)
    if project.problems and not tests:
        raise InputError("\n".join(project.problems))
    with open_timeline(project, specloop_home()) as timeline:
        if test:
            field, (rows, lines) = "approved", _take_over(timeline, test, undo)
        elif reject:
            field, (rows, lines) = "rejected", _reject(timeline, reject, undo)
        elif spec_outdated or undo:
            field, (rows, lines) = "out_of_date", _mark(timeline, names, spec, None if undo else note or "")
        else:
            field, (rows, lines) = "acknowledged", _acknowledge(timeline, names, spec)
        edited = edited_files(timeline, read_lock(project.root))
    if json:
        print_json({"undone" if undo else field: rows})
    else:
        changed = "specloop.lock and the tests" if tests else "specloop.lock"
        lines += [f"Commit {changed} to keep this."] * bool(rows)
        report.show([*(lines or ["No test is stale."]), *advice_on_files(edited)])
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


def _take_over(timeline: Timeline, tests: list[str], undo: bool) -> Done:
    from ..engine.stages import take_over as generated  # slow to import

    if undo:
        node_ids = generated.undo_approval(timeline, tests)
        return list(node_ids), [f"{each}  is no longer approved" for each in node_ids]
    done = generated.take_over(timeline, load_project(timeline.project.root, Options()).store(), tests)
    lines = [f"{each}  is approved, until its file changes" for each in done.named]
    return list(done.named), [*lines, *done.notes]


def _reject(timeline: Timeline, tests: list[str], undo: bool) -> Done:
    from ..engine.stages import take_over as generated

    if undo:
        names = generated.undo_rejection(timeline, tests)
        return list(names), [f"{each}  may be written again" for each in names]
    done = generated.reject(timeline, load_project(timeline.project.root, Options()).store(), tests)
    return list(done.named), [*(f"{each}  is rejected" for each in done.named), *done.notes]


def _row(thread: RequirementHistory) -> dict[str, str]:
    return {"spec": thread.spec, "id": thread.entry.id, "fingerprint": thread.entry.fingerprint}
