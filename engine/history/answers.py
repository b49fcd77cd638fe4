"""What people have said in the lock about a requirement's wording, and whether it still applies."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from ..errors import InputError
from ..lock import Lock, write_lock
from ..spec.text import decode
from ..testgen.header import GENERATED_FOLDER, is_generated
from .records import Accepted, Outdated
from .state import Thread
from .timeline import Timeline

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
    by_wording: dict[str, list[Thread]] = {}
    for thread in timeline.state.requirements.threads.values() if answers else ():
        by_wording.setdefault(thread.entry.fingerprint, []).append(thread)
    for answer in answers:
        name, same = (answer.spec, answer.requirement_id), by_wording.get(answer.fingerprint, [])
        bearers = [each for each in same if (each.spec, each.entry.id) == name]
        for thread in (bearers or [each for each in same if each.has_borne(*name)])[:1]:
            yield (thread.spec, thread.entry.id), answer


def mark_outdated(timeline: Timeline, threads: list[Thread], note: str | None) -> None:
    """With no note at all, the mark is taken away. Marks that have lapsed are dropped."""
    names = {(each.spec, each.entry.id) for each in threads}
    applies = dict(applying(timeline, timeline.lock.outdated))
    known = timeline.state.requirements.unreadable
    kept = [each for name, each in applies.items() if name not in names]
    kept += [each for each in timeline.lock.outdated if each.spec in known]
    new = [
        Outdated(spec=each.spec, requirement_id=each.entry.id, fingerprint=each.entry.fingerprint, note=note)
        for each in threads
        if note is not None
    ]
    write_lock(timeline.project.root, timeline.lock.model_copy(update={"outdated": kept + new}))


def approved_tests(timeline: Timeline) -> set[str]:
    """The node ids of generated tests whose file is as it was when a person approved them."""
    return {
        node_id
        for node_id, approved in timeline.lock.approved_tests.items()
        if timeline.content_digest(node_id.partition("::")[0]) == approved
    }


def approve(timeline: Timeline, names: Iterable[str], *, undo: bool) -> list[str]:
    """Each name is a node id, or a file for all its tests. Returns the node ids."""
    lock = timeline.lock
    approved, chosen = dict(lock.approved_tests), []
    for name in (each.replace("\\", "/").removeprefix("./").partition("[")[0] for each in names):
        node_ids = _approved_under(lock, name) if undo else _generated_tests(timeline, name)
        chosen += node_ids
        for node_id in node_ids:
            approved[node_id] = timeline.content_digest(node_id.partition("::")[0]) or ""
    kept = {node_id: value for node_id, value in approved.items() if not (undo and node_id in chosen)}
    write_lock(timeline.project.root, lock.model_copy(update={"approved_tests": kept}))
    return chosen


def _approved_under(lock: Lock, name: str) -> list[str]:
    if found := [each for each in lock.approved_tests if f"{each}::".startswith(f"{name}::")]:
        return found
    raise InputError(f"{name} has no approval to undo.")


def _generated_tests(timeline: Timeline, name: str) -> list[str]:
    from ..testgen.source import function_names

    path, _, function = name.partition("::")
    if timeline.content_digest(path) is None:
        raise InputError(f"{path}: no such file in the project. Give a node id, as FILE::NAME.")
    source = decode((timeline.project.root / path).read_bytes())
    if not is_generated(source) and path not in timeline.lock.files:
        raise InputError(
            f"{path} was not written by specloop, so it needs no approval. See {GENERATED_FOLDER}/."
        )
    try:
        present = function_names(source)
    except SyntaxError as error:
        raise InputError(f"{path} cannot be parsed: line {error.lineno}: {error.msg}") from error
    if function and function not in present:
        raise InputError(f"{path} has no test {function}. It has: {', '.join(present)}.")
    return [f"{path}::{each}" for each in present if function in ("", each)]
