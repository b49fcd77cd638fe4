"""One revision's state, from those of its parents."""

import posixpath
from collections.abc import Sequence

from ..spec.naming import stem_of
from .layout import Layout
from .lock import LOCK_FILE
from .readings import Moment
from .relink import relink
from .sources import Sources
from .state import Change, Requirements, Stamp, State
from .threads import follow
from .upgrade import meanings_in


def advance(
    parents: Sequence[State], changes: dict[str, str | None], stamp: Stamp, layout: Layout, sources: Sources
) -> tuple[State, list[Change]]:
    """`changes` are against the first parent, whose state is returned as it is if they do not bear on it."""
    first = parents[0]
    documents = {path: blob for path, blob in changes.items() if path in first.tree or layout.is_kept(path)}
    tests = {path: blob for path, blob in changes.items() if layout.is_test(path)}
    if not documents and not tests and len(parents) == 1:
        return first, []
    tree = (
        {path: blob for path, blob in (first.tree | documents).items() if blob} if documents else first.tree
    )
    requirements, drift = first.requirements, []
    if documents or len(parents) > 1:
        specs = {path: tree[path] for path in layout.specs_among(tree)}
        others = layout.context_among(tree)
        requirements, drift = follow([each.requirements for each in parents], specs, others, stamp, sources)
    state = first._replace(tree=tree, requirements=requirements)
    for other in parents[1:]:
        state = state._replace(
            first_seen=other.first_seen | state.first_seen, meanings=other.meanings | state.meanings
        )
    if LOCK_FILE in documents:
        lock, revisions = sources.lock(tree.get(LOCK_FILE)), (requirements, first.requirements)
        state = state._replace(meanings=meanings_in(lock, state.meanings, revisions))
    affected = set(_affected(first, state, documents))
    if tests or affected:
        worked_on = _worked_on(changes, requirements) if tests else frozenset()
        unseen = layout.ignored_specs.union(first.requirements.unreadable)
        moment = Moment(requirements, stamp, worked_on, unseen, dict(state.first_seen))
        files = relink(parents, state, tests, affected, moment, sources)
        state = state._replace(files=files, first_seen=moment.first_seen)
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
