"""One revision's state, from those of its parents."""

import posixpath
from collections.abc import Sequence

from ..citations.records import TestFile, TestFunction
from ..citations.scope import stem_of
from .functions import WHOLE_FILE, functions_of
from .layout import Layout
from .linking import Linker
from .readings import Moment, remember
from .sources import Sources
from .state import Change, FileState, Link, Memory, Requirements, Stamp, State
from .threads import follow

_NEW = FileState("")


def advance(
    parents: Sequence[State], changes: dict[str, str | None], stamp: Stamp, layout: Layout, sources: Sources
) -> tuple[State, list[Change]]:
    """`changes` are against the first parent, whose state is returned as it is if they do not bear on it."""
    first = parents[0]
    documents = {
        path: blob for path, blob in changes.items() if path in first.tree or layout.is_document(path)
    }
    tests = {path: blob for path, blob in changes.items() if layout.is_test(path)}
    if not documents and not tests and len(parents) == 1:
        return first, []
    tree = (
        {path: blob for path, blob in (first.tree | documents).items() if blob} if documents else first.tree
    )
    requirements, drift = first.requirements, []
    if documents or len(parents) > 1:
        specs = {path: tree[path] for path in layout.specs_among(tree)}
        requirements, drift = follow([each.requirements for each in parents], specs, stamp, sources)
    state = State(tree, requirements, first.files)
    affected = set(_affected(first, state, documents))
    if tests or affected:
        worked_on = _worked_on(changes, requirements) if tests else frozenset()
        unseen = layout.ignored_specs.union(first.requirements.unreadable)
        moment = Moment(requirements, stamp, worked_on, unseen)
        state = state._replace(files=_files(parents, state, tests, affected, moment, sources))
    return state, drift


def _affected(before: State, now: State, documents: dict[str, str | None]) -> list[str]:
    """The test files whose links may differ although they did not change."""
    old, new = before.requirements.specs, now.requirements.specs
    linked = {link.partition("::")[0] for spec in new.values() for link, _ in spec.test_links}
    if old.keys() != new.keys() or any(old[path].tests != new[path].tests for path in old):
        return [
            path
            for path, file in before.files.items()
            if file.memories or file.runs_scenarios or path in linked
        ]
    has_new_ids = any(old[path].bearers is not new[path].bearers for path in old)
    has_new_scenarios = any(path.endswith(".feature") for path in documents)
    relinked = {
        link.partition("::")[0]
        for path in old
        if old[path].test_links != new[path].test_links
        for link, _ in set(old[path].test_links) ^ set(new[path].test_links)
    }
    if not (has_new_ids or has_new_scenarios or relinked):
        return []
    return [
        path
        for path, file in before.files.items()
        if (has_new_ids and file.is_waiting)
        or (has_new_scenarios and file.runs_scenarios)
        or path in relinked
    ]


def _worked_on(changes: dict[str, str | None], requirements: Requirements) -> frozenset[str]:
    """Ticking off a task beside a spec is work on that spec."""
    folders = {posixpath.dirname(path) for path in changes}
    return frozenset(spec for spec in requirements.specs if spec in changes or stem_of(spec) in folders)


def _files(
    parents: Sequence[State],
    state: State,
    tests: dict[str, str | None],
    affected: set[str],
    moment: Moment,
    sources: Sources,
) -> dict[str, FileState]:
    blobs = {path: state.files[path].blob for path in sorted(affected)} | tests
    links: dict[str, list[tuple[str, str]]] = {}
    for spec in state.requirements.specs.values():
        for link, lineage in spec.test_links:
            path, _, function = link.partition("::")
            links.setdefault(path, []).append((function, lineage))
    # A file that cited something is read in full, lest a stray quote hide its citations.
    watched = links.keys() | {
        path for each in parents for path in blobs if each.files.get(path, _NEW).memories
    }
    scans = {path: sources.tests(blob, path in watched) for path, blob in blobs.items() if blob}
    functions = {
        path: functions_of(path, scan, links.get(path, []), state, sources)
        for path, scan in scans.items()
        if not scan.problem
    }
    departed = _Departed(
        parents, {path: functions.get(path, []) for path in blobs if path in functions or not blobs[path]}
    )
    files = {path: file for path, file in state.files.items() if blobs.get(path, True)}
    for path, scan in scans.items():
        blob = blobs[path] or ""
        if scan.problem:  # It keeps its links until it can be read again.
            known = (each.files[path] for each in parents if path in each.files)
            files[path] = next(known, departed.only_file())._replace(blob=blob, problem=scan.problem)
            continue
        linker, memories, found, doubts = Linker(path, scan.hints, state.requirements), {}, [], []
        old = parents[0].files.get(path, _NEW)
        settled = _settled(old, scan, sources) if len(parents) == 1 and path not in affected else {}
        for function in (each for each in functions[path] if each.citations):
            if function in settled:
                memories[function.name] = old.memories[function.name]
                found += settled[function]
                continue
            earlier = _earlier(parents, path, function) or departed.find(path, function)
            memories[function.name] = memory = remember(function, earlier, moment, linker)
            own_links, own_doubts = linker.link(function, memory, found)
            found += own_links
            doubts += own_doubts
        is_waiting = bool(doubts) or not all(
            each for memory in memories.values() for each in memory.readings.values()
        )
        is_waiting |= any(each.reading is None for each in found)
        files[path] = FileState(
            blob, memories, tuple(found), tuple(dict.fromkeys(doubts)), is_waiting, bool(scan.scenarios)
        )
    return files


def _settled(old: FileState, now: TestFile, sources: Sources) -> dict[TestFunction, list[Link]]:
    """The links that stand for as long as their function stays as it is."""
    before = sources.tests(old.blob, True) if old.links and not old.doubts and not old.problem else None
    if not before or before.hints != now.hints:
        return {}
    by_name: dict[str, list[Link]] = {}
    for link in old.links:
        by_name.setdefault(link.function, []).append(link)
    return {each: by_name[each.name] for each in before.functions if each.name in by_name}


def _earlier(parents: Sequence[State], path: str, function: TestFunction) -> list[Memory]:
    files = (each.files.get(path) for each in parents)
    return [file.memories[function.name] for file in files if file and function.name in file.memories]


class _Departed:
    """Tests that left their place in this revision. One that turns up elsewhere keeps its past."""

    def __init__(self, parents: Sequence[State], now: dict[str, list[TestFunction]]) -> None:
        self.deleted: list[tuple[str, FileState]] = []
        self.by_digest: dict[str, list[tuple[str, Memory]]] = {}
        self.by_name: dict[str, list[Memory]] = {}
        for parent in parents:
            for path in now.keys() & parent.files.keys():
                if not now[path]:
                    self.deleted.append((path, parent.files[path]))
                present = {each.name for each in now[path]}
                for name, memory in parent.files[path].memories.items():
                    if name not in present:
                        self.by_digest.setdefault(memory.digest, []).append((name, memory))
                        self.by_name.setdefault(self._short(path, name), []).append(memory)

    def find(self, path: str, function: TestFunction) -> list[Memory]:
        if twins := self.by_digest.get(function.digest):
            return [memory for name, memory in twins if name == function.name] or [each for _, each in twins]
        namesakes = self.by_name.get(self._short(path, function.name), [])
        return namesakes if len(namesakes) == 1 else []

    def only_file(self) -> FileState:
        """What an unreadable new file was, if it is the only one to have gone."""
        return self.deleted[0][1] if len(self.deleted) == 1 else _NEW

    @staticmethod
    def _short(path: str, name: str) -> str:
        return posixpath.basename(path) if name == WHOLE_FILE else name.rpartition("::")[2]
