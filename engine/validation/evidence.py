"""The recorded facts that a verdict follows from: what was known before the tests ran, and what they did."""

from ..records import Record
from ..spec.records import Requirement, SpecSettings
from ..trials.records import Case, Variant
from .records import Check, Origin, Proof, Setback

SPEC_EXAMPLES = "examples"
"""The id under which a spec's own examples are run, those that belong to no one requirement."""


class PlannedTest(Record):
    """One test function of one requirement, before it runs."""

    node_id: str
    origin: Origin
    stale: str = ""
    """What changed in the spec after the test was written."""
    unreadable: str = ""
    """Why doctest cannot run this example."""
    validation: Check | None = None
    """What came of running it on known-good code, if that still holds."""
    code_change: str = ""
    """How the code's interface changed, if that is why it has no validation."""
    approved: bool = False
    also_cites: list[str] = []

    @property
    def name(self) -> str:
        return self.node_id.partition("::")[2]

    @property
    def is_authors_word(self) -> bool:
        return self.origin != "generated" or self.approved


class TestRuns(Record):
    """What one test did in this run."""

    on_project: list[Case] = []
    """The first run, and its repeats in other orders and with other hash seeds."""
    on_stub: Case | None = None
    on_known_good: list[Case] = []
    tripped_by: list[str] = []
    """The fingerprints of other failing requirements whose mutants make it fail."""


class Dossier(Record):
    """All that bears on one requirement's verdict, short of running its tests on today's code."""

    requirement: Requirement
    targets: list[str] = []
    tests: list[PlannedTest] = []
    files: dict[str, str] = {}
    """The test files that specloop wrote for it."""
    discarded: list[Check] = []
    proof: Proof | None = None
    source_of_evidence: str | None = None
    outdated: bool = False
    unwritten: list[str] = []
    trouble: str | None = None
    setback: Setback | None = None
    located_by: str = ""
    disowned: bool = False
    accepted: list[str] = []
    """The findings on it that the baseline lets pass."""
    mutants: list[Variant] = []
    is_spec_examples: bool = False

    def judges_quote(self, case: Case) -> str:
        """The words that judges said this very result breaks."""
        findings = self.proof.findings if self.proof and not self.outdated else []
        return next((each.quote for each in findings if each.failure == case.fingerprint), "")


class Lineup(Record):
    """The requirements of one spec, with their tests."""

    spec: str
    settings: SpecSettings = SpecSettings()
    dossiers: list[Dossier]


class SuppliedMutant(Record):
    """A file of the `known_bad` setting, and the tests that caught it."""

    path: str
    variant: Variant
    killed_by: list[str]


class Examination(Record):
    """What the tests of one spec did in this run."""

    runs: dict[str, TestRuns] = {}
    """By node id. A test that could not be run is missing."""
    supplied_mutants: dict[str, list[SuppliedMutant]] = {}
    """By requirement id."""
    known_good: dict[str, Variant] = {}
