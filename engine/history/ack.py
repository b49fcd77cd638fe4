"""What `specloop ack` does to requirements: it acknowledges a rewording, or calls a spec out of date."""

from collections.abc import Collection

from ..base.errors import InputError
from ..core.answers import Acknowledgement, Outdated
from ..spec.citing import key
from ..spec.naming import named_by
from .answers import applying, out_of_date
from .lag import Lag
from .lock import Lock, change_lock
from .notes import listing
from .state import RequirementHistory
from .timeline import Timeline
from .upgrade import with_whole_fingerprints


def acknowledge(
    timeline: Timeline, names: list[str], spec: str | None
) -> tuple[list[Lag], list[RequirementHistory]]:
    """Returns those that the names mean, and those among them that had something to acknowledge.

    Each takes the place of the same requirement's earlier acknowledgement.
    """
    chosen = _select(timeline, names, spec)
    histories = [lag.history for lag in chosen if lag.history and _can_be_acknowledged(timeline, lag)]
    replaced = {
        (*name, fingerprint)
        for history in histories
        for name in (history.name, *history.former_names)
        for version in history.versions
        for fingerprint in (version.fingerprint, version.wording)
    }
    new = [_acknowledgement(timeline, history) for history in histories]

    def change(lock: Lock) -> Lock:
        kept = [
            old
            for old in lock.acknowledgements
            if (old.spec, old.requirement_id, old.fingerprint) not in replaced
        ]
        return lock.model_copy(update={"acknowledgements": kept + new})

    if new:
        change_lock(timeline.project.root, change)
    return chosen, histories


def mark_outdated(
    timeline: Timeline, names: list[str], spec: str | None, note: str | None
) -> list[RequirementHistory]:
    """With no note at all, the mark is taken away. Marks that have lapsed are dropped."""
    marked = out_of_date(timeline)
    lags = _select(timeline, names, spec, preferred=marked if note is None else ())
    chosen = {lag.name: lag.history for lag in lags if lag.history}
    if note is None and (unmarked := [name for name in chosen if name not in marked]):
        raise InputError(f"{'#'.join(unmarked[0])} is not marked as out of date: nothing to undo.")
    new = [
        Outdated(spec=path, requirement_id=label, fingerprint=history.requirement.fingerprint, note=note)
        for (path, label), history in chosen.items()
        if note is not None
    ]

    def change(lock: Lock) -> Lock:
        applies = dict(applying(timeline, with_whole_fingerprints(lock, timeline.state).outdated))
        kept = [mark for name, mark in applies.items() if name not in chosen]
        kept += [mark for mark in lock.outdated if mark.spec in timeline.state.requirements.unreadable]
        return lock.model_copy(update={"outdated": kept + new})

    change_lock(timeline.project.root, change)
    return list(chosen.values())


def _select(
    timeline: Timeline,
    names: list[str],
    spec: str | None,
    preferred: Collection[tuple[str, str]] | None = None,
) -> list[Lag]:
    """The requirement that each name means: an id, or `spec#id`. With no names, all that are stale.

    Where several specs have the id, it means the `preferred` one: by default, the stale one.
    """
    living = [each for each in timeline.lags if each.line]
    if not names:
        return [each for each in _in_spec(living, spec) if each.state == "stale"]
    if preferred is None:
        preferred = {each.name for each in living if each.state == "stale"}
    chosen = {}
    for name in names:
        hint, _, label = name.replace("::", "#").rpartition("#")
        among = _in_spec(living, hint or spec)
        fitting = [each for each in among if key(each.requirement_id) == key(label)]
        fitting = [each for each in fitting if each.requirement_id == label] or fitting
        if not fitting:
            raise InputError(f"No requirement has the id {label}, and no file or folder has that name.")
        fitting = [each for each in fitting if each.name in preferred] or fitting
        if len(fitting) > 1:
            choices = listing([f"{each.spec}#{label}" for each in fitting])
            raise InputError(f"Several specs have {label}. Say which: {choices}")
        chosen[fitting[0].lineage] = fitting[0]
    return list(chosen.values())


def _in_spec(found: list[Lag], hint: str | None) -> list[Lag]:
    if not hint:
        return found
    specs = frozenset(each.spec or "" for each in found)
    named = {hint} & specs or named_by((hint.removeprefix("./").rstrip("/"),), specs)
    if not named:
        raise InputError(f"No spec is called {hint}. There are {listing(sorted(specs))}.")
    return [each for each in found if each.spec in named]


def _can_be_acknowledged(timeline: Timeline, lag: Lag) -> bool:
    """It has tests in doubt, or a removed requirement with the same id left some behind."""
    others = (other for other in timeline.all_lags.values() if other.lineage != lag.lineage)
    return lag.state in ("stale", "unknown") or any(
        other.state == "orphaned" and other.name == lag.name for other in others
    )


def _acknowledgement(timeline: Timeline, history: RequirementHistory) -> Acknowledgement:
    spec = timeline.state.requirements.specs[history.spec]
    proofs = (each for each in timeline.proofs.values() if each.lineage == history.lineage)
    return Acknowledgement(
        spec=history.spec,
        requirement_id=history.requirement.id,
        fingerprint=history.requirement.fingerprint,
        context=spec.context,
        sketch=spec.sketch,
        neighbours={old: new for proof in proofs for old, new in proof.neighbours if old != new},
    )
