"""What history told of each citing test, kept in the lock for the clones that lack that history."""

from ..base.records import short_hash
from ..core.answers import LockedLink, LockedTest
from ..core.citations import Citation
from ..core.spec import Requirement
from ..spec.citing import key
from .functions import WHOLE_FILE
from .linking import Linker
from .lock import Lock
from .state import FileState, Link, Meaning, Name, RequirementHistory, State, Version

_FROM_THE_SPEC = "[@test]"  # stands for such a link's label, which is a lineage and differs between clones
_NEEDS_NO_HISTORY = ("generated", "scenario")


def with_todays_links(state: State, lock: Lock) -> Lock:
    """The lock, with today's tests and wordings."""
    requirements, cited = state.requirements, {}
    for path, file in state.files.items():
        links: dict[str, list[LockedLink]] = {name: [] for name in file.tests}
        for link in file.links:
            history = link.meaning and requirements.find(link.meaning.lineage)
            if link.form in _NEEDS_NO_HISTORY:
                if not links.get(link.function):
                    links.pop(link.function, None)
            elif link.meaning and history:
                links.setdefault(link.function, []).append(_locked_link(link, link.meaning, history))
        for name, found in links.items():
            test = file.tests[name]
            if found or any(test.meanings.values()):
                cited[_node_id(path, name)] = LockedTest(
                    digest=test.syntaxes[-1], checks=test.digest, links=found
                )
    wordings: dict[str, dict[str, str]] = {}
    for history in requirements.living.values():
        wordings.setdefault(history.spec, {})[history.requirement.id] = history.requirement.fingerprint
    return lock.model_copy(update={"cited": cited, "wordings": wordings})


def with_locked_links(state: State, lock: Lock) -> State:
    """The state, with the lock's word wherever the missing history leaves a citation's meaning unknown."""
    reader = _LockReader(state, lock)
    files = {
        path: reader.file(path, file) for path, file in state.files.items() if file.tests and not file.problem
    }
    return state._replace(requirements=reader.requirements, files=state.files | files)


def _locked_link(link: Link, meaning: Meaning, history: RequirementHistory) -> LockedLink:
    return LockedLink(
        label=_FROM_THE_SPEC if link.form == "link" else link.label,
        spec=history.spec,
        requirement_id=history.requirement.id,
        fingerprint=meaning.fingerprint,
        is_known=meaning.is_known,
        is_in_group=meaning.is_in_group,
        is_gone=history.is_removed,
    )


def _node_id(path: str, function: str) -> str:
    return path if function == WHOLE_FILE else f"{path}::{function}"


