"""Today's lag of each requirement, with its tests, and acknowledging it."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from ..base.errors import InputError
from ..core.answers import Acknowledgement
from ..spec.citing import key
from ..spec.naming import named_by
from .lock import Lock, change_lock
from .notes import listing
from .standing import LagState, Standing, TestLag
from .state import RequirementHistory
from .timeline import Timeline

SECONDS_PER_DAY = 86_400


class Lag(NamedTuple):
    standing: Standing
    thread: RequirementHistory | None
    """None for a cited id that no spec ever had."""
    line: int | None
    tests: list[TestLag]

    @property
    def state(self) -> LagState:
        return self.standing.state

    @property
    def name(self) -> tuple[str, str]:
        return self.standing.spec or "", self.standing.requirement_id

    @property
    def is_wanted(self) -> bool:
        """It is in today's spec, and not retired."""
        return self.state != "orphaned"

    @property
    def is_linked(self) -> bool:
        return self.state not in ("orphaned", "untested")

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


def wording_missed(timeline: Timeline, stale: list[Lag]) -> dict[str, tuple[str, str]]:
    """By lineage: the words that its oldest test was written for, and today's."""
    first_missed = {(each.standing.since_commit, each.standing.lineage) for each in stale}
    old, new = {}, {}
    for revision in timeline.revisions() if stale else ():
        for change in (each for each in revision.changes if each.change == "changed"):
            new[change.lineage] = change.new_text or ""
            if (revision.commit, change.lineage) in first_missed:
                old[change.lineage] = change.old_text or ""
    return {lineage: (text, new[lineage]) for lineage, text in old.items()}


def select(
    timeline: Timeline,
    names: list[str],
    spec: str | None,
    preferred: Collection[tuple[str, str]] | None = None,
) -> list[Lag]:
    """The requirement that each name means: an id, or `spec#id`. With no names, all that are stale.

    Where several specs have the id, it means the `preferred` one: by default, the stale one.
    """
    living = [each for each in lags(timeline) if each.line]
    if not names:
        return [each for each in _in_spec(living, spec) if each.state == "stale"]
    if preferred is None:
        preferred = {each.name for each in living if each.state == "stale"}
    chosen = {}
    for name in names:
        hint, _, label = name.replace("::", "#").rpartition("#")
        among = _in_spec(living, hint or spec)
        fitting = [each for each in among if key(each.standing.requirement_id) == key(label)]
        fitting = [each for each in fitting if each.standing.requirement_id == label] or fitting
        if not fitting:
            raise InputError(f"No requirement has the id {label}, and no file or folder has that name.")
        fitting = [each for each in fitting if each.name in preferred] or fitting
        if len(fitting) > 1:
            choices = listing([f"{each.standing.spec}#{label}" for each in fitting])
            raise InputError(f"Several specs have {label}. Say which: {choices}")
        chosen[fitting[0].standing.lineage] = fitting[0]
    return list(chosen.values())


def _in_spec(found: list[Lag], hint: str | None) -> list[Lag]:
    if not hint:
        return found
    specs = frozenset(each.standing.spec or "" for each in found)
    named = {hint} & specs or named_by((hint.removeprefix("./").rstrip("/"),), specs)
    if not named:
        raise InputError(f"No spec is called {hint}. There are {listing(sorted(specs))}.")
    return [each for each in found if each.standing.spec in named]


def can_be_acknowledged(timeline: Timeline, lag: Lag) -> bool:
    """It has tests in doubt, or its id's last bearer left some behind."""
    standing = lag.standing
    return standing.state in ("stale", "unknown") or any(
        (each.state, each.spec, each.requirement_id) == ("orphaned", standing.spec, standing.requirement_id)
        and each.lineage != standing.lineage
        for each in timeline.ledger.standings.values()
    )


def acknowledge(timeline: Timeline, threads: list[RequirementHistory]) -> None:
    """Each takes the place of the same requirement's earlier acknowledgement."""
    replaced = {
        (*name, fingerprint)
        for each in threads
        for name in ((each.spec, each.entry.id), *each.former_names)
        for version in each.versions
        for fingerprint in (version.fingerprint, version.wording)
    }
    new = [_acknowledgement(timeline, each) for each in threads]

    def change(lock: Lock) -> Lock:
        old = lock.acknowledgements
        kept = [each for each in old if (each.spec, each.requirement_id, each.fingerprint) not in replaced]
        return lock.model_copy(update={"acknowledgements": kept + new})

    change_lock(timeline.project.root, change)


def _acknowledgement(timeline: Timeline, thread: RequirementHistory) -> Acknowledgement:
    spec = timeline.state.requirements.specs[thread.spec]
    proofs = (each for each in timeline.ledger.proofs.values() if each.lineage == thread.lineage)
    return Acknowledgement(
        spec=thread.spec,
        requirement_id=thread.entry.id,
        fingerprint=thread.entry.fingerprint,
        context=spec.context,
        sketch=spec.sketch,
        neighbours={old: new for proof in proofs for old, new in proof.neighbours if old != new},
    )
