"""What validation establishes about a requirement's tests."""

from typing import Literal

from ..records import Record
from ..testgen.records import Clause, Contract

Origin = Literal["generated", "example", "cited"]
Trust = Literal["sound", "broken", "vacuous", "flaky", "overstrict", "stale", "unvalidated"]


class Check(Record):
    """One test function of one requirement."""

    node_id: str
    origin: Origin
    digest: str = ""
    """Of its syntax tree, for a cited test; of its text, for an example."""
    trust: Trust = "unvalidated"
    why: str = ""
    quote: str = ""
    """The spec's words that a failure of this test breaks."""
    relies_on: list[str] = []
    """Fingerprints of other requirements whose violation would make it fail too."""

    @property
    def name(self) -> str:
        return self.node_id.partition("::")[2]

    def rated(self, trust: Trust, why: str = "") -> "Check":
        return self.model_copy(update={"trust": trust, "why": why})


class Question(Record):
    """An ambiguity, for the spec's author."""

    input: str
    answers: list[str]
    proposed_sentence: str


class Kill(Record):
    """An aimed mutant that judges called a violation, and the tests that caught it."""

    mutant: str
    clause: int
    description: str
    killed_by: list[str]


class Basis(Record):
    """The hashes that evidence is bound to."""

    requirement: str
    neighbours: list[str]
    context: str
    interface: dict[str, str]
    tests: str


class Proof(Record):
    """A requirement's tests and the evidence for them: an entry of the lock."""

    spec: str
    requirement_id: str
    basis: Basis
    spec_fingerprint: str
    """Of all the spec's requirements when the tests last ran against known-good code."""
    targets: list[str]
    models: str
    """A hash of the models that made it: other models may do better."""
    path: str
    clauses: list[Clause]
    contract: Contract = Contract()
    checks: list[Check] = []
    kills: list[Kill] = []
    questions: list[Question] = []
    repairs: list[str] = []
    untestable: str | None = None
    doubt: str | None = None
    """Why the project may break the requirement although no sound test shows it."""


class Frozen(Record):
    proof: Proof
    source: str = ""
    """The sound generated tests, without the file's header."""
