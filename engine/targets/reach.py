"""Which files a requirement's verdict can depend on, by imports."""

from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from .codebase import Codebase

_PROSE = (".md", ".rst")


def is_affected(code: Codebase, files: Iterable[str], changed: Collection[str]) -> bool:
    """Settings, data and removed modules may bear on anything, so a change to one counts for all."""
    files = set(files)
    if any(
        not path.endswith(_PROSE) and (not path.endswith(".py") or path not in code.paths) for path in changed
    ):
        return bool(files)
    return not _reached(code, files).isdisjoint(changed)


def _reached(code: Codebase, files: set[str]) -> set[str]:
    reached: set[str] = set()
    while waiting := (files & code.paths) - reached:
        reached |= waiting
        files = {file for path, _ in code.readable(waiting) for file, _ in code.imports(path).values()}
        folders = {folder for path in waiting for folder in PurePosixPath(path).parents}
        files |= {(folder / name).as_posix() for folder in folders for name in ("__init__.py", "conftest.py")}
    return reached
