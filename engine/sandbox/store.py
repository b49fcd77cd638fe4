"""Environments made once, and temporary folders, both safe from concurrent runs and from kills."""

import fcntl
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from ..base.files import write_atomically
from ..core.sandbox import Installed, InstallError, Recipe

_PREFIX = "specloop-scratch-"
_RECORD = "installed.json"


def read_record(folder: Path) -> Installed | None:
    try:
        return Installed.model_validate_json((folder / _RECORD).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def keep_environment(
    first: Path, recipe: Recipe, fill: Callable[[Path], Installed]
) -> tuple[Path, Installed]:
    """Has `fill` make the environment in the folder `first`, unless it is there.

    A retry of an install that fell short gets a folder of its own, since another run may be using the last.
    """
    if (installed := read_record(first)) and installed.retry_at is None:
        return first, installed
    first.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{first}.lock"):
        latest, number = first, 1
        while read_record(following := Path(f"{first}-{number}")):
            latest, number = following, number + 1
        if not (installed := read_record(latest)):
            return latest, _make(latest, fill)
        if installed.is_due_a_retry(recipe, time.time()):
            with suppress(InstallError):  # offline, say: what there is still serves
                if (again := _make(following, fill)).contents != installed.contents:
                    return following, again
                _remove(following)
                write_atomically(latest / _RECORD, again.model_dump_json())
                installed = again
        return latest, installed


def _make(folder: Path, fill: Callable[[Path], Installed]) -> Installed:
    """The record is written last, so a folder that a kill left without one is redone."""
    _remove(folder)
    folder.mkdir()
    try:
        installed = fill(folder)
    except BaseException:
        _remove(folder)
        raise
    write_atomically(folder / _RECORD, installed.model_dump_json())
    return installed


@contextmanager
def temporary_folder(parent: Path) -> Iterator[Path]:
    """Locked while in use, so that the next one made can clear away those of a killed run."""
    for old in parent.glob(f"{_PREFIX}*/folder"):
        with suppress(OSError), _locked(old.parent, fcntl.LOCK_NB):
            if old.parent.lstat().st_uid == os.geteuid():
                _remove(old.parent)
    outer = Path(tempfile.mkdtemp(dir=parent, prefix=_PREFIX)).resolve()
    with _locked(outer):
        try:
            (outer / "folder").mkdir()
            yield outer / "folder"
        finally:
            _remove(outer)


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(handle)


def _remove(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # a job left folders that are closed to their owner, or nested too deep for Python
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        subprocess.run(["rm", "-rf", folder], capture_output=True)
