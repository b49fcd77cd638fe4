"""What people have said in the lock about a requirement's wording, and whether it still applies."""

from collections.abc import Iterator
from typing import TypeVar

from ..core.answers import Accepted, Outdated
from .state import RequirementHistory
from .timeline import Timeline

Answer = TypeVar("Answer", Accepted, Outdated)


def accepted_findings(timeline: Timeline) -> dict[tuple[str, str], list[str]]:
    """By today's spec and id."""
    return {name: each.findings for name, each in applying(timeline, timeline.lock.accepted)}


def out_of_date(timeline: Timeline) -> dict[tuple[str, str], Outdated]:
    """By today's spec and id."""
    return {
        name: each
        for name, each in applying(timeline, timeline.lock.outdated)
        if name[0] in timeline.asked_for
    }


def applying(timeline: Timeline, answers: list[Answer]) -> Iterator[tuple[tuple[str, str], Answer]]:
    """An answer follows its words through renumbering and moves, and lapses when they change."""
    by_wording: dict[str, list[RequirementHistory]] = {}
    for history in timeline.state.requirements.living.values() if answers else ():
        by_wording.setdefault(history.requirement.fingerprint, []).append(history)
    for answer in answers:
        name, same = (answer.spec, answer.requirement_id), by_wording.get(answer.fingerprint, [])
        named = [each for each in same if each.name == name]
        for history in (named or [each for each in same if each.had_id(*name)])[:1]:
            yield history.name, answer


def approved_tests(timeline: Timeline) -> set[str]:
    """The node ids of generated tests whose file is as it was when a person approved them."""
    return {
        node_id
        for node_id, approved in timeline.lock.approved_tests.items()
        if timeline.content_digest(node_id.partition("::")[0]) == approved
    }
