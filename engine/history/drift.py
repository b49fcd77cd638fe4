"""Which requirements changed: commit by commit, or on balance between two revisions."""

from collections.abc import Iterator
from typing import NamedTuple

from ..errors import InputError
from .state import Change, Requirements, Stamp, change_between
from .threads import follow
from .timeline import Timeline


class Drift(NamedTuple):
    commit: str | None
    time: int | None
    change: Change


def drift_log(timeline: Timeline) -> list[Drift]:
    """Oldest first."""
    found = [
        Drift(each.commit, each.time, change) for each in timeline.revisions() for change in each.changes
    ]
    return _of_specs_asked_for(found, timeline)


def drift_between(timeline: Timeline, older: str, newer: str | None) -> list[Drift]:
    """`newer` is the work tree if it is None. A change that was undone in between makes no row."""
    if not timeline.repository:
        raise InputError(f"{older} cannot be looked up: {timeline.why_no_git}.")
    first, last = timeline.repository.resolve(older), newer and timeline.repository.resolve(newer)
    before = timeline.state_at(first).requirements
    after = (timeline.state_at(last) if last else timeline.state).requirements
    if timeline.boundary:  # The two may share no commit, so they are compared directly.
        blobs = {path: spec.blob for path, spec in after.specs.items()}
        found = [
            Drift(last, None, each) for each in follow([before], blobs, Stamp(last, 0), timeline.sources)[1]
        ]
    else:
        found = list(_difference(before, after, last))
    return _of_specs_asked_for(found, timeline)


def _difference(before: Requirements, after: Requirements, commit: str | None) -> Iterator[Drift]:
    """Each row bears the commit that last reworded the requirement, where that lies in between."""
    unmatched = {(after.find(lineage) or each).lineage: each for lineage, each in before.threads.items()}
    for _, spec in sorted(after.specs.items()):
        for new in (after.threads[lineage] for lineage in spec.lineages):
            old, latest = unmatched.pop(new.lineage, None), new.versions[-1]
            name = (new.lineage, new.spec, new.entry.id)
            if not old:
                yield Drift(
                    latest.commit, latest.time, Change(*name, "added", None, new.entry.text, None, None)
                )
                continue
            change = change_between(old, new.spec, new.entry)._replace(lineage=new.lineage)
            if old.entry.fingerprint != new.entry.fingerprint:
                when = (commit, None) if latest in old.versions else (latest.commit, latest.time)
                yield Drift(*when, change)
            elif (old.spec, old.entry.id) != (new.spec, new.entry.id):
                yield Drift(commit, None, change)
    for lineage, old in unmatched.items():
        end = after.removed[lineage].versions[-1] if lineage in after.removed else None
        name = (old.spec, old.entry.id)
        when = (end.commit, end.time) if end else (commit, None)
        yield Drift(*when, Change(lineage, *name, "removed", old.entry.text, None, *name))


def _of_specs_asked_for(found: list[Drift], timeline: Timeline) -> list[Drift]:
    requirements = timeline.state.requirements
    asked_for = {spec.path for spec in timeline.project.specs}
    if asked_for >= requirements.specs.keys():
        return found
    return [
        each
        for each in found
        if each.change.spec in asked_for
        or ((thread := requirements.find(each.change.lineage)) and thread.spec in asked_for)
    ]
