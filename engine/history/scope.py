"""The part of a project that --spec, --id and --since leave to the gate."""

from ..spec.selection import select
from .lag import Lag
from .since import changes_in
from .state import RequirementHistory
from .timeline import Timeline


class Scope:
    def __init__(self, timeline: Timeline, specs: list[str], ids: list[str], since: str | None) -> None:
        self._chosen = select(timeline.project.specs, specs, ids) if specs or ids else None
        self._whole_specs = {spec for spec, _ in self._chosen or () if not ids}
        self._changed = changes_in(timeline, since) if since is not None else None
        self._owners = {each.path: (each.spec, each.requirement_id) for each in timeline.lock.proofs}

    def selects(self, lag: Lag) -> bool:
        return self._is_chosen(lag.name)

    def is_recent(self, lag: Lag) -> bool:
        """It, or a file of its tests, has changed since the ref. So may what generated tests rely on."""
        return self._has_changed(lag.name) or any(
            self.has_file(each.path)
            or (each.link.form == "generated" and each.why and self.has_file(lag.name[0]))
            for each in lag.tests
        )

    def has_file(self, path: str) -> bool:
        return self._changed is None or path in self._changed.files

    def has_frozen(self, path: str) -> bool:
        return self.has_file(path) and (path not in self._owners or self._is_chosen(self._owners[path]))

    def has_doubt(self, path: str, history: RequirementHistory) -> bool:
        name = history.name
        return self._is_chosen(name) and (self._has_changed(name) or self.has_file(path))

    def _is_chosen(self, name: tuple[str, str]) -> bool:
        return self._chosen is None or name in self._chosen or name[0] in self._whole_specs

    def _has_changed(self, name: tuple[str, str]) -> bool:
        changed = self._changed
        return changed is None or name in changed.requirements or name in changed.removed
