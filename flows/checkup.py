"""The checks of `specloop doctor`. Each tries the real thing, and whatever fails says how to cure it."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from ..engine.base.cache import Cache
from ..engine.base.errors import ExitStatus, SpecloopError
from ..engine.base.git import NoRepository, Repository
from ..engine.base.records import Record
from ..engine.base.settings import Budget, Options, resolve, split_model
from ..engine.base.wording import count
from ..engine.core.calls import Message, NoAnswer, Prompt, Role
from ..engine.core.sandbox import SandboxError
from ..engine.languages.python.install.prepare import prepare_project
from ..engine.models.choice import model_labels, model_of_each_role
from ..engine.models.gateway import Models
from ..engine.sandbox.choose import open_sandbox
from ..engine.spec.project import NoSpecFound
from ..engine.stages.project import Project
from ..engine.stages.validate.alternatives import ALTERNATIVE_MAX_TOKENS
from ..engine.stages.validate.calibration import calibrate_judge
from ..storage import database
from .run import load_project
from .server import prefect_server, quieten_prefect

LOW_DISK_BYTES = 2**30
_NO_MODEL = (
    "Examples and cited tests run without one. To have tests written, "
    "set ANTHROPIC_API_KEY or OPENAI_API_KEY, or pass --model."
)
_SANDBOX_CURES = {
    "docker": "Start the engine or correct DOCKER_HOST, or choose --sandbox auto.",
    "linux": "Allow user namespaces, or use Linux 5.13 or later with libseccomp, or choose --sandbox docker.",
}


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    cure: str = ""
    """Empty only where all is well, or the detail ends in the cure."""
    exit_status: ExitStatus = ExitStatus.OK


class _Sum(Record):
    sum: int


class Checkup:
    def __init__(self, path: Path | None, flags: Options, home: Path, *, install: bool) -> None:
        self._path, self._options, self._home, self._install = path, flags, home, install
        self._project: Project | None = None
        self._has_options = False

    def findings(self) -> Iterator[Finding]:
        """A failure that several checks meet is reported once."""
        said = set()
        for finding in self._run_checks():
            if finding.status != "failed" or finding.detail not in said:
                yield finding
            said.add(finding.detail)

    def _run_checks(self) -> Iterator[Finding]:
        home = list(_guarded("home", self._check_home))
        yield from home
        is_usable = home[0].status != "failed"
        yield from _guarded("record", self._check_record) if is_usable else ()
        yield from _guarded("project", self._check_project)
        yield from self._check_git()
        if self._project is None:
            yield from _guarded("settings", self._resolve_options)
        # With settings that cannot be read, it is not known which sandbox and model are meant.
        if self._has_options:
            yield from _guarded("sandbox", self._check_sandbox) if is_usable else ()
            yield from _guarded("model", self._check_models)
        yield from _guarded("server", self._check_server)

    def _check_home(self) -> Iterator[Finding]:
        try:
            self._home.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._home).close()
        except OSError as error:
            detail = f"{self._home} cannot be written: {error.strerror}"
            cure = "Set SPECLOOP_HOME to a folder that you may write to."
            yield Finding("home", "failed", detail, cure, ExitStatus.INFRASTRUCTURE)
            return
        free = shutil.disk_usage(self._home).free
        cure = "Run specloop prune, or set SPECLOOP_HOME to a larger disk." * (free < LOW_DISK_BYTES)
        yield _noted("home", f"{self._home}, {free / 2**30:,.1f} GB free", cure)

    def _check_record(self) -> Iterator[Finding]:
        try:
            ((runs, projects),) = database.query(
                self._home, "SELECT count(*), count(DISTINCT project) FROM runs"
            ).rows
        except database.DatabaseBusy as error:
            yield _noted("record", str(error), "Runs go on meanwhile; their rows wait in the journal.")
        except database.DatabaseUnusable as error:
            cure = "If it is damaged, restore it from a backup, or move it away to start a new record."
            yield Finding("record", "failed", str(error), cure, error.exit_status)
        else:
            yield Finding("record", "ok", f"{count(runs, 'run')} of {count(projects, 'project')}")

    def _check_project(self) -> Iterator[Finding]:
        try:
            self._project = project = load_project(self._path or Path(), self._options)
        except NoSpecFound:
            if self._path:
                raise
            yield _noted(
                "project", "no spec was found here", "Run specloop init, or specloop demo for an example."
            )
            return
        self._options, self._has_options = project.options, True
        specs = project.specs
        size = count(sum(len(spec.requirements) for spec in specs), "requirement")
        yield Finding("project", "ok", f"{project.name}: {size} in {count(len(specs), 'spec')}")
        yield from (Finding("project", "warning", note) for note in project.notes)
        for problem in project.problems:
            yield Finding("project", "failed", problem, "Correct it there.", ExitStatus.BAD_INPUT)
        project.refuse_bad_input(implementing=False)

    def _resolve_options(self) -> Iterator[Finding]:
        self._options, notes = resolve(self._options, Options(), self._home)
        self._has_options = True
        yield from (Finding("settings", "warning", note) for note in notes)

    def _check_git(self) -> Iterator[Finding]:
        if not shutil.which("git"):
            yield _noted(
                "git", "git is not installed", "Install it; drift and lag are read from its history."
            )
        elif self._project:
            try:
                repository = Repository(self._project.root)
            except NoRepository as error:
                yield _noted(
                    "git", str(error), "Commit the project; drift and lag are read from its history."
                )
                return
            if repository.boundary:
                cure = "Run git fetch --unshallow (in CI, fetch-depth: 0), or commit a specloop baseline."
                yield _noted("git", "the clone is shallow, so old tests may lag unseen", cure)
            else:
                yield Finding(
                    "git", "ok", f"at {repository.head[:7]}" if repository.head else "no commit yet"
                )

    def _check_sandbox(self) -> Iterator[Finding]:
        wanted = self._options.sandbox or "auto"
        try:
            sandbox = open_sandbox(wanted, self._home / "cache")
        except SandboxError as error:
            yield Finding("sandbox", "failed", str(error), _SANDBOX_CURES.get(wanted, ""), error.exit_status)
            return
        with closing(sandbox):
            if sandbox.name == "none":
                yield _noted("sandbox", "none: code runs unconfined", "Choose --sandbox auto.")
            else:
                yield _noted("sandbox", f"{sandbox.name} starts", sandbox.caveat or "")
            if not self._install or not (project := self._project):
                return
            try:
                _, found = prepare_project(
                    sandbox, project.root, project.trees, [], self._options.python, project.setup
                )
            except SpecloopError as error:
                cure = "Correct the dependencies, or name an interpreter that has them with --python."
                yield Finding("install", "failed", str(error), cure, error.exit_status)
                return
        detail = f"Python {found.runtime_version}, {count(len(found.packages), 'package')}"
        yield _noted("install", detail, " ".join(found.notes))

    def _check_models(self) -> Iterator[Finding]:
        roles: dict[str, list[Role]] = {}
        for role, model in model_of_each_role(self._options).items():
            roles.setdefault(model, []).append(role)
        labels = model_labels(self._options)
        for own in roles.values():
            name = labels[own[0]] + f" ({', '.join(own)})" * (len(roles) > 1)
            if labels[own[0]] == "none":
                yield _noted("model", name, _NO_MODEL)
            else:
                yield from _guarded("model", lambda own=own, name=name: self._ask(own, name))

    def _ask(self, roles: list[Role], name: str) -> Iterator[Finding]:
        """Asks with a run's largest reply limit, and gives a judge its control questions."""
        question = Message(role="user", text="What is the sum of 2 and 3?")
        prompt = Prompt(
            role=roles[0], step="doctor", system="", messages=[question], max_tokens=ALTERNATIVE_MAX_TOKENS
        )
        choice: dict[Role, str] = {role: model_of_each_role(self._options)[role] for role in roles}
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(
                Models(choice, budget=Budget(), cache=Cache(Path(scratch)), base_url=self._options.endpoint)
            ) as models,
        ):
            if split_model(choice[roles[0]])[0] == "replay":
                yield Finding("model", "ok", f"{name} is a recording")
                return
            try:
                models.ask(prompt, _Sum)
            except NoAnswer as error:
                cure = "Choose a model that can answer in JSON."
                yield Finding("model", "failed", str(error), cure, ExitStatus.INFRASTRUCTURE)
                return
            if "judge" in roles and (failed := calibrate_judge(models).failed):
                cure = "No ruling would count. Choose another judge with --role-model judge=MODEL."
                yield Finding("model", "failed", f"{name}: {failed}", cure, ExitStatus.INFRASTRUCTURE)
            else:
                yield Finding("model", "ok", f"{name} answers ({count(models.usage.tokens, 'token')})")

    def _check_server(self) -> Iterator[Finding]:
        quieten_prefect()
        from prefect.settings import get_current_settings

        if not (url := get_current_settings().api.url):
            yield Finding(
                "server", "ok", "none is set, so runs use that of specloop serve or start their own"
            )
            return
        with prefect_server(self._home):
            yield Finding("server", "ok", f"Prefect answers at {url.partition('://')[2].rpartition('@')[2]}")


def _noted(check: str, detail: str, cure: str) -> Finding:
    return Finding(check, "warning" if cure else "ok", detail, cure)


def _guarded(check: str, work: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from work()
    except SpecloopError as error:
        yield Finding(check, "failed", str(error), exit_status=error.exit_status)
    except OSError as error:
        cure = f"Check {os.fsdecode(error.filename or 'the file')} and its permissions."
        yield Finding(check, "failed", str(error), cure, ExitStatus.INFRASTRUCTURE)
