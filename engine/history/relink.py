"""Brings the links of test files up to date. A test that was moved or renamed keeps its past."""

import posixpath
from collections.abc import Iterable, Sequence

from ..core.citations import TestFile, TestFunction
from .functions import WHOLE_FILE, functions_of
from .linking import Linker
from .readings import Moment, remember
from .sources import Sources
from .state import FileState, Link, Memory, State

_NEW = FileState("")


def relink(
    parents: Sequence[State],
    state: State,
    changed: dict[str, str | None],
    affected: set[str],
    moment: Moment,
    sources: Sources,
) -> dict[str, FileState]:
    """`changed` has each edited file's new blob. The `affected` are those that the specs bear on anew."""
    blobs = {path: state.files[path].blob for path in sorted(affected)} | changed
    links = links_from_specs(state)
    # A file that cited something is read in full, lest a stray quote hide its citations.
    watched = links.keys() | {
        path for each in parents for path in blobs if each.files.get(path, _NEW).memories
    }
    scans = {path: sources.tests(blob, path in watched) for path, blob in blobs.items() if blob}
    files = {path: file for path, file in state.files.items() if blobs.get(path, True)}
    functions = {path: [] for path, blob in blobs.items() if not blob} | {
        path: functions_of(path, scan, links.get(path, []), state, sources)
        for path, scan in scans.items()
        if not scan.problem
    }
    past = _Past(parents, functions)
    for path, scan in scans.items():
        if scan.problem:  # It keeps its links until it can be read again.
            file = past.of_file(path)
        else:
            is_undisturbed = len(parents) == 1 and path not in affected
            settled = _settled(parents[0].files.get(path, _NEW), scan, sources) if is_undisturbed else {}
            file = _linked(path, scan, functions[path], settled, past, moment)
        files[path] = file._replace(blob=blobs[path], problem=scan.problem)
    return files


def links_from_specs(state: State) -> dict[str, list[tuple[str, str]]]:
    links: dict[str, list[tuple[str, str]]] = {}
    for spec in state.requirements.specs.values():
        for link, lineage in spec.test_links:
            path, _, function = link.partition("::")
            links.setdefault(path, []).append((function, lineage))
    return links


def _linked(
    path: str,
    scan: TestFile,
    functions: list[TestFunction],
    settled: dict[TestFunction, tuple[Memory, list[Link]]],
    past: "_Past",
    moment: Moment,
) -> FileState:
    linker, memories, links, doubts = Linker(path, scan.hints, moment.requirements), {}, [], []
    for function in (each for each in functions if each.citations):
        if known := settled.get(function):
            memories[function.name], own_links = known
        else:
            memories[function.name] = remember(function, past.of_function(path, function), moment, linker)
            own_links, own_doubts = linker.link(function, memories[function.name], links)
            doubts += own_doubts
        links += own_links
    is_waiting = bool(doubts) or _is_waiting(memories.values(), links)
    return FileState(
        "", memories, tuple(links), tuple(dict.fromkeys(doubts)), is_waiting, bool(scan.scenarios)
    )


def _is_waiting(memories: Iterable[Memory], links: Iterable[Link]) -> bool:
    return not (all(all(each.readings.values()) for each in memories) and all(each.reading for each in links))


def _settled(
    old: FileState, now: TestFile, sources: Sources
) -> dict[TestFunction, tuple[Memory, list[Link]]]:
    """What stands for as long as its function stays as it is."""
    before = sources.tests(old.blob, True) if old.links and not old.doubts and not old.problem else None
    if not before or before.hints != now.hints:
        return {}
    links: dict[str, list[Link]] = {}
    for link in old.links:
        links.setdefault(link.function, []).append(link)
    return {
        each: (old.memories[each.name], links[each.name]) for each in before.functions if each.name in links
    }


class _Past:
    """What the parent revisions knew of a test: in its place, else among those that left theirs."""

    def __init__(self, parents: Sequence[State], now: dict[str, list[TestFunction]]) -> None:
        self.parents = parents
        self.emptied: list[FileState] = []
        self.by_digest: dict[str, list[tuple[str, Memory]]] = {}
        self.by_name: dict[str, list[Memory]] = {}
        for path, functions in now.items():
            present = {each.name for each in functions}
            for file in self._files(path):
                self.emptied += [] if functions else [file]
                for name, memory in file.memories.items():
                    if name not in present:
                        self.by_digest.setdefault(memory.digest, []).append((name, memory))
                        self.by_name.setdefault(_short_name(path, name), []).append(memory)

    def of_function(self, path: str, function: TestFunction) -> list[Memory]:
        name = function.name
        if in_place := [file.memories[name] for file in self._files(path) if name in file.memories]:
            return in_place
        if twins := self.by_digest.get(function.digest):
            return [memory for was, memory in twins if was == name] or [memory for _, memory in twins]
        namesakes = self.by_name.get(_short_name(path, name), [])
        return namesakes if len(namesakes) == 1 else []

    def of_file(self, path: str) -> FileState:
        return (self._files(path) or (self.emptied if len(self.emptied) == 1 else [_NEW]))[0]

    def _files(self, path: str) -> list[FileState]:
        return [each.files[path] for each in self.parents if path in each.files]


def _short_name(path: str, name: str) -> str:
    return posixpath.basename(path) if name == WHOLE_FILE else name.rpartition("::")[2]
