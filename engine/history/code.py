"""The commits that changed each requirement's targets: files, folders, or `path::Symbol`."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..base.git import Commit
from ..base.globs import matches
from ..base.records import digest
from ..languages.python.citations.syntax import Function, digest_of, parse
from .timeline import Timeline


class CodeChange(NamedTuple):
    target: str
    commit: str
    time: int


class CodeHistory(NamedTuple):
    commits: tuple[str, ...] = ()
    """All of them, parents first."""
    changes: tuple[CodeChange, ...] = ()


def targets_by_lineage(timeline: Timeline) -> dict[str, list[str]]:
    """The lock's, which were located for that one requirement, else its spec's."""
    located = {(each.spec, each.requirement_id): each.targets for each in timeline.lock.proofs}
    requirements = timeline.state.requirements
    found = {
        lineage: located.get((path, requirements.threads[lineage].entry.id)) or spec.targets
        for path, spec in requirements.specs.items()
        for lineage in spec.lineages
    }
    return {
        lineage: sorted({each.removeprefix("./") for each in targets}) for lineage, targets in found.items()
    }


def code_history(timeline: Timeline, targets: set[str]) -> CodeHistory:
    if not (targets and timeline.repository and timeline.head):
        return CodeHistory()
    key = digest(timeline.rules, sorted(targets))
    known = timeline.memo.get(key, CodeHistory) or CodeHistory()
    if known.commits[-1:] == (timeline.head,):
        return known
    commits = timeline.repository.continuation(known.commits[-1]) if known.commits else None
    if commits is None:
        known, commits = CodeHistory(), timeline.repository.commits(timeline.head)
    by_path: dict[str, list[str]] = {}
    for target in sorted(targets):
        by_path.setdefault(target.partition("::")[0].rstrip("/"), []).append(target)
    reader = _Targets(timeline, by_path)
    found = CodeHistory(
        (*known.commits, *(each.sha for each in commits)),
        (
            *known.changes,
            *(CodeChange(t, each.sha, each.time) for each in commits for t in reader.changed_by(each)),
        ),
    )
    timeline.memo.put(key, found)
    return found


class _Targets:
    def __init__(self, timeline: Timeline, by_path: dict[str, list[str]]) -> None:
        self.timeline, self.by_path = timeline, by_path

    def changed_by(self, commit: Commit) -> list[str]:
        """A merge changes nothing itself, and neither does the commit at which a shallow clone starts."""
        if len(commit.parents) > 1 or commit.sha in self.timeline.boundary:
            return []
        found = {
            target
            for path, blob in commit.changes.items()
            for pattern, targets in self.by_path.items()
            if matches(pattern, path)
            for target in targets
            if self._differs(path, target.partition("::")[2], commit.replaced.get(path), blob)
        }
        return sorted(found)

    def _differs(self, path: str, symbol: str, old: str | None, new: str | None) -> bool:
        if not (path.endswith(".py") and old and new):
            return old != new and (not symbol or symbol.replace("::", ".") in self._symbols(old or new or ""))
        before, after = self._symbols(old), self._symbols(new)
        if not (before and after):  # It does not parse, so nothing shows that the symbol was spared.
            return True
        return before.get(symbol.replace("::", ".")) != after.get(symbol.replace("::", "."))

    def _symbols(self, blob: str) -> dict[str, str]:
        found = self.timeline.memo.get(f"symbols {blob}", dict[str, str])
        if found is None:
            assert self.timeline.repository
            data = self.timeline.repository.blob(blob)
            try:
                module = parse(data) if data is not None else None
            except SyntaxError:
                module = None
            found = {"": digest_of(module), **dict(_definitions(module.body, ""))} if module else {}
            if data is not None:
                self.timeline.memo.put(f"symbols {blob}", found)
        return found


def _definitions(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, str]]:
    for node in body:
        if isinstance(node, Function | ast.ClassDef):
            yield prefix + node.name, digest_of(node)
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{prefix}{node.name}.")
        elif isinstance(node, ast.If | ast.Try):
            yield from _definitions(node.body + node.orelse, prefix)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from ((prefix + each.id, digest_of(node)) for each in names if isinstance(each, ast.Name))
