"""What the test writer is given, and what it produces."""

from ..records import Record, digest
from ..spec.records import Requirement, Spec


class Symbol(Record):
    """One piece of the interface: a signature, a class's public face, or a fixture."""

    module: str
    name: str
    text: str


class Interface(Record):
    """All that the test writer learns of the code."""

    modules: list[str]
    symbols: list[Symbol]
    declared: str | None = None
    """The spec's own interface block, which takes the place of the symbols."""
    fixtures: list[Symbol] = []
    libraries: list[str] = []
    python_version: str = ""


class Clause(Record):
    """A part of a requirement that code could break while keeping the other parts."""

    text: str
    quote: str


class Split(Record):
    clauses: list[Clause]
    untestable: str | None = None
    """Why no test can decide the requirement, where a judge agreed."""


class Contract(Record):
    preconditions: list[str] = []
    postconditions: list[str] = []
    unchecked: list[str] = []
    """What the spec leaves open."""
    relies_on: list[str] = []
    """Ids of the neighbouring requirements that the tests take for granted."""


class Draft(Record):
    contract: Contract
    source: str


class Remark(Record):
    """The critic's reading of one test function."""

    test: str
    quote: str
    relies_on: list[str] = []
    objection: str | None = None


class Critique(Record):
    remarks: list[Remark]


class Setting(Record):
    """What every writer of tests, alternatives and rulings for a spec's targets is shown."""

    spec: Spec
    documents: dict[str, str] = {}
    targets: list[str]
    interface: Interface

    @property
    def context_fingerprint(self) -> str:
        settings = self.spec.settings
        return digest(self.spec.context_fingerprint, self.documents, settings.left_open, settings.edge_cases)[
            :16
        ]

    @property
    def spec_fingerprint(self) -> str:
        return digest(sorted((each.fingerprint, each.status) for each in self.spec.requirements))[:16]


class Brief(Record):
    setting: Setting
    requirement: Requirement

    @property
    def subject(self) -> str:
        return f"{self.requirement.spec}#{self.requirement.id}"
