"""What the stages of one run share."""

from collections.abc import Mapping

from .models.gateway import Models
from .sandbox.tree import list_files
from .targets.codebase import Codebase
from .trials.rig import Rig
from .trials.runner import Runner


class Workbench:
    def __init__(self, models: Models, runner: Runner) -> None:
        self.models = models
        self.runner = runner
        environment = runner.environment
        self.code = Codebase(
            runner.tree.folder,
            list_files(runner.tree),
            environment.source_roots,
            environment.renamed_packages,
        )

    def rig(self, targets: list[str], test_files: Mapping[str, str] | None = None) -> Rig:
        return Rig(self.runner, self.code, targets, test_files)
