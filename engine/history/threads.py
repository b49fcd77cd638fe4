"""Follows requirements from a revision's parents into it."""

from collections.abc import Sequence

from ..languages.python.citations.syntax import short_hash
from ..spec.citing import family, key
from ..spec.context import changed_parts, context_sketch, excerpts
from .sources import Name, Sources, SpecFile
from .state import (
    Change,
    Entry,
    RequirementHistory,
    Requirements,
    SpecState,
    Stamp,
    Version,
    change_between,
    texts_of,
)


def follow(
    parents: Sequence[Requirements],
    blobs: dict[str, str],
    others: dict[str, str],
    stamp: Stamp,
    sources: Sources,
) -> tuple[Requirements, list[Change]]:
    """`blobs` holds every spec of the revision, and `others` its settings files and context documents.

    A merge reports only what none of its parents had.
    """
    first = parents[0]
    readable = {
        path: blob
        for path, blob in blobs.items()
        if (path in first.specs and first.specs[path].blob == blob) or sources.spec(path, blob)
    }
    unreadable = tuple(sorted(blobs.keys() - readable.keys() - first.specs.keys()))
    vanished = sorted(first.specs.keys() - blobs.keys())
    held = {path: by for path in vanished for by in _holder(path, first, unreadable)}
    gone = [path for path in vanished if path not in held]
    # A revision that cannot be read changes nothing: the last that could stands in for it.
    kept = {path: spec.blob for path, spec in first.specs.items() if path not in gone}
    contested = {
        each.threads[lineage].spec
        for each in parents[1:]
        for lineage in each.threads.keys() - first.threads.keys() - first.removed.keys()
    }
    edited = {
        path: spec
        for path, blob in sorted(sources.combined(kept | readable, others).items())
        if (kept.get(path) != blob or path in contested) and (spec := sources.spec(path, blob))
    }
    if not edited and not gone and len(parents) == 1:
        return first._replace(held=held, unreadable=unreadable), []
    step = _Step(parents, edited, gone, stamp, sources)
    origins = [_origins(parent, edited, blobs.keys() | held.keys(), sources) for parent in parents]
    step.place(origins)
    return step.finish()._replace(held=held, unreadable=unreadable), step.changes


def _holder(path: str, before: Requirements, unreadable: tuple[str, ...]) -> list[str]:
    if path in before.held:
        return [before.held[path]] if before.held[path] in unreadable else []
    return [each for each in unreadable if each not in before.unreadable][:1]


def _origins(
    parent: Requirements, edited: dict[str, SpecFile], present: set[str], sources: Sources
) -> dict[Name, RequirementHistory]:
    """For each requirement of the edited specs, what it was in this parent."""
    before = {path: spec for path, spec in parent.specs.items() if path in edited or path not in present}
    threads = {
        (path, parent.threads[lineage].entry.id): parent.threads[lineage]
        for path, spec in before.items()
        for lineage in spec.lineages
    }
    old = {path: spec.blob for path, spec in before.items()}
    new = {path: spec.blob for path, spec in edited.items()}
    return {now: threads[then] for then, now in sources.pairs(old, new) if then in threads}