class _LockReader:
    def __init__(self, state: State, lock: Lock) -> None:
        self.lock = lock
        self.requirements = state.requirements._replace(removed=dict(state.requirements.removed))
        self.histories = _histories_of(lock.wordings, list(state.requirements.living.values()))
        self.wordings = {
            each.lineage: lock.wordings[spec][name] for (spec, name), each in self.histories.items()
        }
        present = {_node_id(path, name) for path, file in state.files.items() for name in file.tests}
        self.moved = {
            each.checks or each.digest: each for node_id, each in lock.cited.items() if node_id not in present
        }

    def file(self, path: str, file: FileState) -> FileState:
        tests, locked = {}, set()
        for function in (function for function in file.parsed.functions if function.name in file.tests):
            test = file.tests[function.name]
            digests = (test.digest, *test.syntaxes)
            twins = (self.moved[digest] for digest in digests if digest in self.moved)
            if then := self.lock.cited.get(_node_id(path, function.name)) or next(twins, None):
                locked.add(function.name)
            citations = {key(citation.label): citation for citation in reversed(function.citations)}
            meanings = {
                label: self._meanings(citations[label], found, then, digests)
                for label, found in test.meanings.items()
            }
            tests[function.name] = test._replace(meanings=meanings)
        file = Linker(path, file, self.requirements).link_all(tests)
        links = (
            link._replace(evidence="lock") if link.function in locked and link.evidence == "commit" else link
            for link in file.links
        )
        return file._replace(links=tuple(links))

    def _meanings(
        self,
        citation: Citation,
        found: tuple[Meaning, ...],
        then: LockedTest | None,
        digests: tuple[str, ...],
    ) -> tuple[Meaning, ...]:
        if citation.form in _NEEDS_NO_HISTORY:
            return found
        is_unchanged = bool(then and (then.checks or then.digest) in digests)
        meant = (
            [(self._history(each), each) for each in then.links if self._is_of(each, citation)]
            if then
            else []
        )
        meanings = []
        for history, entry in meant:
            own = next((each for each in found if each.lineage == history.lineage), None)
            if is_unchanged and (entry.is_known or not (own and own.is_known)):
                meaning = Meaning(history.lineage, history.spec, entry.fingerprint, entry.is_known)
            elif own:
                # An entry without `checks` cannot tell whether the edit to a stale test was an update.
                is_in_doubt = then and not then.checks and entry.fingerprint != own.fingerprint
                meaning = own if is_in_doubt else self._of_edited(own)
            elif entry.is_gone or history.lineage not in self.requirements.living:
                continue  # An edited test means the one that has the id now, if there is one.
            else:  # The id has passed to another requirement.
                meaning = self._of_edited(
                    Meaning(history.lineage, history.spec, history.requirement.fingerprint, False)
                )
            meanings.append(meaning._replace(is_in_group=entry.is_in_group, came_with_test=True))
        settled = {each.spec for each in meanings}
        others = (each for each in found if each.spec not in settled)
        return (*meanings, *map(self._of_unchanged if is_unchanged else self._of_edited, others))

    def _of_edited(self, meaning: Meaning) -> Meaning:
        """The test is newer than the lock. If the wording is too, nothing says which came first."""
        is_older = self.wordings.get(meaning.lineage) == meaning.fingerprint
        return meaning._replace(is_known=meaning.is_known or is_older)

    def _of_unchanged(self, meaning: Meaning) -> Meaning:
        """The test has seen no wording newer than the lock's."""
        seen = self.wordings.get(meaning.lineage, meaning.fingerprint)
        return meaning if meaning.is_known else meaning._replace(fingerprint=seen)

    def _is_of(self, entry: LockedLink, citation: Citation) -> bool:
        if citation.form == "link":
            history = self.histories.get((entry.spec, entry.requirement_id))
            return entry.label == _FROM_THE_SPEC and bool(history and history.lineage == citation.label)
        return key(entry.label) == key(citation.label)

    def _history(self, entry: LockedLink) -> RequirementHistory:
        """For a requirement that is gone, a stand-in with no words."""
        name, removed = (entry.spec, entry.requirement_id), self.requirements.removed
        if not entry.is_gone and name in self.histories:
            return self.histories[name]
        if seen := next((each for each in removed.values() if each.had_id(*name)), None):
            return seen
        lineage = short_hash("\0".join([*name, "gone"]))
        empty = Requirement(
            spec=name[0], id=name[1], line=0, end_line=0, text="", source="", fingerprint=entry.fingerprint
        )
        versions = (Version(entry.fingerprint, None, 0), Version("", None, 0))
        return removed.setdefault(lineage, RequirementHistory(lineage, empty, versions))


def _histories_of(
    wordings: dict[str, dict[str, str]], today: list[RequirementHistory]
) -> dict[Name, RequirementHistory]:
    """Which of today's requirements each of the lock's is: by its words, else by its id."""
    waiting = {(spec, label): words for spec, each in wordings.items() for label, words in each.items()}
    free, found = {each.lineage: each for each in today}, {}
    for part in (slice(0, 3), slice(0, 2), slice(0, 1), slice(1, 3)):  # of (words, spec, id)
        candidates: dict[tuple[str, ...], list[RequirementHistory]] = {}
        for each in free.values():
            had = {version.fingerprint for version in each.versions} if part.start == 0 else {""}
            for words in sorted(had):
                candidates.setdefault((words, each.spec, each.requirement.id)[part], []).append(each)
        for name, words in list(waiting.items()):
            fitting = (each for each in candidates.get((words, *name)[part], ()) if each.lineage in free)
            if history := next(fitting, None):
                found[name] = free.pop(history.lineage)
                del waiting[name]
    return found
