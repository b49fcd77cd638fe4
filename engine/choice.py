"""Which requirements a run is about."""

from collections.abc import Collection

from .history.since import changed_since
from .lock import LOCK_FILE
from .records import Record
from .spec.project import Project
from .spec.selection import select
from .targets.codebase import Codebase, files_of
from .targets.reach import is_affected
from .testgen.header import GENERATED_FOLDER
from .validation.docket import Docket


class Selection(Record):
    specs: list[str] = []
    ids: list[str] = []
    since: str | None = None


class Choice:
    def __init__(self, project: Project, selection: Selection) -> None:
        self.named = select(project.specs, selection.specs, selection.ids)
        self._specs = {spec.path for spec in project.specs}
        self._changed = changed_since(project, selection.since) if selection.since else None

    def among(self, dockets: Collection[Docket], code: Codebase) -> list[Docket]:
        return [each for each in dockets if each.name in self.named and self._has_changed(each, code)]

    def _has_changed(self, docket: Docket, code: Codebase) -> bool:
        if self._changed is None or docket.name in self._changed.requirements or docket.stale:
            return True
        tests = {check.node_id.partition("::")[0] for check in docket.assignment.own}
        if docket.assignment.path in self._changed.files:
            return True
        changed = {
            path
            for path in self._changed.files - self._specs - {LOCK_FILE}
            if not path.startswith(f"{GENERATED_FOLDER}/")
        }
        if tests and not docket.group.setting.targets:
            return bool(changed)  # its tests may read any file
        return is_affected(code, [*files_of(docket.group.setting.targets), *tests], changed)
