"""Folders that tests only read. They may be large, so all jobs share one copy."""

import os
import time
from pathlib import Path

from ..base.errors import InputError
from ..base.files import specloop_home, write_atomically
from ..base.records import digest
from ..core.sandbox import Data, Tree
from .tree import copy_into_store, files_under, holds_secrets, is_tool_file, statuses

MAX_FILES = 1_000_000
MAX_BYTES = 20_000_000_000
_CLOCK_TICK_SECONDS = 2  # of the coarsest file systems: a second edit within one tick leaves no trace


def snapshot_data(root: Path, store: Path, folders: list[str]) -> tuple[Data | None, list[str]]:
    """The copy, and a note on each folder that is absent, as an ignored one is in a fresh clone."""
    present = [folder for folder in folders if _is_present(root, folder)]
    notes = [f"The data folder {folder!r} does not exist." for folder in folders if folder not in present]
    outermost = [folder for folder in present if not any(folder.startswith(f"{each}/") for each in present)]
    if not outermost:
        return None, notes
    store = store.resolve()
    own = {store, specloop_home()}

    def is_left_out(path: Path) -> bool:
        return path in own or holds_secrets(path.name)

    try:
        files = (
            file for folder in outermost for file in files_under(root / folder, is_left_out, ignored_too=True)
        )
        key = _stored(root, store, statuses(root, files, MAX_FILES, MAX_BYTES, "Name less in `data`."))
    except OSError as error:
        raise InputError(f"cannot copy the project's data: {error}") from error
    return Data(tree=Tree(folder=store / key, digest=key), folders=outermost), notes


def _is_present(root: Path, folder: str) -> bool:
    if any(is_tool_file(part.lower()) for part in folder.split("/")):
        raise InputError(f"data may not name {folder!r}, which belongs to a tool")
    real = Path(os.path.realpath(root / folder))
    if not real.is_relative_to(root):
        raise InputError(f"the data folder {folder!r} is a link that leads out of the project")
    if real != root / folder:
        raise InputError(
            f"the data folder {folder!r} is a link; name {str(real.relative_to(root))!r} instead"
        )
    if real.exists() and not real.is_dir():
        raise InputError(f"data names folders, and {folder!r} is a file")
    return real.exists()


def _stored(root: Path, store: Path, files: dict[str, os.stat_result]) -> str:
    """The digest of the content, which is read only if a file's size, times or identity changed."""
    stamps = {path: (s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for path, s in files.items()}
    memo = store / f"data-{digest(str(root), sorted({path.split('/')[0] for path in stamps}))}"
    stamp, _, key = (memo.read_text() if memo.exists() else "").partition(" ")
    if stamp != digest(stamps) or not (store / key).is_dir():
        settled = all(time.time() - status.st_ctime > _CLOCK_TICK_SECONDS for status in files.values())
        key = copy_into_store(root, list(files), store)
        if settled:
            write_atomically(memo, f"{digest(stamps)} {key}")
    os.utime(store / key)
    return key
