"""What the run of the tests on the unmutated code showed."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Literal

from ....base.records import Record
from ..inside.tracing import Step

Method = Literal["fork", "whole", "fresh"]
"""Forks of one collection; a collection for each mutant; or a new interpreter for each."""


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
    unseen_at_import: bool = False
    imported_early: bool = False
    """A conftest.py or a plugin imports a target."""

    def tests_reaching(self, path: str, lines: Iterable[int]) -> int:
        reach = self.reach.get(path, {})
        return reduce(or_, (int(reach.get(line, "0"), 16) for line in lines), 0)
