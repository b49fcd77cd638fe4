"""Where one task is worked on. Each arm is a project of its own, so none shares an answer with another."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from ..base.cache import Cache
from ..base.errors import InputError
from ..base.files import write_atomically
from ..base.records import Record, digest
from .records import ARMS, Arm, BenchTask, Outcome


class _Terms(Record):
    task: str
    models: dict[str, str]


class Folders:
    def __init__(self, home: Path, label: str, task: BenchTask) -> None:
        self._name = f"bench/{label}/{task.name}"
        self._task = task
        self._root = home / self._name
        self._kept = Cache(self._root / "results")

    def claim(self, models: dict[str, str]) -> None:
        """Scores under one label are compared with each other, so they must be made on the same terms."""
        terms = _Terms(task=digest(self._task), models=models)
        if (self._kept.get("terms", _Terms) or terms) != terms:
            raise InputError(f"{self._name} was measured with other files or models. Choose another --label.")
        self._kept.put("terms", terms)

    def project_name(self, part: str) -> str:
        return f"{self._name}/{part}"

    def path(self, part: str) -> Path:
        return self._root / part

    def lay(self, part: str, files: Mapping[str, str], *, project: str | None = None) -> Path:
        folder = self.path(part)
        shutil.rmtree(folder, ignore_errors=True)
        name = json.dumps(self.project_name(project or part), ensure_ascii=False)
        for path, text in {**files, "specloop.toml": f'name = {name}\nspecs = ["spec.md"]\n'}.items():
            write_atomically(folder / path, text)
        return folder

    def outcomes(self) -> dict[Arm, Outcome]:
        return {arm: outcome for arm in ARMS if (outcome := self._kept.get(arm, Outcome))}

    def keep(self, arm: Arm, outcome: Outcome) -> None:
        self._kept.put(arm, outcome)


def files_in(folder: Path) -> dict[str, str]:
    paths = (each for each in folder.rglob("*") if each.is_file() and each.name != "specloop.toml")
    return {each.relative_to(folder).as_posix(): each.read_text(encoding="utf-8") for each in paths}
