"""What the history of a project's specs and tests tells the rest of specloop."""

from ..base.records import Record


class Acknowledgement(Record):
    """A person's word that a requirement's tests still hold for this wording."""

    spec: str
    requirement_id: str
    fingerprint: str
    context: str = ""
    sketch: str = ""
    """These two are as in a proof's basis."""
    neighbours: dict[str, str] = {}
    """For each fingerprint that its generated tests rely on, the one that they hold for. Empty if gone."""


class CitedTest(Record):
    """One of the project's own test functions, and the requirement that it names."""

    node_id: str
    """Its pytest node id, without parameters."""
    spec: str
    requirement_id: str
    """Today's id of the requirement that had the cited id when the citation was written."""
    digest: str
    """Of the function's syntax tree."""
    why_stale: str = ""
    """What changed after the test did, unless someone acknowledged it."""

    @property
    def stale(self) -> bool:
        return bool(self.why_stale)


class GeneratedTests(Record):
    """How the tests of one of the lock's proofs stand to today's spec."""

    spec: str
    requirement_id: str
    why_stale: str
    neighbours: dict[str, str]
    """Today's fingerprint for each that the proof relies on. Empty for a requirement that is gone."""


class Outdated(Acknowledgement):
    """A person's word that the code is right and this wording is not."""

    note: str = ""


class Accepted(Record):
    """Findings that `baseline` let pass, for this wording."""

    spec: str
    requirement_id: str
    fingerprint: str
    """Empty for a requirement that is gone."""
    findings: list[str]
    tests: list[str] = []
    """The orphaned ones: any other is a new finding."""


class LockedLink(Record):
    label: str
    spec: str
    requirement_id: str
    fingerprint: str
    """The wording that the test has seen."""
    is_known: bool = True
    is_in_group: bool = False
    is_gone: bool = False


class LockedTest(Record):
    """What history told of a citing test, for clones that lack it. An ambiguous citation has no link."""

    digest: str
    """Of its syntax tree."""
    checks: str = ""
    """Of what it checks. Entries without this have fingerprints that leave out surroundings."""
    links: list[LockedLink] = []
