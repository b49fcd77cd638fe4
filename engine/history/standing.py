"""How far each requirement's tests lag behind it, at one revision."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ..citations.labels import key
from ..spec.records import Status
from .functions import WHOLE_FILE
from .state import Acknowledged, Doubt, Link, Requirements, Thread, Version

LagState = Literal["current", "stale", "untested", "orphaned", "unknown"]
_WORST_FIRST = ("orphaned", "stale", "unknown", "current")
UNDEFINED = "undefined:"  # opens the stand-in lineage of an id that is cited but was never defined


class TestLag(NamedTuple):
    path: str
    link: Link
    state: LagState
    missed: tuple[Version, ...]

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
        if any(_is_acknowledged(heir, each, acknowledged) for each in heir.versions):
            return lineage
    return thread.lineage


def tests_of(
    lineage: str, links: Iterable[tuple[str, Link]], requirements: Requirements, acknowledged: Acknowledged
) -> list[TestLag]:
    """The narrowest: a module's docstring counts only where no test function cites the requirement."""
    found = list(_lags(lineage, links, requirements, acknowledged))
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
        since and since.time,
        since and since.commit,
        len(tests) + thread.entry.has_doctest,
    )


def may_lag(doubt: Doubt, requirements: Requirements, acknowledged: Acknowledged) -> list[Thread]:
    """The meanings of a citation under which its test would be stale or orphaned."""
    threads = ((requirements.find(each.lineage), each.fingerprint) for each in doubt.readings)
    return [thread for thread, seen in threads if thread and _missed(thread, seen, acknowledged)]


def _lags(
    lineage: str, links: Iterable[tuple[str, Link]], requirements: Requirements, acknowledged: Acknowledged
) -> Iterator[TestLag]:
    thread = requirements.find(lineage)
    for path, link in links:
        if not thread or not link.reading:
            yield TestLag(path, link, "orphaned", ())
            continue
        is_vouched_for = _is_acknowledged(thread, thread.versions[-1], acknowledged)
        missed = _missed(thread, link.reading.fingerprint, acknowledged)
        if lineage not in requirements.threads or thread.entry.status == "retired":
            yield TestLag(path, link, "orphaned", missed)
        elif missed:
            yield TestLag(path, link, "stale", missed)
        else:
            yield TestLag(path, link, "current" if link.reading.is_known or is_vouched_for else "unknown", ())


def _missed(thread: Thread, seen: str, acknowledged: Acknowledged) -> tuple[Version, ...]:
    for index in range(len(thread.versions) - 1, -1, -1):
        version = thread.versions[index]
        if version.fingerprint == seen or _is_acknowledged(thread, version, acknowledged):
            return thread.versions[index + 1 :]
    return thread.versions[-1:]  # The test saw a wording that this history does not hold.


def _is_acknowledged(thread: Thread, version: Version, acknowledged: Acknowledged) -> bool:
    names = ((thread.spec, thread.entry.id), *thread.former_names) if acknowledged else ()
    return any((*name, version.fingerprint) in acknowledged for name in names)
