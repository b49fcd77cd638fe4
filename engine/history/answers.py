"""What people have said in the lock about a requirement's wording, and whether it still applies."""

from collections.abc import Iterator
from typing import TypeVar

from ..core.answers import Accepted, Outdated
from .lock import Lock, change_lock
from .state import RequirementHistory
from .timeline import Timeline
from .upgrade import understood

Answer = TypeVar("Answer", Accepted, Outdated)


def accepted_findings(timeline: Timeline) -> dict[tuple[str, str], list[str]]:
    """By today's spec and id."""
    return {name: each.findings for name, each in applying(timeline, timeline.lock.accepted)}


def out_of_date(timeline: Timeline) -> dict[tuple[str, str], Outdated]:
    """By today's spec and id."""
    asked_for = {spec.path for spec in timeline.project.specs}
    return {name: each for name, each in applying(timeline, timeline.lock.outdated) if name[0] in asked_for}


def applying(timeline: Timeline, answers: list[Answer]) -> Iterator[tuple[tuple[str, str], Answer]]:
    """An answer follows its words through renumbering and moves, and lapses when they change."""
    by_wording: dict[str, list[RequirementHistory]] = {}
    for thread in timeline.state.requirements.threads.values() if answers else ():
        by_wording.setdefault(thread.entry.fingerprint, []).append(thread)
    for answer in answers:
        name, same = (answer.spec, answer.requirement_id), by_wording.get(answer.fingerprint, [])
        bearers = [each for each in same if (each.spec, each.entry.id) == name]
        for thread in (bearers or [each for each in same if each.has_borne(*name)])[:1]:
            yield (thread.spec, thread.entry.id), answer


def mark_outdated(timeline: Timeline, threads: list[RequirementHistory], note: str | None) -> None:
    """With no note at all, the mark is taken away. Marks that have lapsed are dropped."""
    names = {(each.spec, each.entry.id) for each in threads}
    state, unreadable = timeline.state, timeline.state.requirements.unreadable
    new = [
        Outdated(spec=each.spec, requirement_id=each.entry.id, fingerprint=each.entry.fingerprint, note=note)
        for each in threads
        if note is not None
    ]

    def mark(lock: Lock) -> Lock:
        applies = dict(applying(timeline, understood(lock, state.meanings, state.requirements).outdated))
        kept = [each for name, each in applies.items() if name not in names]
        kept += [each for each in lock.outdated if each.spec in unreadable]
        return lock.model_copy(update={"outdated": kept + new})

    change_lock(timeline.project.root, mark)


def approved_tests(timeline: Timeline) -> set[str]:
    """The node ids of generated tests whose file is as it was when a person approved them."""
    return {
        node_id
        for node_id, approved in timeline.lock.approved_tests.items()
        if timeline.content_digest(node_id.partition("::")[0]) == approved
    }
