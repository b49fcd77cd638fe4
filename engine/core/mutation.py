"""Operator mutants, and what an audit needs of a language and its test runner."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, Protocol

from ..base.errors import InputError
from ..base.records import Record
from .language import Code

Status = Literal["killed", "survived", "timeout", "not_covered", "error"]


class CannotScore(InputError):
    """There are no tests, they fail on the code as it is, or they do not run the project's code."""


class Mutant(Record):
    id: str
    """Stays the same while the line, and the function that holds it, keep their text and name."""
    path: str
    line: int
    symbol: str
    """Such as `Cart.total`; empty at the top of a module."""
    operator: str
    before: str
    after: str
    """Whole lines, as many as `before` has."""
    statement: tuple[int, int]
    """The first and last line of the statement, or of its header if it has a body."""


class Result(Record):
    status: Status
    test: str | None = None
    """The test that killed the mutant, or in which it ran out of time or crashed."""
    why: str = ""
    settled: bool = True
    """False where the machine, not the mutant, may be the cause. Never cached."""


class Stored(Record):
    """A result, with what it depends on."""

    result: Result
    everything: str
    """A digest of the whole project, or of all of it that the suite can tell apart."""
    parts: list[str] = []
    """What the one test that decided it depended on, if one did."""
    parts_digest: str = ""


class BatchResult(NamedTuple):
    results: dict[str, Stored]
    """By the id of the mutant."""
    flaky: set[str]
    need_order: list[str]
    """Tests that fail when run alone."""
    doubts: list[str]
    """Why the batch was run again with a new process for each mutant."""


class Mutator(Protocol):
    """Makes mutants of one copy of a project, and runs nothing."""

    @property
    def code(self) -> Code: ...

    def own_files(self) -> list[str]:
        """The files that are mutated unless the user names others: no tests, and no migrations."""
        ...

    def mutants(self, path: str, symbols: Sequence[str] = ()) -> list[Mutant]:
        """In the order of the file. No `symbols` means all of it."""
        ...

    def mutated(self, mutant: Mutant) -> bytes:
        """The mutant's whole file, in the original's encoding."""
        ...

    def changed_lines(self, path: str, earlier: bytes) -> set[int]:
        """The lines of each function, and each statement outside any, that `earlier` did not have."""
        ...


class SurveyedSuite(Protocol):
    """Tests that have passed on the code as it is, and are ready to try mutants."""

    key: str
    """A hash of all that a result depends on, but the mutant and the project's files."""
    everything: str
    """As in `Stored`."""
    test_count: int
    flaky: list[str]
    """Tests that failed and then passed in the survey."""
    notes: list[str]

    def reaches(self, mutant: Mutant) -> bool: ...

    def still_holds(self, stored: Stored) -> bool:
        """Whether no edit since can have changed this result."""
        ...

    def file_digest(self, test: str) -> str: ...

    def batches(self, mutants: Sequence[Mutant]) -> list[list[Mutant]]: ...

    def run(self, batch: Sequence[Mutant], flaky: Collection[str]) -> BatchResult:
        """Ignores the failures of the `flaky` tests. Safe to call from several threads."""
        ...
