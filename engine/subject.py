"""A project with its options: all that can be known, and found wrong, without starting anything."""

from dataclasses import dataclass
from pathlib import Path

from .cache import Cache
from .choice import Choice, Selection
from .errors import InputError
from .history.identity import project_name
from .options import Options, resolve
from .records import digest
from .sandbox.setup import Setup, split_setup
from .sandbox.tree import list_files, snapshot
from .spec.project import Project, load_project
from .spec.records import Spec
from .targets.codebase import Codebase
from .targets.groups import Inquiry, targets_in_settings
from .targets.vanished import vanished
from .validation.shelf import Shelf


@dataclass
class Subject:
    project: Project
    name: str
    options: Options
    setup: Setup
    choice: Choice
    notes: list[str]
    problems: list[str]
    home: Path

    @classmethod
    def load(cls, path: Path, flags: Options, home: Path, selection: Selection | None = None) -> "Subject":
        project = load_project(path)
        setup, settings = split_setup(project.settings.options)
        options, notes = resolve(flags, settings, home)
        name = project_name(project.root, project.settings.name)
        choice = Choice(project, selection or Selection())
        return cls(project, name, options, setup, choice, notes, list(project.problems), home)

    @property
    def specs(self) -> list[Spec]:
        """Those with a requirement that was asked for."""
        paths = {spec for spec, _ in self.choice.named}
        return [spec for spec in self.project.specs if spec.path in paths]

    @property
    def folder(self) -> Path:
        """Projects share no cache entries."""
        return self.home / "cache" / "projects" / digest(self.name)[:16]

    @property
    def trees(self) -> Path:
        return self.home / "cache" / "trees"

    def shelf(self) -> Shelf:
        return Shelf(self.project.root, self.project.specs, Cache(self.folder / "proofs"))

    def vet(self, *, implementing: bool) -> None:
        """Raises what would stop the whole run anyway, without the wait for a server and a sandbox."""
        labels = self.options.model_labels
        if implementing and labels["agent"] == "none" and not self.options.agent_command:
            raise InputError("implement needs an agent: choose one with --model or --agent-command.")
        tree = snapshot(self.project.root, self.trees, [*self.shelf().own_paths, *self.setup.data])
        code = Codebase(tree.folder, list_files(tree), ["src", "."], {})
        gone, errors = vanished(self.project.root, self.specs, targets_only=True), []
        for spec in self.specs:
            try:
                targets_in_settings(code, Inquiry(spec=spec, implementing=implementing, vanished=gone))
            except InputError as error:
                errors.append(str(error))
        if errors and len(errors) == len(self.specs):
            raise InputError("\n".join(errors))
