"""Today's lag of each requirement, with its tests, and acknowledging it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from ..citations.labels import key
from ..citations.scope import named_by
from ..errors import InputError
from ..lock import write_lock
from .notes import listing
from .records import Acknowledgement
from .standing import Standing, TestLag
from .state import Thread
from .timeline import Timeline

SECONDS_PER_DAY = 86_400


class Lag(NamedTuple):
    standing: Standing
    thread: Thread | None
    """None for a cited id that no spec ever had."""
    line: int | None
    tests: list[TestLag]

    @property
    def days_behind(self) -> int:
        since = self.standing.since
        return max(0, int(datetime.now(UTC).timestamp() - since) // SECONDS_PER_DAY) if since else 0


def lags(timeline: Timeline) -> list[Lag]:
    """In the order of the specs that were asked for; then what is gone and has left tests behind."""
    requirements, specs = timeline.state.requirements, timeline.project.specs
    lines = {(spec.path, each.id): each.line for spec in specs for each in spec.requirements}
    asked_for = {spec.path for spec in specs}
    is_whole_project = asked_for >= requirements.specs.keys()
    found = []
    for lineage, standing in timeline.ledger.standings.items():
        if is_whole_project or standing.spec in asked_for:
            line = (
                lines.get((standing.spec or "", standing.requirement_id))
                if lineage in requirements.threads
                else None
            )
            found.append(Lag(standing, requirements.find(lineage), line, timeline.ledger.tests(lineage)))
    return sorted(
        found, key=lambda each: (not each.line, each.standing.spec or "", each.line or 0, each.standing)
    )


def select(timeline: Timeline, names: Iterable[str], spec: str | None) -> list[Lag]:
    """The requirement that each name means: an id, or `spec#id`."""
    living = [each for each in lags(timeline) if each.line]
    chosen = []
    for name in names:
        hint, _, label = name.replace("::", "#").rpartition("#")
        fitting = [each for each in living if each.standing.requirement_id == label]
        fitting = fitting or [each for each in living if key(each.standing.requirement_id) == key(label)]
        if hint := hint or spec:
            specs = named_by(
                (hint.removeprefix("./"),), frozenset(each.path for each in timeline.project.specs)
            )
            fitting = [each for each in fitting if each.standing.spec in specs]
        if not fitting:
            raise InputError(f"No requirement has the id {label}{f' in {hint}' if hint else ''}.")
        if len(fitting) > 1:
            behind = [each for each in fitting if each.standing.state == "stale"]
            if len(behind) != 1:
                choices = listing([f"{each.standing.spec}#{label}" for each in behind or fitting])
                raise InputError(f"Several specs have {label}. Say which: {choices}")
            fitting = behind
        chosen += fitting
    return chosen


def can_be_acknowledged(timeline: Timeline, lag: Lag) -> bool:
    """It has tests in doubt, or its id's last bearer left some behind."""
    standing = lag.standing
    return standing.state in ("stale", "unknown") or any(
        (each.state, each.spec, each.requirement_id) == ("orphaned", standing.spec, standing.requirement_id)
        and each.lineage != standing.lineage
        for each in timeline.ledger.standings.values()
    )


def acknowledge(timeline: Timeline, threads: list[Thread]) -> None:
    """Each takes the place of the same requirement's earlier acknowledgement."""
    replaced = {
        (*name, version.fingerprint)
        for each in threads
        for name in ((each.spec, each.entry.id), *each.former_names)
        for version in each.versions
    }
    kept = [
        each
        for each in timeline.lock.acknowledgements
        if (each.spec, each.requirement_id, each.fingerprint) not in replaced
    ]
    new = [
        Acknowledgement(spec=each.spec, requirement_id=each.entry.id, fingerprint=each.entry.fingerprint)
        for each in threads
    ]
    write_lock(timeline.project.root, timeline.lock.model_copy(update={"acknowledgements": kept + new}))
