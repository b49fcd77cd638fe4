"""The project's copy: as it was, plus at most one mutant."""

from __future__ import annotations

import io
import os
import shutil
import tempfile
import tokenize
from pathlib import Path
from typing import Any

from ...languages.python.inside.calls import ROOT
from ...languages.python.inside.workspace import Stamp, Workspace, remove
from .forks import EXCHANGE

Order = dict[str, Any]
"""One mutant to try."""


class Copy(Workspace):
    def __init__(self) -> None:
        self._originals = EXCHANGE / "originals"
        super().__init__(Path(ROOT), self._originals)
        self._mutant: dict[str, Stamp] = {}
        self._scratch = [Path(tempfile.gettempdir()), Path.home()]
        self._clutter = self._scratch_files()

    def was_written_to(self) -> bool:
        return self._survey() != self._stamps or self._scratch_files() != self._clutter

    def reset(self, order: Order) -> None:
        """The mutant always goes on disk too, for late imports and for the processes that tests start."""
        if self._survey() != self._stamps | self._mutant:
            self.restore()
            self._mutant = {}
        for name in self._mutant:
            shutil.copy2(self._originals / name, ROOT + name)
            self._stamps[name] = _stamp(os.lstat(ROOT + name))
        self._mutant = {}
        for path in self._scratch_files() - self._clutter:
            remove(path)
        if "path" in order:
            file = Path(ROOT, order["path"])
            file.write_bytes(self.mutated(order))
            # Bytecode is told apart by size and whole seconds, so each mutant gets a second of its own.
            os.utime(file, (10**9 + order["number"],) * 2)
            self._mutant = {order["path"]: _stamp(file.lstat())}

    def original(self, path: str) -> bytes:
        return (self._originals / path).read_bytes()

    def mutated(self, order: Order) -> bytes:
        original = self.original(order["path"])
        encoding = tokenize.detect_encoding(io.BytesIO(original).readline)[0]
        lines = io.StringIO(original.decode(encoding), newline="").readlines()
        for number, new in enumerate(order["after"].split("\n"), order["line"] - 1):
            lines[number] = new + lines[number][len(lines[number].rstrip("\r\n")) :]
        return "".join(lines).encode(encoding)

    def _scratch_files(self) -> set[Path]:
        return {path for folder in self._scratch if folder.exists() for path in folder.iterdir()}

    def _survey(self) -> dict[str, Stamp]:
        """Leaves bytecode in place, which spares each collection the compiling."""
        stamps: dict[str, Stamp] = {}
        pending = [ROOT]
        while pending:
            for entry in list(os.scandir(pending.pop())):
                status = entry.stat(follow_symlinks=False)
                if not entry.is_dir(follow_symlinks=False):
                    stamps[entry.path[len(ROOT) :]] = _stamp(status)
                elif entry.name != "__pycache__":
                    stamps[entry.path[len(ROOT) :]] = (status.st_mode,)
                    pending += [entry.path] if os.access(entry.path, os.R_OK | os.X_OK) else []
        return stamps


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
