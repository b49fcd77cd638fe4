"""What the history of a project's specs and tests tells the rest of specloop."""

from ..records import Record


class Acknowledgement(Record):
    """A person's word that a requirement's tests still hold for this wording."""

    spec: str
    requirement_id: str
    fingerprint: str


class CitedTest(Record):
    """One of the project's own test functions, and the requirement that it names."""

    node_id: str
    """Its pytest node id, without parameters."""
    spec: str
    requirement_id: str
    """Today's id of the requirement that bore the cited id when the citation was written."""
    digest: str
    """Of the function's syntax tree."""
    stale: bool = False
    """The requirement changed after the test did, and nobody acknowledged it."""
