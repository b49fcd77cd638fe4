"""Builds and runs the trials that share their targets and their test files."""

from collections.abc import Mapping, Sequence

from ..core.runner import TestRunner
from ..core.targets import files_of
from ..core.trials import Case, Trial, Variant

Cases = dict[str, Case]
"""The most telling case of each test function, by node id."""


class Trials:
    def __init__(self, runner: TestRunner, targets: list[str], test_files: Mapping[str, str]) -> None:
        self._runner = runner
        modules = {runner.code.import_name(path): path for path in files_of(targets)}
        self._shared = {"modules": modules, "test_files": dict(test_files)}

    def trial(self, variant: Variant, tests: Sequence[str], **options: int) -> Trial:
        return Trial.model_validate(
            {"variant": variant, "tests": sorted(set(tests))} | self._shared | options
        )

    def run(self, trials: Sequence[Trial]) -> list[Cases]:
        """A trial with no tests is not run."""
        results = iter(self._runner.run([trial for trial in trials if trial.tests]))
        return [next(results).by_test() if trial.tests else {} for trial in trials]
