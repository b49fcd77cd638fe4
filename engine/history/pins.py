"""What history told of each citing test, kept in the lock for the clones that lack that history."""

from ..core.answers import PinnedLink, PinnedTest
from ..core.citations import Citation, TestFunction
from ..languages.python.citations.syntax import short_hash
from ..spec.citing import key
from .functions import WHOLE_FILE, functions_of
from .linking import Linker
from .lock import Lock
from .relink import links_from_specs
from .sources import Name, Sources
from .state import Entry, FileState, Link, Reading, RequirementHistory, State, Version

_FROM_THE_SPEC = "[@test]"  # stands for such a link's label, which is a lineage and differs between clones
_NEEDS_NO_HISTORY = ("generated", "scenario")


def pinned(state: State, lock: Lock) -> Lock:
    """The lock, with today's tests and wordings."""
    requirements, cited = state.requirements, {}
    for path, file in state.files.items():
        links: dict[str, list[PinnedLink]] = {name: [] for name in file.memories}
        for link in file.links:
            thread = link.reading and requirements.find(link.reading.lineage)
            if link.form in _NEEDS_NO_HISTORY:
                if not links.get(link.function):
                    links.pop(link.function, None)
            elif link.reading and thread:
                links.setdefault(link.function, []).append(_pin(link, link.reading, thread))
        for name, found in links.items():
            memory = file.memories[name]
            if found or any(memory.readings.values()):
                cited[_node_id(path, name)] = PinnedTest(
                    digest=memory.syntaxes[-1], checks=memory.digest, links=found
                )
    wordings: dict[str, dict[str, str]] = {}
    for thread in requirements.threads.values():
        wordings.setdefault(thread.spec, {})[thread.entry.id] = thread.entry.fingerprint
    return lock.model_copy(update={"cited": cited, "wordings": wordings})


def recalled(state: State, lock: Lock, sources: Sources) -> State:
    """The state, with the lock's word wherever its own readings were made blind."""
    recall, links = _Recall(state, lock), links_from_specs(state)
    files = dict(state.files)
    for path, file in state.files.items():
        if file.memories and not file.problem:
            scan = sources.tests(file.blob, True)
            functions = functions_of(path, scan, links.get(path, []), state, sources)
            files[path] = recall.file(path, file, functions, scan.hints)
    return state._replace(requirements=recall.requirements, files=files)


def _pin(link: Link, reading: Reading, thread: RequirementHistory) -> PinnedLink:
    is_gone = not thread.versions[-1].fingerprint
    return PinnedLink(
        label=_FROM_THE_SPEC if link.form == "link" else link.label,
        spec=thread.spec,
        requirement_id=thread.entry.id,
        fingerprint=reading.fingerprint,
        is_known=reading.is_known,
        is_in_group=reading.is_in_group,
        is_gone=is_gone,
    )


def _node_id(path: str, function: str) -> str:
    return path if function == WHOLE_FILE else f"{path}::{function}"


