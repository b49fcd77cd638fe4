"""How far each requirement's tests lag behind it, at one revision."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ..core.spec import Status
from ..spec.citing import key
from .functions import WHOLE_FILE
from .proofs import ProofLag
from .state import Acknowledged, Doubt, Link, RequirementHistory, Requirements, Version
from .versions import is_acknowledged, missed_versions, what_changed

LagState = Literal["current", "stale", "untested", "orphaned", "unknown"]
_WORST_FIRST = ("orphaned", "stale", "unknown", "current")
UNDEFINED = "undefined:"  # opens the stand-in lineage of an id that is cited but was never defined


class TestLag(NamedTuple):
    path: str
    link: Link
    state: LagState
    missed: tuple[Version, ...]
    why: str = ""
    """What changed, if it is stale."""

    @property
    def node_id(self) -> str:
        return "::".join(filter(None, (self.path, self.link.function)))

    @property
    def only_traces(self) -> bool:
        """It is too wide to say what a failure means."""
        link = self.link
        is_in_docstring = link.function == WHOLE_FILE and link.form not in ("link", "generated")
        return is_in_docstring or link.form == "case" or bool(link.reading and link.reading.is_in_group)


class Standing(NamedTuple):
    lineage: str
    spec: str | None
    requirement_id: str
    status: Status | None
    state: LagState
    revisions_behind: int
    since: int | None
    """When the first change that a test has missed was made."""
    since_commit: str | None
    tests: int


def lineage_of(link: Link, requirements: Requirements, acknowledged: Acknowledged) -> str | None:
    """None for a link that no longer matters."""
    thread = link.reading and requirements.find(link.reading.lineage)
    if not link.reading or not thread:
        return UNDEFINED + key(link.label)
    if thread.lineage in requirements.threads:
        return thread.lineage
    if link.reading.is_in_group:
        return None
    # One that was rewritten beyond recognition hands its tests to its id's new bearer, once acknowledged.
    spec = requirements.specs.get(thread.spec)
    for lineage in spec.bearers.get(key(thread.entry.id), ()) if spec else ():
        heir = requirements.threads[lineage]
        if any(is_acknowledged(heir, each, acknowledged) for each in heir.versions):
            return lineage
    return thread.lineage


def tests_of(
    lineage: str,
    links: Iterable[tuple[str, Link]],
    requirements: Requirements,
    acknowledged: Acknowledged,
    proofs: dict[str, ProofLag],
) -> list[TestLag]:
    """The narrowest: a module's docstring counts only where no test function cites the requirement."""
    found = list(_lags(lineage, links, requirements, acknowledged, proofs))
    is_alive = lineage in requirements.threads
    return (is_alive and [each for each in found if not each.only_traces]) or found


def standing_of(lineage: str, tests: list[TestLag], requirements: Requirements) -> Standing | None:
    """The worst test speaks for all. None for what is gone and has left no test behind."""
    thread = requirements.find(lineage)
    is_wanted = lineage in requirements.threads and thread and thread.entry.status != "retired"
    if not thread:
        return (
            Standing(lineage, None, tests[0].link.label, None, "orphaned", 0, None, None, len(tests))
            if tests
            else None
        )
    if not tests and not is_wanted:
        return None
    states: set[LagState] = {each.state for each in tests}
    if thread.entry.has_doctest:
        states.add("current")
    state = min(states, key=_WORST_FIRST.index) if states else "untested"
    missed = max((each.missed for each in tests), key=len, default=())
    since = missed[0] if missed else None
    return Standing(
        lineage,
        thread.spec,
        thread.entry.id,
        thread.entry.status,
        state,
        sum(1 for each in missed if each.fingerprint),
        (since and since.time) or None,
        since and since.commit,
        len(tests) + thread.entry.has_doctest,
    )


def may_lag(doubt: Doubt, requirements: Requirements, acknowledged: Acknowledged) -> list[RequirementHistory]:
    """The meanings of a citation under which its test would be stale or orphaned."""
    threads = ((requirements.find(each.lineage), each.fingerprint) for each in doubt.readings)
    return [thread for thread, seen in threads if thread and missed_versions(thread, seen, acknowledged)]


def _lags(
    lineage: str,
    links: Iterable[tuple[str, Link]],
    requirements: Requirements,
    acknowledged: Acknowledged,
    proofs: dict[str, ProofLag],
) -> Iterator[TestLag]:
    thread = requirements.find(lineage)
    for path, link in links:
        if not thread or not link.reading:
            yield TestLag(path, link, "orphaned", ())
            continue
        is_vouched_for = is_acknowledged(thread, thread.versions[-1], acknowledged)
        missed = missed_versions(thread, link.reading.fingerprint, acknowledged)
        why = what_changed(thread.entry.id, missed) if missed else ""
        if link.form == "generated" and (proof := proofs.get(path)) and proof.lineage == lineage:
            missed, why = proof.missed, proof.why
        if lineage not in requirements.threads or thread.entry.status == "retired":
            yield TestLag(path, link, "orphaned", missed)
        elif missed:
            yield TestLag(path, link, "stale", missed, why)
        else:
            yield TestLag(path, link, "current" if link.reading.is_known or is_vouched_for else "unknown", ())
