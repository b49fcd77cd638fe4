"""Jobs as processes of this machine: what the `linux` and `none` back ends share."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal

import platformdirs

from ..base.records import Record, digest
from ..core.sandbox import Completed, Environment, InstallError, Job, SandboxError, Tree, Wishes
from . import installing, interpreters, workspace
from .installing import NOTHING_INSTALLED, Installed
from .process import Launches
from .project.read import read_project
from .project.records import Packaging
from .shelf import Shelf, temporary_folder


class Access(Record):
    """What a job may reach besides the system and its scratch folder: host paths, by where it sees them."""

    readable: dict[str, str] = {}
    writable: dict[str, str] = {}
    network: bool = False


class LocalSandbox:
    name: str
    mode: Literal["namespaces", "landlock", "none"]
    caveat: str | None = None

    def __init__(self, cache: Path) -> None:
        self._shelf = Shelf(cache / "environments")
        self._launches = Launches()

    def prepare(self, tree: Tree, python: str | None = None, wishes: Wishes | None = None) -> Environment:
        wishes, notes = wishes or Wishes(), []
        if wishes.commands and self.mode == "none" and not python:
            wishes = wishes.model_copy(update={"commands": []})
            notes.append(
                "The project's `install` command runs only in a sandbox, so it was not run. "
                "Run it yourself, and name the interpreter with --python."
            )
        try:
            environment = self._prepare(read_project(tree, wishes), tree, python)
        except OSError as error:
            raise InstallError(f"cannot prepare the environment: {error}") from error
        return environment.model_copy(update={"notes": environment.notes + notes})

    def _prepare(self, project: Packaging, tree: Tree, python: str | None) -> Environment:
        if python:
            interpreter = interpreters.named(python)
            key = digest("borrowed", installing.recipe(), interpreter)
            installed = self._shelf.get(key, lambda folder: interpreters.borrow(interpreter, folder / "venv"))
        else:
            base = interpreters.find(project.requires_python)
            key = digest(self.name, installing.recipe(), base, project.needs)
            key, installed = self._shelf.get_or_retry(
                key, lambda folder: self._install(base, project, tree, folder)
            )
        location = self._shelf.folder / key / "venv" / "bin" / "python"
        return installing.environment(self.name, str(location), installed, project, borrowed=bool(python))

    def run(self, environment: Environment, tree: Tree, job: Job) -> Completed:
        venv = Path(environment.location).parents[1]
        installed = self._shelf.peek(venv.parent.name)
        if installed is None:
            raise SandboxError(f"the environment {venv} is gone; run again to install it")
        inside = self._place(venv, workspace.VENV)
        readable = {path: path for path in installed.folders} | {inside: str(venv)}
        data = None
        if environment.data and self.mode != "none":  # where nothing would stop a write to the shared copy
            data = self._place(environment.data.tree.folder, workspace.DATA)
            readable[data] = str(environment.data.tree.folder)
        return self._execute(environment, tree, job, Access(readable=readable), inside, data)

    def close(self) -> None:
        self._launches.close()

    def _confinement(self, job: Job, access: Access) -> dict[str, Any]:
        """The launcher's `user`, `readable`, `writable`, `landlock_abi`, `seccomp` and `rlimits`."""
        raise NotImplementedError

    def _place(self, path: Path, wanted: str) -> str:
        return wanted if self.mode == "namespaces" else str(path)

    def _prove_it_starts(self) -> None:
        with tempfile.TemporaryDirectory() as empty:
            tree = Tree(folder=Path(empty), digest="")
            done = self._execute(NOTHING_INSTALLED, tree, Job(argv=["/bin/sh", "-c", ":"]), Access(), "/usr")
        if done.exit_code:
            raise SandboxError(f"a shell does not start in the sandbox: {done.output}")

    def _install(
        self, base: interpreters.Interpreter, project: Packaging, tree: Tree, folder: Path
    ) -> Installed:
        from uv import find_uv_bin

        uv = Path(find_uv_bin())
        venv = folder / "venv"
        inside, uv_inside = self._place(venv, workspace.VENV), self._place(uv, "/opt/uv")
        readable = {path: path for path in base.base_folders} | {uv_inside: str(uv)}

        def attempt(step: installing.Step, downloads: Path | None = None) -> Completed:
            writable = {inside: str(venv)}
            downloads_inside = None
            if downloads:
                downloads.mkdir(parents=True, exist_ok=True)
                downloads_inside = self._place(downloads, "/opt/downloads")
                writable[downloads_inside] = str(downloads)
            job = installing.job(
                step, project.needs, base.base_executable, inside, uv_inside, downloads_inside
            )
            access = Access(readable=readable, writable=writable, network=step != "finish")
            return self._execute(NOTHING_INSTALLED, tree, job, access, inside)

        venv.mkdir()
        # Unpacking wheels runs nobody's code, so that step alone may write to the cache that projects share.
        shared = platformdirs.user_cache_path("specloop") / f"downloads-{self.name}"
        if project.needs.may_be_all_wheels and attempt("wheels", shared).exit_code == 0:
            return installing.result(attempt("finish"), base.base_folders, project.notes)
        with temporary_folder(self._shelf.folder) as private:
            return installing.result(
                attempt("everything", private / "downloads"), base.base_folders, project.notes
            )

    def _execute(
        self,
        environment: Environment,
        tree: Tree,
        job: Job,
        access: Access,
        venv: str,
        data: str | None = None,
    ) -> Completed:
        workspace.check(job)
        started = time.monotonic()
        output = workspace.Output(job.limits.output_bytes)
        with ExitStack() as stack:
            scratch, tmp = workspace.SCRATCH, "/tmp"
            if self.mode != "namespaces":
                scratch = str(stack.enter_context(temporary_folder(Path(tempfile.gettempdir()))))
                tmp = f"{scratch}/tmp"
            launch = stack.enter_context(self._launches.start())
            plan = self._confinement(job, access) | {
                "mode": self.mode,
                "network": access.network,
                "argv": job.argv,
                "variables": workspace.variables(environment, job, scratch, venv, tmp),
                "seconds": job.limits.seconds,
                "scratch": scratch,
                "disk_bytes": job.limits.disk_mb << 20,
            }
            folder = Path(launch.set_up(plan))
            if self.mode == "namespaces":
                folder = stack.enter_context(_held(folder))
            workspace.fill(folder, environment, tree, job, venv, data)
            exit_code = launch.run(output, job.limits.seconds)
            returned = workspace.collect(folder, environment, tree, job)
        return returned.completed(exit_code, output, time.monotonic() - started)


class NoSandbox(LocalSandbox):
    name = "none"
    mode = "none"
    caveat: str | None = "No sandbox: the code under test can reach your files, processes and network."

    def _confinement(self, job: Job, access: Access) -> dict[str, Any]:
        return {"user": None, "rlimits": {"RLIMIT_CORE": 0, "RLIMIT_FSIZE": job.limits.disk_mb << 20}}


@contextmanager
def _held(folder: Path) -> Iterator[Path]:
    """Keep a job's memory file system readable after its namespace has gone. Closing it frees it."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        yield Path(f"/proc/self/fd/{handle}")
    finally:
        os.close(handle)