class _Recall:
    def __init__(self, state: State, lock: Lock) -> None:
        self.lock = lock
        self.requirements = state.requirements._replace(removed=dict(state.requirements.removed))
        self.threads = _threads_of(lock.wordings, list(state.requirements.threads.values()))
        self.wordings = {
            each.lineage: lock.wordings[spec][name] for (spec, name), each in self.threads.items()
        }
        present = {_node_id(path, name) for path, file in state.files.items() for name in file.memories}
        self.moved = {
            each.checks or each.digest: each for node_id, each in lock.cited.items() if node_id not in present
        }

    def file(
        self, path: str, file: FileState, functions: list[TestFunction], hints: tuple[str, ...]
    ) -> FileState:
        linker, memories, links, doubts = Linker(path, hints, self.requirements), {}, [], []
        for function in (each for each in functions if each.name in file.memories):
            memory = file.memories[function.name]
            digests = (memory.digest, *memory.syntaxes)
            twins = (self.moved[each] for each in digests if each in self.moved)
            then = self.lock.cited.get(_node_id(path, function.name)) or next(twins, None)
            citations = {key(each.label): each for each in reversed(function.citations)}
            readings = {
                label: self._readings(citations[label], found, then, digests)
                for label, found in memory.readings.items()
            }
            memories[function.name] = memory._replace(readings=readings)
            own_links, own_doubts = linker.link(function, memories[function.name], links)
            links += [
                each._replace(evidence="lock") if then and each.evidence == "commit" else each
                for each in own_links
            ]
            doubts += own_doubts
        return file._replace(memories=memories, links=tuple(links), doubts=tuple(dict.fromkeys(doubts)))

    def _readings(
        self,
        citation: Citation,
        found: tuple[Reading, ...],
        then: PinnedTest | None,
        digests: tuple[str, ...],
    ) -> tuple[Reading, ...]:
        if citation.form in _NEEDS_NO_HISTORY:
            return found
        is_unchanged = bool(then and (then.checks or then.digest) in digests)
        meant = (
            [(self._thread(each), each) for each in then.links if self._is_of(each, citation)] if then else []
        )
        readings = []
        for thread, pin in meant:
            own = next((each for each in found if each.lineage == thread.lineage), None)
            if is_unchanged and (pin.is_known or not (own and own.is_known)):
                reading = Reading(thread.lineage, thread.spec, pin.fingerprint, pin.is_known)
            elif own:
                # A pin without `checks` cannot tell whether the edit to a stale test was an update.
                is_in_doubt = then and not then.checks and pin.fingerprint != own.fingerprint
                reading = own if is_in_doubt else self._of_edited(own)
            elif pin.is_gone or thread.lineage not in self.requirements.threads:
                continue  # An edited test means the id's new bearer, if there is one.
            else:  # The id has passed to another requirement.
                reading = self._of_edited(
                    Reading(thread.lineage, thread.spec, thread.entry.fingerprint, False)
                )
            readings.append(reading._replace(is_in_group=pin.is_in_group, came_with_test=True))
        settled = {each.spec for each in readings}
        others = (each for each in found if each.spec not in settled)
        return (*readings, *map(self._of_unchanged if is_unchanged else self._of_edited, others))

    def _of_edited(self, reading: Reading) -> Reading:
        """The test is newer than the lock. If the wording is too, nothing says which came first."""
        is_older = self.wordings.get(reading.lineage) == reading.fingerprint
        return reading._replace(is_known=reading.is_known or is_older)

    def _of_unchanged(self, reading: Reading) -> Reading:
        """The test has seen no wording newer than the lock's."""
        seen = self.wordings.get(reading.lineage, reading.fingerprint)
        return reading if reading.is_known else reading._replace(fingerprint=seen)

    def _is_of(self, pin: PinnedLink, citation: Citation) -> bool:
        if citation.form == "link":
            thread = self.threads.get((pin.spec, pin.requirement_id))
            return pin.label == _FROM_THE_SPEC and bool(thread and thread.lineage == citation.label)
        return key(pin.label) == key(citation.label)

    def _thread(self, pin: PinnedLink) -> RequirementHistory:
        """For a requirement that is gone, a stand-in with no words."""
        name, removed = (pin.spec, pin.requirement_id), self.requirements.removed
        if not pin.is_gone and name in self.threads:
            return self.threads[name]
        if seen := next((each for each in removed.values() if each.has_borne(*name)), None):
            return seen
        lineage = short_hash("\0".join([*name, "gone"]))
        entry = Entry(pin.requirement_id, pin.fingerprint, "", "", "active", False, ())
        versions = (Version(pin.fingerprint, None, 0), Version("", None, 0))
        return removed.setdefault(lineage, RequirementHistory(lineage, pin.spec, entry, versions))


def _threads_of(
    wordings: dict[str, dict[str, str]], today: list[RequirementHistory]
) -> dict[Name, RequirementHistory]:
    """Which of today's requirements each of the lock's is: by its words, else by its id."""
    waiting = {(spec, label): words for spec, each in wordings.items() for label, words in each.items()}
    free, found = {each.lineage: each for each in today}, {}
    for part in (slice(0, 3), slice(0, 2), slice(0, 1), slice(1, 3)):  # of (words, spec, id)
        bearers: dict[tuple[str, ...], list[RequirementHistory]] = {}
        for each in free.values():
            had = {version.fingerprint for version in each.versions} if part.start == 0 else {""}
            for words in sorted(had):
                bearers.setdefault((words, each.spec, each.entry.id)[part], []).append(each)
        for name, words in list(waiting.items()):
            fitting = (each for each in bearers.get((words, *name)[part], ()) if each.lineage in free)
            if thread := next(fitting, None):
                found[name] = free.pop(thread.lineage)
                del waiting[name]
    return found
