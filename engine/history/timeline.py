"""A project's history, from its first commit to the edits that are not yet committed."""

import os
import sys
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..base.git import Commit, NoRepository, Repository, blob_name
from ..base.records import digest
from ..languages.python.citations.reader import LARGEST_TEST_FILE
from ..spec.discovery import SPEC_SUFFIXES
from ..spec.project import ProjectSpecs
from ..spec.reader import MAX_SPEC_BYTES
from .layout import Layout, files_outside_git
from .ledger import Ledger, Revision
from .lock import LOCK_FILE, Lock, read_lock
from .memo import Memo
from .pins import recalled
from .sources import Sources
from .standing import Standing
from .state import Change, Stamp, State
from .step import advance
from .upgrade import understood

_LARGEST_FILE = max(MAX_SPEC_BYTES, LARGEST_TEST_FILE) + 1  # enough for a reader to refuse it


class Checkpoint(NamedTuple):
    head: str | None = None
    time: int = 0
    commits: int = 0
    state: State = State()
    segments: tuple[str, ...] = ()
    """The memo's keys for the revisions so far."""


class Timeline:
    """Get one from `open_timeline`."""

    def __init__(self, project: ProjectSpecs, memo: Memo, git: Repository | NoRepository) -> None:
        self.project, self.memo = project, memo
        self.repository = git if isinstance(git, Repository) else None
        self.why_no_git = None if self.repository else str(git)
        self.files = self.repository.files() if self.repository else list(files_outside_git(project.root))
        self.head = self.repository and self.repository.head
        self.boundary = self.repository.boundary if self.repository else frozenset()
        self.stored_lock = read_lock(project.root)
        self._locks: dict[str | None, tuple[dict[str, str], Lock]] = {}
        self.layout = Layout(project, self.files)
        self.sources = Sources(self.repository, memo, project.settings)
        self.rules = digest(self.layout.rules, sorted(self.boundary), memo.path.name)
        self.commits_read = 0
        self._past: dict[str, State] = {}
        self.ledger = Ledger()
        on_disk = self._read_work_tree()
        self.checkpoint = self._catch_up(memo.get(self.rules, Checkpoint) or Checkpoint())
        today, changes, time = self._with_work_tree(on_disk)
        self.lock = understood(self.stored_lock, today.meanings, today.requirements)
        """With whole fingerprints."""
        self._head_as_recalled = self._recall_head()
        self.uncommitted = self._add_work_tree(today, changes, time)

    @property
    def state(self) -> State:
        """Today's."""
        return self.ledger.state

    @property
    def leans_on_lock(self) -> bool:
        """Some history is missing, and the lock tells what it held."""
        has_gaps = (
            not self.repository or self.boundary or self.sources.is_incomplete or self.layout.ignored_specs
        )
        return bool(has_gaps and self.lock.wordings)

    def revisions(self) -> list[Revision]:
        """Each that changed a spec or a standing, oldest first. The last is today's."""
        segments = [self.memo.get(key, list[Revision]) for key in self.checkpoint.segments]
        if None in segments:  # The cache is damaged, or another process has replayed another branch.
            today, self.checkpoint = self.state, self._catch_up(Checkpoint())
            self._move_ledger(today)
            return self.revisions()
        found = [each for segment in segments for each in segment or ()]
        if self._head_as_recalled:
            is_head = found and found[-1].commit == self.checkpoint.head
            found.append(_joined(found.pop(), self._head_as_recalled) if is_head else self._head_as_recalled)
        return [*found, self.uncommitted] if self.uncommitted else found

    def state_at(self, commit: str) -> State:
        if commit == self.checkpoint.head:
            return self.checkpoint.state
        assert self.repository
        if commit not in self._past:
            walk = self._walk(self.repository.commits(commit), Checkpoint())
            self._past[commit] = deque(walk, maxlen=1)[0][1]
        return self._past[commit]

    def content_digest(self, path: str) -> str | None:
        """Of a test file in the work tree, as the lock keeps it. None if the project has no such file."""
        file = self.project.root / path
        if not (os.path.isfile(file) and file.resolve().is_relative_to(self.project.root)):  # noqa: PTH113
            return None
        data = file.read_bytes()
        key = digest("frozen", data)
        if (found := self.memo.get(key, str)) is None:
            from ..languages.python.generated import content_digest

            found = content_digest(data.decode("utf-8-sig", "replace"))
            self.memo.put(key, found)
        return found

    def _catch_up(self, checkpoint: Checkpoint) -> Checkpoint:
        if not self.repository or not self.head:
            return Checkpoint()
        if checkpoint.head == self.head:
            return checkpoint
        commits = self.repository.continuation(checkpoint.head) if checkpoint.head else None
        if commits is None or self._former_names(commits):  # All is replayed, from files already parsed.
            for outdated in checkpoint.segments:
                self.memo.put(outdated, None)
            checkpoint, commits = Checkpoint(), self.repository.commits(self.head)
        self._move_ledger(checkpoint.state)
        revisions = []
        for position, (commit, state, changes) in enumerate(
            self._walk(commits, checkpoint), checkpoint.commits
        ):
            is_respelt = any(path in state.requirements.specs for path in commit.changes) or any(
                each.contexts[each.context].commit == commit.sha for each in state.requirements.specs.values()
            )
            standings, dropped = self._move_ledger(state)
            if changes or standings or dropped or is_respelt:
                revisions.append(Revision(commit.sha, commit.time, position, changes, standings, dropped))
        self.commits_read = len(commits)
        segment = f"{self.rules} {checkpoint.head}..{self.head}"
        self.memo.put(segment, revisions)
        checkpoint = Checkpoint(
            self.head,
            commits[-1].time,
            checkpoint.commits + len(commits),
            self.state,
            (*checkpoint.segments, segment),
        )
        self.memo.put(self.rules, Checkpoint() if self.sources.is_incomplete else checkpoint)
        return checkpoint

    def _walk(self, commits: list[Commit], start: Checkpoint) -> Iterator[tuple[Commit, State, list[Change]]]:
        renamed_in = self._former_names(commits)
        states = {start.head: start.state}
        children = Counter(parent for each in commits for parent in each.parents)
        ancestors: dict[str, int] = {}  # a bit for each position
        made_at: dict[Change, int] = {}
        for position, commit in enumerate(commits):
            parents = [states[each] for each in commit.parents] or [State()]
            is_blind = commit.sha in self.boundary or self.sources.is_incomplete
            stamp = Stamp(commit.sha, commit.time, is_blind, commit.committed)
            states[commit.sha], changes = advance(parents, commit.changes, stamp, self.layout, self.sources)
            self.layout.former_names -= renamed_in.get(commit.sha, set())
            past = 1 << position
            for parent in commit.parents:
                past |= ancestors.get(parent, 0)
                children[parent] -= 1
                if not children[parent]:
                    del states[parent]
                    ancestors.pop(parent, None)
            ancestors[commit.sha] = past
            # A change that another branch has made as well, as by a cherry-pick, is reported once.
            changes = [each for each in changes if past >> made_at.setdefault(each, position) & 1]
            yield commit, states[commit.sha], changes

    def _former_names(self, commits: list[Commit]) -> dict[str, set[str]]:
        """By commit, the files that it renamed into specs from places where specs are not looked for."""
        assert self.repository
        layout, found = self.layout, {}
        layout.former_names = set()
        for commit in reversed(commits):
            gone = [
                path for path, blob in commit.changes.items() if not blob and path.endswith(SPEC_SUFFIXES)
            ]
            gone = [path for path in gone if not layout.is_usual(path)]
            come = [
                path for path, blob in commit.changes.items() if gone and blob and layout.is_document(path)
            ]
            if come and (names := set(self.repository.renames(commit.trees, gone + come).values())):
                found[commit.sha] = names
                layout.former_names |= names
        return found

    def _move_ledger(self, state: State) -> tuple[list[Standing], list[str]]:
        blob = state.tree.get(LOCK_FILE)
        if blob not in self._locks or self._locks[blob][0] is not state.meanings:
            lock = understood(self.sources.lock(blob), state.meanings, state.requirements)
            self._locks = {blob: (state.meanings, lock)}
        return self.ledger.move_to(state, self._locks[blob][1])

    def _read_work_tree(self) -> dict[str, str]:
        """The blob that each file would be. git is not asked: it would run the repository's filters."""
        root, blobs = self.project.root, {}
        in_use = {LOCK_FILE, *self.layout.context_files, *(spec.path for spec in self.project.specs)}
        object_format = self.repository.object_format if self.repository else "sha1"
        for path in {*self.files, *self.layout.ignored_specs, *self.layout.context_files, LOCK_FILE}:
            if (self.layout.is_test(path) or self.layout.is_kept(path)) and (root / path).is_file():
                if (root / path).is_symlink() and path not in in_use:
                    continue
                with suppress(OSError), (root / path).open("rb") as file:
                    data = file.read() if path == LOCK_FILE else file.read(_LARGEST_FILE)
                    blobs[path] = blob_name(data, object_format)
                    self.sources.on_disk[blobs[path]] = data
        return blobs

    def _recall_head(self) -> Revision | None:
        checkpoint = self.checkpoint
        self._move_ledger(checkpoint.state)
        if not (self.leans_on_lock and checkpoint.head):
            return None
        standings, dropped = self._move_ledger(recalled(checkpoint.state, self.lock, self.sources))
        return Revision(checkpoint.head, checkpoint.time, checkpoint.commits - 1, [], standings, dropped)

    def _with_work_tree(self, on_disk: dict[str, str]) -> tuple[State, list[Change], int]:
        base = self.checkpoint.state
        committed = base.tree | {path: file.blob for path, file in base.files.items()}
        edits = {
            path: on_disk.get(path)
            for path in sorted(committed | on_disk)
            if on_disk.get(path) != committed.get(path)
        }
        times = [(self.project.root / path).stat().st_mtime for path, blob in edits.items() if blob]
        time = int(max(times, default=self.project.root.stat().st_mtime))
        stamp = Stamp(None, time, is_blind=not self.repository)
        return *advance([base], edits, stamp, self.layout, self.sources), time

    def _add_work_tree(self, state: State, changes: list[Change], time: int) -> Revision | None:
        if state is self.checkpoint.state:
            return None
        standings, dropped = self._move_ledger(
            recalled(state, self.lock, self.sources) if self.leans_on_lock else state
        )
        if not (changes or standings or dropped):
            return None
        return Revision(None, time, self.checkpoint.commits, changes, standings, dropped)


