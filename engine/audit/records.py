"""Mutants, what became of each, and what the unmutated run showed."""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Literal, get_args

from ..base.errors import InputError
from ..base.records import Record

Status = Literal["killed", "survived", "timeout", "not_covered", "error"]
Method = Literal["fork", "whole", "fresh"]
"""Forks of one collection; a collection for each mutant; or a new interpreter for each."""
Step = tuple[str, int]
"""A file that a run used, with the first line of a function that it entered, 0 for the module, or one of:"""
OPENED, ESCAPED = -1, -2  # the file was opened; code ran out of the tracer's sight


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


class AuditScore(Record):
    results: list[tuple[Mutant, Result]]
    mutants_run: int
    """The others came from the cache, or no test reaches them."""
    notes: list[str] = []

    @property
    def counts(self) -> dict[Status, int]:
        found = Counter(result.status for _, result in self.results)
        return {status: found[status] for status in get_args(Status)}

    @property
    def share_killed(self) -> float | None:
        """Time-outs and errors count neither way."""
        counts = self.counts
        decided = counts["killed"] + counts["survived"] + counts["not_covered"]
        return counts["killed"] / decided if decided else None

    @property
    def kills(self) -> dict[str, list[Mutant]]:
        """By node id. A mutant is listed under the first test that killed it."""
        found: dict[str, list[Mutant]] = {}
        for mutant, result in self.results:
            if result.status == "killed" and result.test:
                found.setdefault(result.test, []).append(mutant)
        return found

    def having(self, status: Status) -> list[Mutant]:
        return [mutant for mutant, result in self.results if result.status == status]


class SurveyedTest(Record):
    id: str
    cpu: float
    wall: float
    plain: bool = False
    """No mark, plugin or hook takes part in it, so it can be run without pytest's reporting."""
    lines_run: int = 0
    path_taken: str = ""
    """A hash of the lines that its body ran."""
    inherits: bool = False
    """It uses state that an earlier test changed."""
    unseen: bool = False
    """It starts a process or stops the tracer, so it may reach any line."""


class Survey(Record):
    """The clean pass: one traced run of the tests on the code as it is."""

    method: Method
    tests: list[SurveyedTest]
    collection_cpu: float
    collection_wall: float
    reach: dict[str, dict[int, str]] = {}
    """By file and line, the tests that ran it: a bit for each, in hexadecimal."""
    at_import: dict[str, list[int]] = {}
    """The lines that ran before the first test."""
    import_steps: list[Step] = []
    test_steps: list[Step] = []
    flaky: list[str] = []
    """Tests seen to fail and then pass on the same code. Their failures on mutants are ignored."""
    unseen_at_import: bool = False
    imported_early: bool = False
    """A conftest.py or a plugin imports a target."""
    without_addopts: bool = False
    notes: list[str] = []

    def tests_reaching(self, path: str, lines: Iterable[int]) -> int:
        reach = self.reach.get(path, {})
        return reduce(or_, (int(reach.get(line, "0"), 16) for line in lines), 0)
