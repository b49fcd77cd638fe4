"""What a repository already has: its specs, the tests that cite them, and the code that they lead to."""

import re

from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import count
from ..core.answers import CitedTest
from ..core.language import Code
from ..core.spec import Spec, Status
from ..core.targets import Location
from ..history import notes
from ..history.deletions import Deletion, deletions_in
from ..history.lag import Lag, LagState
from ..history.suggestions import likeliest_specs, tests_settings
from ..history.timeline import Timeline
from ..history.today import cited_tests
from ..sandbox.tree import list_files, snapshot
from ..spec.discovery import SPEC_FOLDERS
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
    def is_linked(self) -> bool:
        return self.state not in (None, "untested", "orphaned")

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

    @property
    def requirements(self) -> list[FoundRequirement]:
        """All but the retired."""
        return [found for spec in self.specs for found in spec.requirements if found.status != "retired"]

    def next_step(self, settings_file: str) -> str:
        """The most useful thing to do now. `settings_file` holds the suggestions."""
        requirements, where = self.requirements, f"suggested for {settings_file}"
        linked = sum(requirement.is_linked for requirement in requirements)
        unsettled = sum(len(ambiguity.ids) for ambiguity in self.ambiguous)
        gone = sum(requirement.names_deleted_code for requirement in requirements)
        if self.problems:
            return f"mend this, and run `specloop init` again: {self.problems[0]}"
        if unsettled > max(linked / 2, gone):
            return f"check the `tests` settings {where}: they would settle {count(unsettled, 'citation')}."
        if gone > linked:
            return f"check the `status` settings {where}, and retire what no longer holds."
        if not linked:
            label = requirements[0].id if requirements else "FR-001"
            return (
                f'link a test with @pytest.mark.requirement("{label}"), or see what having tests written '
                "would cost with `specloop verify --dry-run`."
            )
        if not self.has_baseline:
            return "run `specloop baseline` and commit the lock, so that gates fail only on new findings."
        return "run the linked tests in a sandbox with `specloop verify --model none`."


def overview(timeline: Timeline) -> Overview:
    project, likeliest = timeline.project, likeliest_specs(timeline)
    problems, gone = list(project.problems), deletions_in(project, timeline.language)
    tree = snapshot(project.root, timeline.home / "cache" / "trees")
    code = timeline.language.open_packaged(tree, list_files(tree))
    living = {lag.name: lag for lag in timeline.lags if lag.line}
    cited, specs = list(cited_tests(timeline)), []
    for spec in project.specs:
        try:
            sites = _sites(code, spec, timeline, cited, gone)
        except InputError as error:
            sites = {}
            problems.append(str(error))
        specs.append(_spec(spec, sites, living, gone))
    return Overview(
        specs=specs,
        passed_over=_passed_over(timeline),
        ambiguous=[_ambiguity(timeline, path, spec) for path, spec in likeliest.items()],
        tests_settings=tests_settings(timeline, likeliest),
        orphaned=sum(lag.state == "orphaned" for lag in timeline.lags),
        has_baseline=bool(timeline.lock.wordings),
        is_found_unasked=not timeline.layout.named_specs,
        problems=problems,
        notes=[*notes.gaps(timeline), *notes.unparsed(timeline), *notes.dead_ends(timeline)],
    )


def _sites(
    code: Code, spec: Spec, timeline: Timeline, cited: list[CitedTest], gone: _Gone
) -> dict[str, Location]:
    """As `verify` would find them with no model."""
    proofs = [] if spec.settings.targets else timeline.lock.proofs
    fates = (each for (path, _), some in gone.items() if path == spec.path for each in some.items())
    request = LocateRequest(
        spec=spec,
        cited=[test for test in cited if test.spec == spec.path],
        pinned={each.requirement_id: each.targets for each in proofs if each.spec == spec.path},
        vanished={name: f"{name} was {fate}" for name, fate in fates},
    )
    return locate_without_model(code, request).locations


def _spec(
    spec: Spec, sites: dict[str, Location], living: dict[tuple[str, str], Lag], gone: _Gone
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
