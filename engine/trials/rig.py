"""A test rig: the runner, set up for one group of targets and one set of test files."""

from collections.abc import Mapping, Sequence

from ..targets.codebase import Codebase, files_of
from ..testgen.header import GENERATED_FOLDER
from .records import Case, Trial, Variant
from .runner import Runner

Cases = dict[str, Case]
"""The most telling case of each test function, by node id."""

_PROBE = f"{GENERATED_FOLDER}/test_specloop_imports.py"


class Rig:
    def __init__(
        self, runner: Runner, code: Codebase, targets: list[str], test_files: Mapping[str, str] | None = None
    ) -> None:
        self._runner = runner
        self._modules = {code.import_name(path): path for path in files_of(targets)}
        self._test_files = dict(test_files or {})

    def trial(self, variant: Variant, tests: Sequence[str], **options: int) -> Trial:
        return Trial.model_validate(
            {
                "variant": variant,
                "tests": sorted(set(tests)),
                "test_files": self._test_files,
                "modules": self._modules,
            }
            | options
        )

    def run(self, trials: Sequence[Trial]) -> list[Cases]:
        results = iter(self._runner.run([trial for trial in trials if trial.tests]))
        return [next(results).by_test() if trial.tests else {} for trial in trials]

    def import_troubles(self, variant: Variant) -> dict[str, Case]:
        """By path, the targets that do not import, or whose import gives some other file."""
        probe = "def test_{0}():\n    __import__({1!r})\n"
        source = "\n".join(probe.format(number, name) for number, name in enumerate(self._modules))
        tests = {f"{_PROBE}::test_{number}": path for number, path in enumerate(self._modules.values())}
        trial = Trial(variant=variant, tests=list(tests), test_files={_PROBE: source}, modules=self._modules)
        cases = self.run([trial])[0]
        return {path: cases[test] for test, path in tests.items() if not cases[test].passed}
