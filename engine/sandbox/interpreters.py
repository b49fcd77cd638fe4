"""Finding a Python on this machine, and taking the packages of one that the user names."""

import os
import platform
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from packaging.specifiers import SpecifierSet
from pydantic import ValidationError

from ..base.errors import InputError
from ..base.records import Record
from ..core.sandbox import InstallError
from .installing import GUEST, Installed, require_pytest


class Interpreter(Record):
    executable: str
    base_executable: str
    """The interpreter itself, of which a virtual environment holds only a link."""
    python_version: str
    base_folders: list[str]
    package_folders: list[str] = []
    packages: dict[str, str] = {}
    origins: dict[str, str] = {}
    editable: list[str] = []


@cache
def find(requires_python: str) -> Interpreter:
    """specloop's own Python if the project accepts it, else an installed one that it does."""
    if SpecifierSet(requires_python).contains(platform.python_version(), prereleases=True):
        return _base(sys.executable)
    from uv import find_uv_bin

    command = [find_uv_bin(), "python", "find", "--system", "--no-project", "--no-config", requires_python]
    found = subprocess.run(command, cwd="/", capture_output=True, text=True)
    if found.returncode:
        raise InstallError(
            f"the project needs Python {requires_python}, and none is installed. Get one with "
            f"`uv python install '{requires_python}'`, name one with --python, or use --sandbox docker."
        )
    return _base(found.stdout.strip())


def named(python: str) -> Interpreter:
    path = Path(python).expanduser()
    executable = shutil.which(path / "bin" / "python" if path.is_dir() else os.path.expanduser(python))  # noqa: PTH111 - a Path drops "./"
    if not executable:
        raise InputError(f"there is no Python interpreter at {python}")
    interpreter = _describe(str(Path(executable).absolute()), "packages")
    require_pytest(python, interpreter.packages)
    return interpreter


def borrow(interpreter: Interpreter, venv: Path) -> Installed:
    _ask(interpreter.executable, "borrow", str(venv))
    return Installed(
        python_version=interpreter.python_version,
        packages=interpreter.packages,
        origins=interpreter.origins,
        editable=interpreter.editable,
        folders=interpreter.base_folders + interpreter.package_folders,
    )


@cache
def _base(executable: str) -> Interpreter:
    found = _describe(executable, "base")
    return found.model_copy(update={"executable": found.base_executable})


def _describe(executable: str, question: str) -> Interpreter:
    try:
        return Interpreter.model_validate_json(_ask(executable, question).rpartition("\n")[2])
    except ValidationError as error:
        raise InputError(f"{executable} is not a Python interpreter") from error


def _ask(executable: str, *arguments: str) -> str:
    command = [executable, "-E", "-B", str(GUEST / "interpreter.py"), *arguments]
    try:
        done = subprocess.run(command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"cannot run {executable}: {error}") from error
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"{executable} is not a working Python 3.9 or later. {reason}".strip())
    return done.stdout.decode(errors="replace").strip()
