"""The bundled example: a copy to work on, with a git history of its own."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..engine.base.errors import InputError
from ..engine.base.git import NoRepository, run_git
from ..engine.base.settings import Options
from ..engine.core.report import Report
from . import launch

EXAMPLE = Path(__file__).parents[1] / "specs" / "shop"
RECORDING = EXAMPLE / "demo" / "recording"
_MARK = ".specloop-demo"
_AUTHOR = ("-c", "user.name=specloop demo", "-c", "user.email=demo@specloop.invalid")


class Step(NamedTuple):
    title: str
    implements: bool = False
    revises_spec: bool = False


TOUR = (
    Step("Verify revision 1 of the spec"),
    Step("Let the agent repair the code", implements=True),
    Step("Revision 2 lowers the free-shipping limit for members: verify again", revises_spec=True),
    Step("Let the agent catch up", implements=True),
)
RETURN_VISIT = (Step("Verify the code as it stands"),)


def take(step: Step, folder: Path, flags: Options) -> Report:
    """Runs the step and commits what it wrote. With no model in the flags, the recording answers."""
    options = flags.model_copy(update={"model": flags.model or f"replay:{RECORDING}"})
    if step.revises_spec:
        revise_spec(folder)
    report = (
        launch.implement(folder, options, apply=True) if step.implements else launch.verify(folder, options)
    )
    commit(folder, step.title)
    return report


def new_folder(home: Path) -> Path:
    (home / "demo").mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix="shop-", dir=home / "demo"))


def set_up(folder: Path) -> bool:
    """False if the folder holds the example already."""
    if (folder / _MARK).exists():
        return False
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder, so the example is not put there.")
    leave_out = shutil.ignore_patterns("demo", "__pycache__", "spec", "specloop.lock", ".*")
    shutil.copytree(EXAMPLE, folder, ignore=leave_out, dirs_exist_ok=True, copy_function=shutil.copyfile)
    (folder / _MARK).touch()
    _git(folder, "init")
    commit(folder, "Add the checkout and its spec")
    return True


def revise_spec(folder: Path) -> None:
    shutil.copyfile(EXAMPLE / "demo" / "revision-2.md", folder / "spec.md")
    commit(folder, "Lower the free-shipping limit for members")


def commit(folder: Path, message: str) -> None:
    if (folder / ".git").is_dir():
        _git(folder, "add", "--all")
        _git(folder, *_AUTHOR, "commit", "-m", message)


def _git(folder: Path, *arguments: str) -> None:
    """The history is a nicety: without git, or with nothing to commit, the demo goes on."""
    no_settings = {"GIT_CONFIG_NOSYSTEM": "1", "HOME": os.devnull, "XDG_CONFIG_HOME": os.devnull}
    with suppress(NoRepository):
        run_git(folder, *arguments, variables=no_settings, inherit_git_variables=False)
