"""What the test writer is given, and what it produces."""

from typing import ClassVar

from ..base.records import Record, digest
from ..base.text import words_in
from .quotes import occurs
from .spec import Requirement, Spec
from .tests import PlannedTest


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
    wording: str = ""
    """The template that holds what prompts say of the language."""

    def hashes(self, tests: str | None = None) -> dict[str, str]:
        """Given tests, of only the parts that they name, so that a new function leaves their proof whole."""
        words = words_in(tests or "")
        named = [each for each in self.symbols + self.fixtures if tests is None or each.name in words]
        return {f"{each.module}.{each.name}": digest(each.text)[:12] for each in named}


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
    provisional: ClassVar[bool] = False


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
    provisional: ClassVar[bool] = False


class Remark(Record):
    """The critic's reading of one test function."""

    test: str
    quote: str
    relies_on: list[str]
    objection: str | None


class Critique(Record):
    remarks: list[Remark]


class PromptContext(Record):
    """What every writer of tests, alternatives and rulings for a spec's targets is shown."""

    spec: Spec
    documents: dict[str, str] = {}
    targets: list[str]
    interface: Interface
    fingerprint: str = ""
    """Of all that the writers are shown besides requirements and code."""
    sketch: str = ""
    """Like `fingerprint`, but a mended typo leaves it as it is."""

    @property
    def subject(self) -> str:
        return self.spec.path

    @property
    def group(self) -> tuple[str, ...]:
        """The same for the requirements of one spec that have the same targets."""
        return self.spec.path, *self.targets


class Batch(Record):
    """Requirements on the same code that share calls: for clauses, a first review and first mutants."""

    context: PromptContext
    requirements: list[Requirement]

    @property
    def requests(self) -> "dict[str, ProofRequest]":
        return {each.id: ProofRequest(context=self.context, requirement=each) for each in self.requirements}

    @property
    def subject(self) -> str:
        only, *others = self.requests.values()
        return only.requirement.spec if others else only.subject


class ProofRequest(Record):
    """One requirement to be proved, with the tests that its author already gave it."""

    context: PromptContext
    requirement: Requirement
    path: str = ""
    """Of the file for its generated tests."""
    group_digest: str = ""
    """A hash of all the requirements that have its targets."""
    batch: list[Requirement] = []
    """The requirements that it shares model calls with, itself included."""
    companions: list[str] = []
    """The ids of those among them whose first tests are reviewed in one call."""
    own: list[PlannedTest] = []
    """Its examples and the tests that cite it."""
    own_files: dict[str, str] = {}
    edited: str | None = None
    """The generated file as someone has edited it: it is validated, but never rewritten."""
    project_runs: bool = True
    """False while the code is still to be written."""

    @property
    def subject(self) -> str:
        return f"{self.requirement.spec}#{self.requirement.id}"

    @property
    def current_tests(self) -> list[PlannedTest]:
        return [test for test in self.own if not test.stale and not test.unreadable]

    def among(self, requirements: list[Requirement]) -> Batch:
        return Batch(context=self.context, requirements=requirements or [self.requirement])

    def holds(self, quote: str) -> bool:
        return occurs(quote, self.requirement.source) or occurs(quote, self.requirement.text)

    def fingerprints_of(self, ids: list[str]) -> list[str]:
        """Of the other requirements among `ids`; a model may name some that do not exist."""
        others = (each for each in self.context.spec.requirements if each.id != self.requirement.id)
        return sorted(each.fingerprint for each in others if each.id in ids)
