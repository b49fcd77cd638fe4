"""One project, opened for one run."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .agent.copy import materialise
from .agent.records import Changes
from .cache import Cache
from .errors import InputError
from .history.identity import project_name
from .history.today import Survey, survey
from .models.gateway import Models
from .models.records import ModelCall
from .options import Options, resolve
from .records import digest
from .sandbox.choose import open_sandbox
from .sandbox.interface import Sandbox
from .sandbox.tree import list_files, snapshot
from .spec.project import Project, load_project
from .targets.codebase import Codebase
from .targets.groups import Inquiry
from .targets.locate import named_targets
from .testgen.records import Proposal
from .trials.records import Trial, TrialResult
from .trials.runner import Runner
from .validation.docket import Docket
from .validation.shelf import Shelf
from .workbench import Workbench


@dataclass
class Subject:
    """A project with its options: all that can be known, and found wrong, without starting anything."""

    project: Project
    name: str
    options: Options
    notes: list[str]
    problems: list[str]
    home: Path

    @classmethod
    def load(cls, path: Path, flags: Options, home: Path) -> "Subject":
        project = load_project(path)
        options, notes = resolve(flags, project.settings.options, home)
        return cls(
            project,
            project_name(project.root, project.settings.name),
            options,
            notes,
            list(project.problems),
            home,
        )

    def vet(self, *, implementing: bool) -> None:
        """Raises what would stop the whole run anyway, without the wait for a server and a sandbox."""
        labels = self.options.model_labels
        if implementing and labels["agent"] == "none" and not self.options.agent_command:
            raise InputError("implement needs an agent: choose one with --model or --agent-command.")
        tree = snapshot(self.project.root, self.home / "cache" / "trees", self.shelf().own_paths)
        code = Codebase(tree.folder, list_files(tree), ["src", "."], {})
        errors = []
        for spec in self.project.specs:
            try:
                named_targets(
                    code, spec, may_be_absent=Inquiry(spec=spec, implementing=implementing).may_be_unwritten
                )
            except InputError as error:
                errors.append(str(error))
        if len(errors) == len(self.project.specs):
            raise InputError("\n".join(errors))

    def shelf(self) -> Shelf:
        return Shelf(self.project.root, self.project.specs, Cache(self.folder / "proofs"))

    @property
    def folder(self) -> Path:
        """Projects share no cache entries."""
        return self.home / "cache" / "projects" / digest(self.name)[:16]


@dataclass
class Session:
    subject: Subject
    survey: Survey
    shelf: Shelf
    sandbox: Sandbox
    bench: Workbench
    proposals: dict[str, Proposal] = field(default_factory=dict)

    def inquiries(self, *, implementing: bool) -> list[Inquiry]:
        found = [
            Inquiry(
                spec=spec,
                cited=[test for test in self.survey.cited if test.spec == spec.path],
                pinned={
                    requirement.id: each.frozen.proof.targets
                    for requirement in spec.requirements
                    for each in self.shelf.candidates(requirement)[:1]
                    if not spec.settings.targets
                },
                proposal=self.proposals.get(spec.path) or self.shelf.lock.interfaces.get(spec.path),
                implementing=implementing,
            )
            for spec in self.subject.project.specs
        ]
        return [each for each in found if each.requirements]

    def move_to(self, changes: Changes) -> None:
        """From here on, the code under test is the project with these changes."""
        runner = self.bench.runner
        with tempfile.TemporaryDirectory() as scratch:
            overlay = {path: None if text is None else text.encode() for path, text in changes.items()}
            materialise(runner.tree.folder, overlay, Path(scratch) / "project")
            tree = snapshot(Path(scratch) / "project", self.subject.home / "cache" / "trees")
        runner.tree = tree.model_copy(update={"release": runner.tree.release})
        self.bench = Workbench(self.bench.models, runner)
        self.shelf = self.subject.shelf()

    def remember(self, dockets: list[Docket]) -> None:
        for docket in dockets:
            if docket.frozen:
                self.shelf.remember(docket.frozen)

    def write_tests(self, dockets: list[Docket], unsound_files: set[str]) -> list[str]:
        """Writes the sound tests and the lock. Returns the edited files that were left alone."""
        troubled = {docket.requirement.spec for docket in dockets if docket.group.trouble}
        proofs, files = [], {}
        for docket in (each for each in dockets if each.requirement.spec not in troubled):
            files |= {
                path: text for path, text in docket.assignment.own_files.items() if path not in unsound_files
            }
            if docket.frozen and not docket.frozen.edited:
                files[docket.assignment.path] = docket.generated_file
            if kept := docket.frozen or docket.stale:
                proofs.append(kept.proof)
        done = {spec.path for spec in self.subject.project.specs} - troubled
        return self.shelf.save(done, proofs, files, self.proposals)


@contextmanager
def open_session(
    subject: Subject, on_call: Callable[[ModelCall], None], on_result: Callable[[Trial, TrialResult], None]
) -> Iterator[Session]:
    project, options, cache = subject.project, subject.options, subject.home / "cache"
    with ExitStack() as stack:
        models = Models(
            options.model_of_each_role,
            budget=options.cap,
            cache=Cache(subject.folder / "calls"),
            base_url=options.endpoint,
            record_to=options.record,
            on_call=on_call,
        )
        stack.enter_context(closing(models))
        shelf = subject.shelf()
        tree = snapshot(project.root, cache / "trees", shelf.own_paths)
        sandbox = stack.enter_context(closing(open_sandbox(options.sandbox or "auto", cache)))
        runner = Runner(
            sandbox, sandbox.prepare(tree, options.python), tree, Cache(subject.folder / "trials"), on_result
        )
        yield Session(subject, survey(project, subject.home), shelf, sandbox, Workbench(models, runner))
