"""Puts the project's copy back as it was, so that no trial sees what another left."""

from __future__ import annotations

import os
import shutil
import stat
from pathlib import Path

Stamp = tuple[int, ...]


class Workspace:
    def __init__(self, root: Path, backup: Path) -> None:
        self._root = root
        self._backup = backup
        shutil.copytree(root, backup, symlinks=True)
        self._stamps = self._survey()

    def restore(self) -> None:
        now = self._survey()
        for name, stamp in now.items():
            if self._stamps.get(name) != stamp:
                remove(self._root / name)
        for name in self._stamps:
            source, path = self._backup / name, self._root / name
            if os.path.lexists(path):
                continue
            if source.is_dir() and not source.is_symlink():
                path.mkdir()
            else:
                shutil.copy2(source, path, follow_symlinks=False)
        self._stamps = self._survey()

    def _survey(self) -> dict[str, Stamp]:
        stamps: dict[str, Stamp] = {}
        for folder, folders, files in os.walk(self._root):
            for name in folders + files:
                path = Path(folder, name)
                status = path.lstat()
                content = () if stat.S_ISDIR(status.st_mode) else (status.st_size, status.st_ctime_ns)
                stamps[str(path.relative_to(self._root))] = (status.st_mode, *content)
        return stamps


def lay_over(root: Path, files: dict[str, str | None]) -> None:
    for name, text in files.items():
        path = root / name
        mode = path.stat().st_mode if path.is_file() else None
        remove(path)
        if text is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode(errors="surrogateescape"))
            if mode:
                path.chmod(mode)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        path.chmod(0o700)
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()
