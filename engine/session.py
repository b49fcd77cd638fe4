"""One project, opened for one run."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .agent.copy import materialise
from .agent.records import Changes
from .cache import Cache
from .history.today import Survey, survey
from .models.gateway import Models
from .models.records import ModelCall
from .sandbox.choose import open_sandbox
from .sandbox.interface import Sandbox
from .sandbox.setup import prepare_project
from .sandbox.tree import snapshot
from .stopping import stoppable
from .subject import Subject
from .targets.groups import Group, Inquiry
from .targets.vanished import vanished
from .testgen.records import Proposal
from .trials.records import Trial, TrialResult
from .trials.runner import Runner
from .validation.docket import Docket, open_dockets
from .validation.shelf import Shelf
from .workbench import Workbench


@dataclass
class Session:
    subject: Subject
    survey: Survey
    shelf: Shelf
    sandbox: Sandbox
    bench: Workbench
    proposals: dict[str, Proposal] = field(default_factory=dict)

    def inquiries(self, *, implementing: bool) -> list[Inquiry]:
        gone = vanished(self.subject.project.root, self.subject.specs)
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
                vanished={
                    name: fate
                    for name, fate in gone.items()
                    if name in spec.text or name in spec.settings.targets
                },
                unasked=[
                    each.id
                    for each in spec.requirements
                    if (spec.path, each.id) not in self.subject.choice.named
                ],
                proposal=self.proposals.get(spec.path) or self.shelf.lock.interfaces.get(spec.path),
                implementing=implementing,
            )
            for spec in self.subject.specs
        ]
        return [each for each in found if each.requirements]

    def dockets(self, groups: list[Group]) -> list[Docket]:
        dockets = [docket for group in groups for docket in open_dockets(group, self.shelf, self.survey)]
        return sorted(dockets, key=lambda docket: (docket.requirement.spec, docket.requirement.line))

    def move_to(self, changes: Changes) -> None:
        """From here on, the code under test is the project with these changes."""
        runner = self.bench.runner
        with tempfile.TemporaryDirectory() as scratch:
            overlay = {path: None if text is None else text.encode() for path, text in changes.items()}
            materialise(runner.tree.folder, overlay, Path(scratch) / "project")
            tree = snapshot(Path(scratch) / "project", self.subject.trees)
        runner.tree = runner.tree.model_copy(update={"folder": tree.folder, "digest": tree.digest})
        self.bench = Workbench(self.bench.models, runner)
        self.shelf = self.subject.shelf()

    def remember(self, dockets: list[Docket]) -> None:
        for docket in dockets:
            if docket.frozen:
                self.shelf.remember(docket.frozen)

    def write_tests(self, dockets: list[Docket], is_sound: dict[str, bool]) -> list[str]:
        """Writes the sound tests and the lock. Returns the edited files that were left alone.

        `is_sound` tells of the files of examples that ran. The others stay in the tree if they are there.
        """
        troubled = {
            docket.requirement.spec
            for docket in dockets
            if docket.group.trouble and not docket.group.setting.targets
        }
        proofs, files = [], {}
        for docket in (each for each in dockets if each.requirement.spec not in troubled):
            examples = docket.assignment.own_files.items()
            files |= {
                path: text for path, text in examples if is_sound.get(path, path in self.shelf.own_paths)
            }
            if docket.frozen and not docket.frozen.edited:
                files[docket.assignment.path] = docket.generated_file
            if kept := docket.frozen or docket.stale:
                proofs.append(kept.proof)
        return self.shelf.save(
            {spec.path for spec in self.subject.specs} - troubled, proofs, files, self.proposals
        )


@contextmanager
def open_session(
    subject: Subject, on_call: Callable[[ModelCall], None], on_result: Callable[[Trial, TrialResult], None]
) -> Iterator[Session]:
    project, options = subject.project, subject.options
    with ExitStack() as stack:
        models = Models(
            options.model_of_each_role,
            budget=options.cap,
            cache=Cache(subject.folder / "calls"),
            base_url=options.endpoint,
            record_to=options.record,
            on_call=on_call,
        )
        stack.enter_context(stoppable(models))
        shelf = subject.shelf()
        sandbox = stack.enter_context(
            stoppable(open_sandbox(options.sandbox or "auto", subject.home / "cache"))
        )
        tree, environment = prepare_project(
            sandbox, project.root, subject.trees, shelf.own_paths, options.python, subject.setup
        )
        runner = Runner(sandbox, environment, tree, Cache(subject.folder / "trials"), on_result)
        yield Session(subject, survey(project, subject.home), shelf, sandbox, Workbench(models, runner))
