"""A trial is some tests run once on one variant of the project."""

from collections.abc import Mapping
from operator import not_
from typing import Literal

from pydantic import Field

from ..base.records import Record, digest

Outcome = Literal["passed", "failed", "error", "skipped", "timeout"]
_WORST_FIRST: tuple[Outcome, ...] = ("failed", "error", "timeout", "skipped", "passed")
_HASHED_INPUT = 1200  # characters; part of the lock's format, which holds fingerprints of failures
_MISSING_NAME = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "SyntaxError")


class Variant(Record):
    id: str
    files: dict[str, str | None] = {}
    """Laid over the project; None removes a file."""

    @classmethod
    def of(cls, files: Mapping[str, str | None]) -> "Variant":
        return cls(id=digest(files)[:12], files=dict(files))


PROJECT = Variant(id="project")


class Trial(Record):
    variant: Variant
    tests: list[str]
    """Node ids of test functions. None at all means the project's whole suite."""
    test_files: dict[str, str] = {}
    modules: dict[str, str] = {}
    """Import names that must resolve to these files, for the results to count."""
    seed: int = 0
    """Sets the hash seed and the order of the tests."""
    repeat: int = 0
    """Tells apart trials that are otherwise the same."""
    detailed: bool = False
    """Watch calls and shrink failing examples."""
    traced: bool = Field(default=False, exclude_if=not_)
    """Note which of the project's functions each test runs. Not together with `detailed`."""
    followed: list[str] = Field(default=[], exclude_if=not_)
    """In a traced trial, the files whose lines are noted too."""
    is_on_stub: bool = Field(default=False, exclude_if=not_)
    """The variant is the stub. A runner on which that would not raise gives "skipped"."""
    test_seconds: int = 60


class Failure(Record):
    exception: str
    message: str
    statement: str = ""
    input: str = ""
    is_exchange: bool = False
    """The input holds requests, commands or stored data."""
    expected: str = ""
    actual: str = ""
    example: str = ""
    """The arguments for which a property fails."""
    trace: list[str] = []
    in_project: bool = False
    """It was raised under a call into the project."""
    missing_name: bool = False
    """It, or an error that led to it, is about a name that a module or a class does not have."""
    environment: str | None = None
    """What the sandbox lacked that may have caused it, and the cure."""

    @property
    def is_check(self) -> bool:
        """An assertion of the test's failed."""
        return self.exception in ("AssertionError", "Failed") and not self.in_project

    @property
    def summary(self) -> str:
        return f"{self.exception}: {self.message}".partition("\n")[0]


class Case(Record):
    node_id: str
    outcome: Outcome
    seconds: float = 0
    failure: Failure | None = None
    why: str = ""
    observed: str | None = None
    calls: list[tuple[str, str]] = []
    """In a detailed trial, its last calls into the project and what each gave."""
    ran: list[str] = []
    """In a traced trial, the functions and classes that it ran, as targets."""
    lines: list[tuple[str, int]] = []
    """The lines of the followed files that it ran, less those that an earlier case did."""
    searched: bool = False
    """Hypothesis chose the input, and another version of it may choose another."""
    bypassed: str | None = None
    """Why this result is not about the real target: the test never reached it, or it was replaced."""

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    @property
    def environment(self) -> str | None:
        """Why this result says nothing about the code or the test."""
        if self.outcome == "timeout":
            return "it timed out"
        if self.outcome == "skipped":
            return f"it was skipped ({self.why.removeprefix('Skipped: ')})"
        return self.failure.environment if self.failure else self.why or None

    @property
    def broken(self) -> bool:
        """It stopped on a name or a fixture before it could judge anything."""
        if not self.failure or self.environment:
            return False
        return self.outcome == "error" or (
            self.failure.exception in _MISSING_NAME and not self.failure.in_project
        )

    @property
    def rejects(self) -> bool:
        """It ran, and found the code wrong."""
        return self.outcome == "failed" and not self.environment and not self.broken

    @property
    def kills(self) -> bool:
        """On a mutant: it saw different behaviour. A name that the mutant lacks shows nothing."""
        return self.rejects and not (
            self.failure and (self.failure.missing_name or self.failure.exception in _MISSING_NAME)
        )

    @property
    def fingerprint(self) -> str:
        """The same for the same wrong result, wherever the test's file is."""
        seen = self.failure and (self.failure.input, self.failure.actual)
        if self.failure and not self.failure.is_exchange and len(self.failure.input) > _HASHED_INPUT:
            seen = (self.failure.input[:_HASHED_INPUT] + "…", self.failure.actual)
        return digest(self.node_id.partition("::")[2], seen)[:12]

    @property
    def place(self) -> str:
        """The same for failures of one kind at one statement, whatever the wrong value."""
        return digest(self.failure and (self.failure.statement, self.failure.exception))[:12]

    @property
    def actual_digest(self) -> str:
        return digest(self.failure and self.failure.actual)[:12]

    @property
    def summary(self) -> str:
        return self.environment or (self.failure.summary if self.failure else self.outcome)


def _rank(case: Case) -> tuple[bool, bool, bool, int, bool, str]:
    crashed = bool(case.failure and case.failure.in_project and not case.environment)
    worst = _WORST_FIRST.index(case.outcome)
    return (
        not case.kills,
        not case.rejects,
        not (case.rejects or crashed),
        worst,
        bool(case.bypassed),
        case.node_id,
    )


class TrialResult(Record):
    cases: list[Case]

    @property
    def timed_out(self) -> bool:
        return any(case.outcome == "timeout" for case in self.cases)

    def by_test(self) -> dict[str, Case]:
        """For each test function, its most telling case."""
        ranked = sorted(self.cases, key=_rank)
        return {case.node_id.partition("[")[0]: case for case in reversed(ranked)}