def _joined(first: Revision, then: Revision) -> Revision:
    standings = {each.lineage: each for each in (*first.standings, *then.standings)}
    dropped = {*first.dropped}.difference(standings).union(then.dropped)
    kept = [each for lineage, each in standings.items() if lineage not in dropped]
    return first._replace(standings=kept, dropped=sorted(dropped))


@contextmanager
def open_timeline(project: ProjectSpecs, home: Path) -> Iterator[Timeline]:
    with ExitStack() as opened:
        memo = opened.enter_context(closing(Memo(_memo_path(project.root, home))))
        try:
            repository = opened.enter_context(closing(Repository(project.root)))
        except NoRepository as cause:
            repository = cause
        yield Timeline(project, memo, repository)


def _memo_path(root: Path, home: Path) -> Path:
    """Named after the code that fills it, so that an upgrade never reads an older reader's results."""
    engine = Path(__file__).parent.parent
    folders = ("base", "core", "spec", "history", "languages")
    modules = [each for name in folders for each in (engine / name).rglob("*.py")]
    code = [(each.name, each.stat().st_size, each.stat().st_mtime_ns) for each in sorted(modules)]
    folder = home.absolute() / "cache" / "history" / digest(str(root))[:16]
    path = folder / f"{digest(code, sys.version)[:16]}.sqlite"
    with suppress(OSError):
        for outdated in set(folder.glob("*.sqlite")) - {path}:
            outdated.unlink()
    return path