class _Step:
    def __init__(
        self,
        parents: Sequence[Requirements],
        edited: dict[str, SpecFile],
        gone: list[str],
        stamp: Stamp,
        sources: Sources,
    ) -> None:
        self.parents, self.edited, self.stamp, self.sources = parents, edited, stamp, sources
        self.changes: list[Change] = []
        self.placed: dict[Name, str] = {}
        self.specs = dict(parents[0].specs)
        self.threads = dict(parents[0].threads)
        self.removed = {name: thread for each in reversed(parents) for name, thread in each.removed.items()}
        self.aliases = {name: other for each in parents for name, other in each.aliases.items()}
        for path in (*gone, *edited):
            for lineage in self.specs.pop(path).lineages if path in self.specs else ():
                del self.threads[lineage]

    def place(self, origins: list[dict[Name, RequirementHistory]]) -> None:
        """Those that kept their words choose their lineage first, and the new ones last."""
        reworded, new = [], []
        for path, spec in self.edited.items():
            for entry in spec.entries:
                found = [each[path, entry.id] for each in origins if (path, entry.id) in each]
                same = [each for each in found if each.entry.fingerprint == entry.fingerprint]
                if not self._continue(path, entry, same, found):
                    reworded.append((path, entry, found))
        for path, entry, found in reworded:
            if not self._continue(path, entry, found, found):
                new.append((path, entry))
        restorable = {each.entry.wording: each for each in self.removed.values()} if new else {}
        for path, entry in new:
            self._add(path, entry, restorable.get(entry.wording))

    def finish(self) -> Requirements:
        for parent in self.parents:
            for lineage in sorted(parent.threads.keys() - self.threads.keys()):
                if lineage not in self.removed and lineage not in self.aliases:
                    self._remove(parent.threads[lineage])
        for lineage in self.removed.keys() & self.threads.keys():
            del self.removed[lineage]
        for path, spec in self.edited.items():
            self.specs[path] = self._spec_state(path, spec)
        return Requirements(self.specs, self.threads, self.removed, self.aliases)

    def _continue(
        self, path: str, entry: Entry, candidates: list[RequirementHistory], found: list[RequirementHistory]
    ) -> bool:
        free = [each for each in candidates if each.lineage not in self.threads]
        if not free:
            return False
        old = thread = free[0] if len(free) == 1 else max(free, key=lambda each: len(each.versions))
        if old.entry != entry or old.spec != path or len(found) > 1:
            versions = _versions(old, found)
            if old.entry.fingerprint != entry.fingerprint:
                versions += (self._reworded(old.entry, entry),)
            is_news = all((each.spec, each.entry.id) != (path, entry.id) for each in found)
            if is_news or old.entry.fingerprint != entry.fingerprint:
                self.changes.append(change_between(old, path, entry))
            thread = RequirementHistory(
                old.lineage, path, entry, versions, _former_names(found, (path, entry.id))
            )
            self.aliases |= {each.lineage: old.lineage for each in found if each.lineage != old.lineage}
        self._keep(thread)
        return True

    def _add(self, path: str, entry: Entry, removed: RequirementHistory | None) -> None:
        if removed and removed.lineage not in self.threads:
            former = _former_names([removed], (path, entry.id))
            versions = removed.versions[:-1]
            if removed.entry.fingerprint != entry.fingerprint:
                versions += (self._reworded(removed.entry, entry),)
            thread = RequirementHistory(removed.lineage, path, entry, versions, former)
        else:
            # Free of the commit, so that it survives a rebase and is the same before and after committing.
            lineage = short_hash(f"{path}\0{entry.id}\0{entry.wording}")
            while any(lineage in each for each in (self.threads, self.removed, self.parents[0].threads)):
                lineage = short_hash(lineage)
            thread = RequirementHistory(
                lineage, path, entry, (self._version(entry.fingerprint, entry.wording),)
            )
        self._keep(thread)
        self.changes.append(Change(thread.lineage, path, entry.id, "added", None, entry.text, None, None))

    def _remove(self, old: RequirementHistory) -> None:
        self.removed[old.lineage] = old._replace(versions=(*old.versions, self._version("")))
        name = (old.spec, old.entry.id)
        self.changes.append(Change(old.lineage, *name, "removed", old.entry.text, None, *name))

    def _keep(self, thread: RequirementHistory) -> None:
        self.threads[thread.lineage] = thread
        self.placed[thread.spec, thread.entry.id] = thread.lineage

    def _version(self, fingerprint: str, *details: str) -> Version:
        return Version(fingerprint, self.stamp.commit, self.stamp.time, *details)

    def _reworded(self, old: Entry, new: Entry) -> Version:
        return self._version(new.fingerprint, new.wording, *excerpts(*texts_of(old, new)))

    def _contexts(self, path: str, spec: SpecFile, lineages: tuple[str, ...]) -> dict[str, Version]:
        earlier = []
        for parent in self.parents:
            former_paths = (parent.threads[each].spec for each in lineages if each in parent.threads)
            if name := path if path in parent.specs else next(former_paths, None):
                earlier.append((parent.specs[name], self.sources.spec(name, parent.specs[name].blob)))
        contexts = {
            each: version for state, _ in reversed(earlier) for each, version in state.contexts.items()
        }
        if spec.context in contexts:
            return contexts
        version = self._version(spec.context)
        for state, file in reversed(earlier):
            old, new = file.context_parts if file else {}, spec.context_parts
            if not (parts := changed_parts(old, new)):
                return contexts | {spec.context: state.contexts[state.context]}
            texts = (" ".join(side.get(part, "") for part in parts) for side in (old, new))
            version = self._version(spec.context, "", *excerpts(*texts), " and ".join(parts))
        return contexts | {spec.context: version}

    def _spec_state(self, path: str, spec: SpecFile) -> SpecState:
        lineages = tuple(self.placed[path, entry.id] for entry in spec.entries)
        before = self.parents[0].specs.get(path)
        is_renumbered = not before or before.lineages != lineages or any(
            self.parents[0].threads[lineage].entry.id != entry.id
            for lineage, entry in zip(lineages, spec.entries, strict=True)
        )  # fmt: skip
        links = tuple(
            (link, lineage)
            for lineage, entry in zip(lineages, spec.entries, strict=True)
            for link in entry.test_links
        )
        if before and not is_renumbered:
            bearers, families = before.bearers, before.families
        else:
            bearers = _bearers(spec.entries, lineages)
            families = tuple(sorted({family(key(each.id)) for each in spec.entries}))
        return SpecState(
            spec.blob,
            lineages,
            bearers,
            families,
            spec.tests,
            spec.targets,
            links,
            tuple(each.fingerprint for each in spec.entries),
            spec.context,
            context_sketch(spec.context_parts),
            self._contexts(path, spec, lineages),
        )


def _versions(chosen: RequirementHistory, found: list[RequirementHistory]) -> tuple[Version, ...]:
    """After a merge, also the wordings that only the other side had."""
    if len(found) == 1:
        return chosen.versions
    known = {each.fingerprint for each in chosen.versions}
    others = {
        each.fingerprint: each
        for thread in found
        for each in thread.versions
        if each.fingerprint not in known
    }
    *earlier, latest = chosen.versions
    return (*earlier, *others.values(), latest)


def _former_names(threads: list[RequirementHistory], now: Name) -> tuple[Name, ...]:
    names = (name for each in threads for name in (*each.former_names, (each.spec, each.entry.id)))
    return tuple(name for name in dict.fromkeys(names) if name != now)


def _bearers(entries: Sequence[Entry], lineages: Sequence[str]) -> dict[str, tuple[str, ...]]:
    found: dict[str, list[str]] = {}
    for entry, lineage in zip(entries, lineages, strict=True):
        label = key(entry.id)
        found.setdefault(label, []).append(lineage)
        group = label.rpartition(".")[0]
        if group[-1:].isdigit():
            found.setdefault(f"{group}.", []).append(lineage)
    return {label: tuple(each) for label, each in found.items()}
