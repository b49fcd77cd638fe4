"""Which requirements a run is about."""

import doctest
from collections.abc import Collection
from contextlib import suppress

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
        changed, assignment, spec = self._changed, docket.assignment, docket.group.setting.spec
        if (
            changed is None
            or docket.name in changed.requirements
            or docket.stale
            or spec.path in changed.specs
        ):
            return True
        tests = {check.node_id.partition("::")[0] for check in assignment.own if check.origin == "cited"}
        sources = [*filter(None, [docket.generated_file]), *_example_code(docket)]
        supplied = [*spec.settings.known_good, *spec.settings.known_bad.get(docket.requirement.id, [])]
        # The lock holds what people have said of tests, and the evidence for them.
        own = {
            assignment.path,
            *assignment.own_files,
            *spec.settings.context,
            *[LOCK_FILE] * bool(tests or sources),
        }
        if any(path in own or path.startswith(tuple(supplied)) for path in changed.files):
            return True
        others = {
            path
            for path in changed.files - self._specs - {LOCK_FILE}
            if path in code.paths or not path.startswith(f"{GENERATED_FOLDER}/test_")
        }
        targets = files_of(docket.group.setting.targets)
        if not targets:
            return bool(others and (tests or sources))  # its tests may read any file
        return is_affected(code, [*targets, *tests], sources, others)


def _example_code(docket: Docket) -> list[str]:
    examples = [*docket.requirement.examples, *docket.group.setting.spec.context_examples]
    lines = []
    for text in (each.text for each in examples if each.kind == "doctest"):
        with suppress(ValueError):
            lines += [each.source for each in doctest.DocTestParser().get_examples(text)]
    return lines
