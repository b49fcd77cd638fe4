"""What a repository already has: its specs, the tests that cite them, and the code that they lead to."""

import re
from contextlib import suppress
from pathlib import Path

from ..base.errors import InputError
from ..base.records import Record
from ..core.language import Code
from ..core.spec import Spec, Status
from ..core.targets import Location
from ..history import notes
from ..history.deletions import Deletion, deletions_in
from ..history.lag import Lag, lags
from ..history.standing import LagState
from ..history.suggestions import likeliest_specs, tests_settings
from ..history.timeline import Timeline, open_timeline
from ..history.today import cited_tests
from ..languages.python.install.project.read import read_project
from ..languages.python.language import PythonCode
from ..sandbox.tree import list_files, snapshot
from ..spec.discovery import SPEC_FOLDERS
from ..spec.project import ProjectSpecs
from ..stages.locate.groups import LocateRequest, locate_without_model

_Gone = dict[tuple[str, str], dict[str, Deletion]]
_NAMED_LIKE_A_SPEC = re.compile(r"(?<![a-z])(?:spec(?:s|ification)?|requirements)(?![a-z])[^/]*\.md$", re.I)


class FoundLink(Record):
    id: str
    resolved_by: str
    only_traces: bool


class FoundRequirement(Record):
    id: str
    line: int
    status: Status
    state: LagState | None
    """None for a retired one that no test cites."""
    tests: list[FoundLink]
    targets: list[str]
    evidence: str
    gone: dict[str, Deletion]
    """The code that it names, and that history shows to have been deleted or renamed."""

    @property
    def is_located(self) -> bool:
        """By more than a name somewhere else in its spec."""
        return bool(self.targets) and self.evidence != "named in the spec"

    @property
    def names_deleted_code(self) -> bool:
        return any(not fate.is_renaming for fate in self.gone.values())


class FoundSpec(Record):
    path: str
    format: str
    requirements: list[FoundRequirement]


class Ambiguity(Record):
    file: str
    ids: list[str]
    specs: list[str]
    likeliest: str


class Overview(Record):
    specs: list[FoundSpec]
    passed_over: list[str]
    """Files that are named like specs, where specs are not looked for."""
    ambiguous: list[Ambiguity]
    tests_settings: dict[str, list[str]]
    """By spec: a guess at the setting that would settle the ambiguous files."""
    orphaned: int
    has_baseline: bool
    is_found_unasked: bool
    """False if only the path that was given leads to some spec."""
    problems: list[str]
    notes: list[str]


def overview(project: ProjectSpecs, home: Path) -> Overview:
    problems, gone = list(project.problems), deletions_in(project)
    with open_timeline(project, home) as timeline:
        code, found, likeliest = _codebase(project, home), lags(timeline), likeliest_specs(timeline)
        living = {each.name: each for each in found if each.line}
        specs = []
        for spec in project.specs:
            try:
                sites = _sites(code, spec, timeline, gone)
            except InputError as error:
                sites = {}
                problems.append(str(error))
            specs.append(_spec(spec, sites, living, gone))
        return Overview(
            specs=specs,
            passed_over=_passed_over(timeline),
            ambiguous=[_ambiguity(timeline, path, spec) for path, spec in likeliest.items()],
            tests_settings=tests_settings(timeline, likeliest),
            orphaned=sum(each.state == "orphaned" for each in found),
            has_baseline=bool(timeline.lock.wordings),
            is_found_unasked=not timeline.layout.named_specs,
            problems=problems,
            notes=[*notes.gaps(timeline), *notes.unparsed(timeline), *notes.dead_ends(timeline)],
        )


def _codebase(project: ProjectSpecs, home: Path) -> Code:
    tree = snapshot(project.root, home / "cache" / "trees")
    roots, renamed = ["src", "."], {}
    with suppress(InputError):  # Faults in the packaging are for `verify` to report.
        layout = read_project(tree)
        roots, renamed = layout.source_roots, layout.renamed_packages
    return PythonCode(tree.folder, list_files(tree), roots, renamed)


def _sites(code: Code, spec: Spec, timeline: Timeline, gone: _Gone) -> dict[str, Location]:
    """As `verify` would find them with no model."""
    proofs = [] if spec.settings.targets else timeline.lock.proofs
    fates = (each for (path, _), some in gone.items() if path == spec.path for each in some.items())
    request = LocateRequest(
        spec=spec,
        cited=cited_tests(timeline, {spec.path}),
        pinned={each.requirement_id: each.targets for each in proofs if each.spec == spec.path},
        vanished={name: f"{name} was {fate}" for name, fate in fates},
    )
    return locate_without_model(code, request).locations


def _spec(
    spec: Spec,
    sites: dict[str, Location],
    living: dict[tuple[str, str], Lag],
    gone: _Gone,
) -> FoundSpec:
    found = []
    for each in spec.requirements:
        lag, site = living.get((spec.path, each.id)), sites.get(each.id, Location())
        tests = [
            FoundLink(id=test.node_id, resolved_by=test.link.evidence, only_traces=test.only_traces)
            for test in (lag.tests if lag else ())
        ]
        found.append(
            FoundRequirement(
                id=each.id,
                line=each.line,
                status=each.status,
                state=lag.state if lag else None,
                tests=tests,
                targets=site.targets,
                evidence=site.evidence,
                gone=gone.get((spec.path, each.id), {}),
            )
        )
    return FoundSpec(path=spec.path, format=spec.format, requirements=found)


def _ambiguity(timeline: Timeline, path: str, likeliest: str) -> Ambiguity:
    doubts = timeline.state.files[path].doubts
    return Ambiguity(
        file=path,
        ids=list(dict.fromkeys(each.label for each in doubts)),
        specs=sorted({spec for each in doubts for spec in each.specs}),
        likeliest=likeliest,
    )


def _passed_over(timeline: Timeline) -> list[str]:
    return sorted(
        path
        for path in timeline.files
        if _NAMED_LIKE_A_SPEC.search(path)
        and not (path.startswith(".") or path.partition("/")[0] in SPEC_FOLDERS)
        and not (timeline.layout.is_document(path) or timeline.project.settings.specs)
    )
