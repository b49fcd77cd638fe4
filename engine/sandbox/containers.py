"""The `docker` back end. An environment is an image, which carries its own record as a label."""

import os
import platform
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from docker.errors import NotFound
from filelock import FileLock
from packaging.specifiers import SpecifierSet

from ..base.errors import InputError
from ..base.records import digest
from ..core.sandbox import Completed, Environment, InstallError, Job, SandboxError, Tree, Wishes
from . import installing, workspace
from .docker_engine import Engine, engine_errors
from .installing import GUEST, NOTHING_INSTALLED, Installed
from .project.read import read_project
from .project.records import Packaging
from .workspace import SCRATCH, VENV

_REPOSITORY = "specloop-environment"
_RECORD = "specloop.installed"
_MINOR_VERSIONS = range(9, 16)


class DockerSandbox:
    name = "docker"
    caveat: str | None = "Docker caps each file but not their sum, so the code under test can fill the disk."

    def __init__(self, cache: Path) -> None:
        self._engine = Engine()
        self._locks = cache / "environments"

    def prepare(self, tree: Tree, python: str | None = None, wishes: Wishes | None = None) -> Environment:
        """`python` names an interpreter inside the base image."""
        project = read_project(tree, wishes)
        with engine_errors("prepare the environment"):
            base = self._base_image(project.requires_python)
            key = digest(base, installing.recipe(), python or project.needs)[:32]
            if python:
                image, installed = self._image(key, lambda: self._borrow(base, python, tree, key))
            else:
                image, installed = self._image(key, lambda: self._install(base, project, tree, key))
        return installing.environment(self.name, image, installed, project, borrowed=bool(python))

    def run(self, environment: Environment, tree: Tree, job: Job) -> Completed:
        workspace.check(job)
        python = f"{VENV}/bin/python"
        with (
            engine_errors("run the job"),
            self._engine.container(self._with_data(environment), python, job) as container,
        ):
            return self._engine.run(container, environment, tree, job)

    def close(self) -> None:
        self._engine.close()

    def _with_data(self, environment: Environment) -> str:
        """The data is a layer of the image, so it travels once and is as read-only as the rest."""
        if not (data := environment.data):
            return environment.location
        key = digest(environment.location, data.tree.digest)[:32]

        def add_layer() -> None:
            idle = Job(argv=["true"])
            with self._engine.container(environment.location, "python3", idle, network="none") as container:
                self._engine.add_data(container, data.tree.folder)
                self._commit(container, key, Installed(python_version="", packages={}))

        return self._image(key, add_layer)[0]

    def _base_image(self, requires_python: str) -> str:
        name = os.environ.get("SPECLOOP_DOCKER_IMAGE") or default_image(requires_python)
        if not self._inspect(name):
            with engine_errors(f"pull {name} (SPECLOOP_DOCKER_IMAGE names the base image)"):
                self._engine.api.pull(name)
        return self._engine.api.inspect_image(name)["Id"]

    def _inspect(self, image: str) -> dict | None:
        try:
            return self._engine.api.inspect_image(image)
        except NotFound:
            return None

    def _image(self, key: str, make: Callable[[], None]) -> tuple[str, Installed]:
        name = f"{_REPOSITORY}:{key}"
        self._locks.mkdir(parents=True, exist_ok=True)
        with FileLock(self._locks / f"{key}.lock"):
            if not (image := self._inspect(name)):
                make()
            elif _record(image).is_due_a_retry:
                with suppress(InstallError):  # offline, say: what there is still serves
                    make()
        image = self._engine.api.inspect_image(name)
        return image["Id"], _record(image)

    def _install(self, base: str, project: Packaging, tree: Tree, key: str) -> None:
        from uv import find_uv_bin

        # Where specloop's own uv cannot run on the engine, the job gets one with pip.
        same_platform = (
            sys.platform == "linux" and self._engine.api.info()["Architecture"] == platform.machine()
        )
        uv = f"{SCRATCH}/uv" if same_platform else None
        job = installing.job("everything", project.needs, "python3", VENV, uv, None)
        network = os.environ.get("SPECLOOP_DOCKER_NETWORK") or "bridge"
        with self._engine.container(base, "python3", job, network=network) as container:
            self._engine.add_empty_environment(container, Path(find_uv_bin()) if uv else None)
            done = self._engine.run(container, NOTHING_INSTALLED, tree, job)
            self._commit(container, key, installing.result(done, [], project.notes))

    def _borrow(self, base: str, python: str, tree: Tree, key: str) -> None:
        script = (
            f'"$0" -I "$SPECLOOP_EXCHANGE/interpreter.py" borrow {VENV} > "$SPECLOOP_EXCHANGE/report.json"'
        )
        job = Job(
            argv=["/bin/sh", "-c", script, python],
            inputs={"interpreter.py": (GUEST / "interpreter.py").read_bytes()},
            outputs=["report.json"],
        )
        with self._engine.container(base, python, job, network="none") as container:
            self._engine.add_empty_environment(container, None)
            try:
                installed = installing.result(
                    self._engine.run(container, NOTHING_INSTALLED, tree, job), [], []
                )
            except (OSError, SandboxError, InstallError) as error:
                raise InputError(
                    f"there is no working Python interpreter at {python} in the base image; with Docker, "
                    "--python names a path inside SPECLOOP_DOCKER_IMAGE"
                ) from error
            installing.require_pytest(python, installed.packages)
            self._commit(container, key, installed)

    def _commit(self, container: str, key: str, installed: Installed) -> None:
        self._engine.api.commit(
            container, _REPOSITORY, key, conf={"Labels": {_RECORD: installed.model_dump_json()}}
        )


def _record(image: dict) -> Installed:
    return Installed.model_validate_json(image["Config"]["Labels"][_RECORD])


def default_image(requires_python: str) -> str:
    """The official image of the accepted Python that is nearest to specloop's own."""
    accepted = SpecifierSet(requires_python)
    for minor in sorted(_MINOR_VERSIONS, key=lambda minor: abs(minor - sys.version_info.minor)):
        if any(accepted.contains(f"3.{minor}.{patch}") for patch in range(30)):
            return f"python:3.{minor}-slim"
    raise InstallError(f"no default image has Python {requires_python}; name one in SPECLOOP_DOCKER_IMAGE")
