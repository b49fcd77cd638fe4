"""What the agent is asked for, what it hands in, and how that is judged."""

from datetime import datetime
from typing import Literal

from ..records import Record
from ..spec.records import Requirement, Spec
from ..validation.blame import Violation
from ..wording import count

Status = Literal["success", "stuck", "max_iterations", "budget", "spec_conflict"]
Changes = dict[str, str | None]
"""New text by path; None removes a file."""


class Feature(Record):
    requirement: Requirement
    tests: list[str]
    generated: list[str]
    """Those of its tests of which some scenarios are held back."""


class Goal(Record):
    specs: list[Spec]
    features: list[Feature]
    targets: list[str]
    test_files: dict[str, str]
    hidden: list[str]
    """Known-good and known-bad code, which the agent neither sees nor changes."""
    excused: list[str]
    """The project's tests that are stale or too strict, and that correct code may therefore break."""


class Miss(Record):
    """A requirement whose tests do not all pass."""

    requirement: Requirement
    shown: list[Violation]
    cases: list[str]
    """Every failing case, the held-back ones included."""


class Score(Record):
    misses: list[Miss] = []
    regressions: list[Violation] = []
    """The project's own tests that passed before."""
    tampering: str | None = None
    provisional: bool = False

    @property
    def failures(self) -> list[str]:
        cases = [case for miss in self.misses for case in miss.cases]
        return sorted([*cases, *(each.test for each in self.regressions), *filter(None, [self.tampering])])

    @property
    def badness(self) -> tuple[bool, int, int]:
        return bool(self.tampering), len(self.misses) + bool(self.regressions), len(self.failures)

    def headline(self, requirements: int) -> str:
        failing = ", ".join(miss.requirement.id for miss in self.misses)
        troubles = [
            failing and f"failing: {failing}",
            self.regressions and f"{count(len(self.regressions), 'test')} of the project's own broken",
            self.tampering,
        ]
        passing = f"{requirements - len(self.misses)} of {count(requirements, 'requirement')} pass"
        return "; ".join([passing, *(each for each in troubles if each)])


class Attempt(Record):
    changes: Changes = {}
    """All of them, since the project's own code."""
    summary: str = ""
    dropped: list[str] = []
    conflict: list[str] = []
    out_of_budget: bool = False
    provisional: bool = False


class Iteration(Record):
    number: int
    passing: int
    failing: int
    summary: str
    feedback: str
    patch: str
    started_at: datetime
    seconds: float


class AgentResult(Record):
    status: Status
    why: str
    iterations: int
    patch: str = ""
    patch_file: str | None = None
    applied: bool = False
    dropped: list[str] = []
