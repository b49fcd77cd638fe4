"""What the test writer is given, and what it produces."""

from ..records import Record
from ..spec.context import context_digest, context_parts, context_sketch
from ..spec.records import Requirement, Spec
from .quotes import occurs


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
    """The spec's own interface block, which wins: the symbols then only say where its names live."""
    fixtures: list[Symbol] = []
    libraries: list[str] = []


class Proposal(Record):
    """An interface for code that does not exist yet."""

    path: str
    stub: str


class Clause(Record):
    """A part of a requirement that code could break while keeping the other parts."""

    text: str
    quote: str


class Split(Record):
    clauses: list[Clause]
    untestable: str | None


class Aim(Record):
    """A requirement, and those of its clauses that need mutants."""

    requirement: Requirement
    clauses: list[Clause]
    wanted: list[int]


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
    relies_on: list[str]
    objection: str | None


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
        return context_digest(self.spec, self.documents)

    @property
    def context_sketch(self) -> str:
        return context_sketch(context_parts(self.spec, self.documents))


class Batch(Record):
    """Requirements on the same code that share calls: for clauses, a first review and first mutants."""

    setting: Setting
    requirements: list[Requirement]

    @property
    def briefs(self) -> "dict[str, Brief]":
        return {each.id: Brief(setting=self.setting, requirement=each) for each in self.requirements}

    @property
    def subject(self) -> str:
        only, *others = self.briefs.values()
        return only.requirement.spec if others else only.subject


class Brief(Record):
    setting: Setting
    requirement: Requirement

    @property
    def subject(self) -> str:
        return f"{self.requirement.spec}#{self.requirement.id}"

    def among(self, requirements: list[Requirement]) -> Batch:
        return Batch(setting=self.setting, requirements=requirements or [self.requirement])

    def holds(self, quote: str) -> bool:
        return occurs(quote, self.requirement.source) or occurs(quote, self.requirement.text)

    def fingerprints_of(self, ids: list[str]) -> list[str]:
        """Of the other requirements among `ids`; a model may name some that do not exist."""
        others = (each for each in self.setting.spec.requirements if each.id != self.requirement.id)
        return sorted(each.fingerprint for each in others if each.id in ids)
