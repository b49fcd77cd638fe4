"""What is known at one revision. Each is made from its parents' and shares all that did not change."""

from typing import Literal, NamedTuple

from ..core.citations import Form
from ..core.spec import Status

Acknowledged = frozenset[tuple[str, str, str]]  # (spec, id, fingerprint)
Evidence = Literal["citation", "setting", "nearby", "only spec", "commit", "lock", "link"]


class Entry(NamedTuple):
    """As much of a requirement as its history needs."""

    id: str
    fingerprint: str
    text: str
    examples: str
    status: Status
    has_doctest: bool
    test_links: tuple[str, ...]
    """Its [@test] links, as node ids or paths from the project's root."""
    wording: str = ""
    """The fingerprint of its text and examples alone."""
    surroundings: str = ""


class Stamp(NamedTuple):
    commit: str | None
    """None for edits that are not committed."""
    time: int
    is_blind: bool = False
    """What came before it cannot be seen."""
    committed: int = 0
    """Later than `time` for a commit that was rebased, cherry-picked or amended."""


class Version(NamedTuple):
    fingerprint: str
    commit: str | None
    time: int
    wording: str = ""
    old: str = ""
    new: str = ""
    """The words that went and those that came."""
    part: str = ""
    """For a version of a spec's context: the part of it that changed."""


class RequirementHistory(NamedTuple):
    """One requirement through all its wordings."""

    lineage: str
    spec: str
    entry: Entry
    versions: tuple[Version, ...]
    former_names: tuple[tuple[str, str], ...] = ()

    def has_borne(self, spec: str, requirement_id: str) -> bool:
        return (spec, requirement_id) in ((self.spec, self.entry.id), *self.former_names)


class SpecState(NamedTuple):
    blob: str
    """Of the last revision that could be read."""
    lineages: tuple[str, ...]
    bearers: dict[str, tuple[str, ...]]
    """By the key of an id, who bears it; by that key and a dot, who is numbered under it."""
    families: tuple[str, ...]
    """The ways in which its ids are numbered."""
    tests: tuple[str, ...]
    targets: tuple[str, ...]
    test_links: tuple[tuple[str, str], ...]
    """(what it links to, lineage)"""
    fingerprints: tuple[str, ...]
    context: str
    sketch: str
    """Today's hashes of its context, as in a proof's basis."""
    contexts: dict[str, Version]
    """By each hash that its context has had. Those that differ only by typos share a version."""


class Requirements(NamedTuple):
    specs: dict[str, SpecState] = {}
    threads: dict[str, RequirementHistory] = {}
    removed: dict[str, RequirementHistory] = {}
    """The last version of each marks its removal."""
    aliases: dict[str, str] = {}
    """Lineages that a merge showed to be another's."""
    unreadable: tuple[str, ...] = ()
    """Specs of which no revision so far could be read."""
    held: dict[str, str] = {}
    """Specs that vanished as an unreadable one appeared, which may be their new name."""

    def find(self, lineage: str) -> RequirementHistory | None:
        if lineage not in self.threads:
            lineage = self.aliases.get(lineage, lineage)
        return self.threads.get(lineage) or self.removed.get(lineage)


class Reading(NamedTuple):
    """A requirement that a citation may mean, as it was when the test last changed."""

    lineage: str
    spec: str
    fingerprint: str
    is_known: bool = True
    """False if the test may be older than this wording."""
    is_in_group: bool = False
    came_with_test: bool = False
    """The commit that wrote the citation also worked on this spec."""


class Memory(NamedTuple):
    """Of one test function."""

    digest: str
    readings: dict[str, tuple[Reading, ...]]
    """By the key of the cited id."""
    syntaxes: tuple[str, ...] = ()
    """The digests of the syntax trees that it has had with these checks. The last is today's."""


class Link(NamedTuple):
    function: str
    label: str
    form: Form
    reading: Reading | None
    """None if no spec ever had that id."""
    evidence: Evidence


class Doubt(NamedTuple):
    """A citation that cannot be pinned on one spec."""

    label: str
    specs: tuple[str, ...]
    readings: tuple[Reading, ...]


class FileState(NamedTuple):
    blob: str
    memories: dict[str, Memory] = {}
    links: tuple[Link, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    is_waiting: bool = False
    """It cites an id that a later spec may define."""
    runs_scenarios: bool = False
    problem: str = ""
    """Why it cannot be parsed. The rest is then from the last revision that could be."""


class State(NamedTuple):
    tree: dict[str, str] = {}
    """The blob of each file that may be a spec, and of the lock."""
    requirements: Requirements = Requirements()
    files: dict[str, FileState] = {}
    first_seen: dict[str, tuple[str, bool]] = {}
    """By a test's checks and a lineage: the fingerprint that they first saw, and whether that is known."""
    meanings: dict[str, str] = {}
    """The whole fingerprint of each lock entry that holds only that of a wording."""


class Change(NamedTuple):
    lineage: str
    spec: str
    requirement_id: str
    change: Literal["added", "changed", "moved", "removed"]
    old_text: str | None
    new_text: str | None
    old_spec: str | None
    old_requirement_id: str | None


def texts_of(old: Entry, new: Entry) -> tuple[str, str]:
    """They include the examples and the surroundings only where those differ."""
    parts = [(old.text, new.text)]
    if old.fingerprint != new.fingerprint:
        others = [(old.examples, new.examples), (old.surroundings, new.surroundings)]
        parts += [(before, after) for before, after in others if before != after]
    before, after = ("\n".join(filter(None, side)) for side in zip(*parts, strict=True))
    return before, after


def change_between(old: RequirementHistory, spec: str, new: Entry) -> Change:
    before, after = texts_of(old.entry, new)
    is_changed = old.entry.fingerprint != new.fingerprint
    kind = "changed" if is_changed else "moved"
    return Change(old.lineage, spec, new.id, kind, before, after, old.spec, old.entry.id)
