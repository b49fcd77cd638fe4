"""Today's requirements and tests, as the history explains them."""

from collections.abc import Iterator
from pathlib import Path

from ..base.records import Record
from ..core.answers import CitedTest, GeneratedTests
from ..spec.citing import key
from ..spec.project import ProjectSpecs
from . import answers, notes
from .functions import WHOLE_FILE, functions_of
from .standing import TestLag
from .timeline import Timeline, open_timeline


class Survey(Record):
    cited: list[CitedTest]
    """Those that may decide a verdict."""
    generated: dict[str, GeneratedTests] = {}
    """By the path in a proof of the lock."""
    lineages: dict[tuple[str, str], str]
    """By spec and id."""
    notes: list[str]
    accepted: dict[tuple[str, str], list[str]] = {}
    """What `baseline` let pass and still applies: stale, untested, unknown, orphaned or ambiguous."""
    out_of_date: set[tuple[str, str]] = set()
    """A person has said that the code is right and the spec is not."""
    approved: set[str] = set()
    """The node ids of generated tests that a person approved as they stand."""


def survey(project: ProjectSpecs, home: Path) -> Survey:
    with open_timeline(project, home) as timeline:
        wanted = {spec.path for spec in project.specs}
        return Survey(
            cited=cited_tests(timeline, wanted),
            generated=dict(_generated(timeline)),
            lineages=lineages_of(timeline),
            notes=[*notes.gaps(timeline), *notes.about_citations(timeline)],
            accepted=answers.accepted_findings(timeline),
            out_of_date=set(answers.out_of_date(timeline)),
            approved=answers.approved_tests(timeline),
        )


def cited_tests(timeline: Timeline, specs: set[str]) -> list[CitedTest]:
    return list(
        _cited(timeline, {name: each for name, each in lineages_of(timeline).items() if name[0] in specs})
    )


def lineages_of(timeline: Timeline) -> dict[tuple[str, str], str]:
    """By spec and id, for the specs that were asked for."""
    specs = {spec.path for spec in timeline.project.specs}
    threads = timeline.state.requirements.threads.values()
    return {(each.spec, each.entry.id): each.lineage for each in threads if each.spec in specs}


def _generated(timeline: Timeline) -> Iterator[tuple[str, GeneratedTests]]:
    for proof in timeline.stored_lock.proofs:
        if lag := timeline.ledger.proofs.get(proof.path):
            thread = timeline.state.requirements.threads[lag.lineage]
            yield (
                proof.path,
                GeneratedTests(
                    spec=thread.spec,
                    requirement_id=thread.entry.id,
                    why_stale=lag.why,
                    neighbours=dict(
                        zip(proof.basis.neighbours, (new for _, new in lag.neighbours), strict=False)
                    ),
                ),
            )


def _cited(timeline: Timeline, lineages: dict[tuple[str, str], str]) -> Iterator[CitedTest]:
    digests: dict[str, dict[str, str]] = {}
    unreadable = {
        path: set(map(key, timeline.sources.tests(file.blob, True).mentioned))
        for path, file in timeline.state.files.items()
        if file.problem
    }
    for (spec, requirement_id), lineage in sorted(lineages.items()):
        found: dict[str, CitedTest] = {}
        # A file that cannot be parsed still runs, so that its error keeps the requirement from passing.
        doubtful = {path for path, ids in unreadable.items() if key(requirement_id) in ids}
        for test in timeline.ledger.tests(lineage):
            if test.only_traces or test.link.form == "generated" or test.state == "orphaned":
                continue
            if test.path in unreadable:
                doubtful.add(test.path)
                continue
            if test.path not in digests:
                file = timeline.sources.tests(timeline.state.files[test.path].blob, True)
                functions = functions_of(test.path, file, [], timeline.state, timeline.sources)
                digests[test.path] = {each.name: each.syntax for each in functions if each.name != WHOLE_FILE}
            for name in _functions(test, digests[test.path], timeline):
                node_id = f"{test.path}::{name}"
                found[node_id] = CitedTest(
                    node_id=node_id,
                    spec=spec,
                    requirement_id=requirement_id,
                    digest=digests[test.path][name],
                    why_stale=test.why,
                )
        yield from found.values()
        for path in sorted(doubtful):
            yield CitedTest(node_id=f"{path}::{path}", spec=spec, requirement_id=requirement_id, digest="")


def _functions(test: TestLag, present: dict[str, str], timeline: Timeline) -> list[str]:
    """A link to a whole file stands for those of its tests that cite nothing themselves."""
    if test.link.function != WHOLE_FILE:
        return [test.link.function] if test.link.function in present else []
    citing = {link.function for link in timeline.state.files[test.path].links}
    return [name for name in present if name not in citing]
