"""All that the stages know of a test runner. `languages/python/runner.py` implements it for pytest."""

from collections.abc import Sequence
from typing import Protocol

from .language import Code
from .sandbox import Completed, Environment, Job, Tree
from .trials import Case, Trial, TrialResult, Variant


class TestRunner(Protocol):
    """Runs tests in the sandbox, on one copy of a project. Safe to share between threads."""

    tree: Tree
    code: Code
    environment: Environment
    jobs_run: int

    @property
    def key(self) -> str:
        """A hash of all that results depend on, besides the trial."""
        ...

    def run(self, trials: Sequence[Trial]) -> list[TrialResult]:
        """One result for each trial, with at least one case for each of its tests."""
        ...

    def import_failures(self, targets: list[str], variant: Variant) -> dict[str, Case]:
        """By path, the target files that do not import, or whose import gives some other file."""
        ...

    def execute(self, job: Job) -> Completed:
        """Any command, in the project's environment."""
        ...

    def move_to(self, tree: Tree) -> None:
        """From here on, tests run on this copy, in the same environment."""
        ...
