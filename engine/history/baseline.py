"""Accepts today's findings in the lock, so that the gates fail only on new ones."""

from collections.abc import Iterator

from ..core.answers import Accepted
from .gate import doubted, edited_files, is_finding, unparsed_files
from .lock import Lock, change_lock
from .locked_links import with_todays_links
from .state import RequirementHistory
from .timeline import Timeline

_Found = tuple[tuple[str, str, str], str, list[str]]  # (spec, id, fingerprint), the finding, its tests


def write_baseline(timeline: Timeline, *, links_only: bool) -> Lock:
    """Notes what a clone that lacks the history needs of it, and accepts the findings."""

    def change(lock: Lock) -> Lock:
        lock = with_todays_links(timeline.state, lock)
        return lock if links_only else _with_findings(timeline, lock)

    return change_lock(timeline.project.root, change)


def _with_findings(timeline: Timeline, lock: Lock) -> Lock:
    """They replace those accepted before, for the specs asked for: what was fixed may not come back."""
    merged: dict[tuple[str, str, str], tuple[set[str], set[str]]] = {}
    for name, finding, tests in _findings(timeline):
        findings, orphans = merged.setdefault(name, (set(), set()))
        findings.add(finding)
        orphans.update(tests)
    accepted = [
        Accepted(
            spec=spec, requirement_id=label, fingerprint=words, findings=sorted(found), tests=sorted(tests)
        )
        for (spec, label, words), (found, tests) in sorted(merged.items())
    ]
    requirements = timeline.state.requirements
    others = {*requirements.specs, *requirements.unreadable} - timeline.asked_for
    is_partial = bool(others.difference(requirements.unreadable))
    kept = [
        each
        for each in lock.accepted
        if (each.spec in others or (is_partial and each.spec not in requirements.specs))
        and (each.spec, each.requirement_id, each.fingerprint) not in merged
    ]
    theirs = {each.path for each in lock.proofs if each.spec in others}
    files = {path: value for path, value in lock.accepted_files.items() if path in theirs}
    files |= unparsed_files(timeline) | edited_files(timeline, lock)
    return lock.model_copy(update={"accepted": kept + accepted, "accepted_files": files})


def _findings(timeline: Timeline) -> Iterator[_Found]:
    for lag in filter(is_finding, timeline.lags):
        name = _name(lag.history) if lag.history else ("", lag.requirement_id, "")
        yield name, lag.state, [each.node_id for each in lag.tests if lag.state == "orphaned"]
    others = timeline.state.requirements.specs.keys() - timeline.asked_for
    yield from (
        (_name(history), "unknown", []) for _, history in doubted(timeline) if history.spec not in others
    )
    for spec in timeline.project.specs:
        for each in spec.requirements:
            if each.clarification and each.status != "retired":
                yield (spec.path, each.id, each.fingerprint), "ambiguous", []


def _name(history: RequirementHistory) -> tuple[str, str, str]:
    return history.spec, history.requirement.id, history.versions[-1].fingerprint
