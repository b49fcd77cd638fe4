"""Environments made once, and temporary folders, both safe from concurrent runs and from kills."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from ..base.files import write_atomically
from ..core.sandbox import InstallError
from .installing import Installed

_PREFIX = "specloop-scratch-"


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def peek(self, key: str) -> Installed | None:
        try:
            return Installed.model_validate_json((self.folder / key / "installed.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def get(self, key: str, make: Callable[[Path], Installed]) -> Installed:
        """`make` fills an empty folder. The record is written last, so a folder without one is redone."""
        if installed := self.peek(key):
            return installed
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / f"{key}.lock"):
            if installed := self.peek(key):
                return installed
            _remove(self.folder / key)
            (self.folder / key).mkdir()
            try:
                installed = make(self.folder / key)
            except BaseException:
                _remove(self.folder / key)
                raise
            write_atomically(self.folder / key / "installed.json", installed.model_dump_json())
            return installed

    def get_or_retry(self, key: str, make: Callable[[Path], Installed]) -> tuple[str, Installed]:
        """A retry gets a key of its own, which is returned: another run may be using the earlier install."""
        if (installed := self.peek(key)) and installed.retry_at is None:
            return key, installed
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / f"{key}.retry.lock"):
            latest, number = key, 1
            while self.peek(following := f"{key}-{number}"):
                latest, number = following, number + 1
            installed = self.get(latest, make)
            if not installed.is_due_a_retry:
                return latest, installed
            try:
                again = self.get(following, make)
            except InstallError:  # offline, say: what there is still serves
                return latest, installed
            if again.contents != installed.contents:
                return following, again
            _remove(self.folder / following)
            write_atomically(self.folder / latest / "installed.json", again.model_dump_json())
            return latest, again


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
