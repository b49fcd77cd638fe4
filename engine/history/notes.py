"""What the history cannot tell, and the citations that it would not guess at."""

import json
from collections import Counter
from collections.abc import Iterator

from ..citations.labels import key
from ..citations.scope import likeliest
from ..spec.globs import matches
from .state import FileState, Requirements, State
from .timeline import Timeline

NAMED = 4  # items of a list; the rest are counted


def listing(items: list[str]) -> str:
    return ", ".join(items[:NAMED]) + (f" and {len(items) - NAMED} more" if len(items) > NAMED else "")


def gaps(timeline: Timeline) -> Iterator[str]:
    """The history that is missing."""
    unknown = "so whether a cited test is older than its requirement cannot be known"
    if timeline.why_no_git:
        yield f"There is no history ({timeline.why_no_git}), {unknown}."
    if timeline.boundary:
        yield (
            "This clone is shallow: earlier changes are missing, and a cited test from before them may be "
            "stale. Run `git fetch --unshallow` (in GitHub Actions, set `fetch-depth: 0`)."
        )
    if timeline.sources.is_incomplete:
        yield f"This clone lacks old revisions of files, {unknown}. Clone without --filter."
    if timeline.repository and (ignored := sorted(timeline.layout.ignored_specs)):
        yield f"git keeps no history of {listing(ignored)} (ignored, or a link), {unknown}."


def about_citations(timeline: Timeline) -> Iterator[str]:
    requirements, files = timeline.state.requirements, timeline.state.files
    asked_for = {spec.path for spec in timeline.project.specs}
    by_commit = []
    suggestions: dict[str, list[str]] = {}
    for path, file in sorted(files.items()):
        if file.problem:
            yield f"{path} cannot be parsed ({file.problem}), so its citations are not up to date."
        if any(asked_for.intersection(doubt.specs) for doubt in file.doubts):
            suggested = _likeliest(path, file)
            suggestions.setdefault(suggested, []).append(path)
            labels = listing(list(dict.fromkeys(doubt.label for doubt in file.doubts)))
            others = len({spec for doubt in file.doubts for spec in doubt.specs}) - 1
            rest = (
                f" or {others} other spec{'s' * (others > 1)}" if others else ", which it is not said to test"
            )
            yield f"{path}: ambiguous, so not counted: {labels} may mean {suggested}{rest}."
        if renumbered := _renumbered(file, requirements, asked_for):
            yield f"{path} cites ids that have since been renumbered: {listing(renumbered)}."
        if any(
            each.evidence == "commit" and each.reading and each.reading.spec in asked_for
            for each in file.links
        ):
            by_commit.append(path)
    if suggestions:
        yield _setting(suggestions, timeline.state)
    if by_commit:
        yield (
            f"Several specs have the ids cited in {listing(by_commit)}. Each was taken to mean the spec "
            "worked on in the same commit: `specloop lag --all` shows the links, and `tests` pins them."
        )
    for name in sorted(asked_for & requirements.specs.keys()):
        spec = requirements.specs[name]
        for glob in spec.tests:
            if not any(matches(glob, path) for path in files):
                yield f"{name}: `tests` names {glob}, which matches no test file."
        dead = {link for link, lineage in spec.test_links if not _is_linked(link, lineage, files)}
        if dead:
            yield f"{name} has [@test] links that lead to no Python test: {listing(sorted(dead))}."


def _is_linked(link: str, lineage: str, files: dict[str, FileState]) -> bool:
    file = files.get(link.partition("::")[0])
    return bool(file and any(each.reading and each.reading.lineage == lineage for each in file.links))


def _likeliest(path: str, file: FileState) -> str:
    fits = Counter(spec for doubt in file.doubts for spec in doubt.specs)
    fits.update(each.reading.spec for each in file.links if each.reading and each.reading.spec in fits)
    return likeliest(path, [spec for spec, _ in fits.most_common()])


def _setting(suggestions: dict[str, list[str]], state: State) -> str:
    """One block for all files, since TOML allows each table once. It keeps the links that there are."""
    lines = ["Say which spec each file tests. Check this suggestion and paste it into specloop.toml:"]
    for name, paths in sorted(suggestions.items()):
        spec = state.requirements.specs.get(name)
        linked = [
            path
            for path, file in state.files.items()
            for each in file.links
            if each.reading and each.reading.spec == name and each.evidence in ("only spec", "commit")
        ]
        globs = sorted({*(spec.tests if spec else ()), *linked, *paths})
        lines += [f"[spec.{_toml(name)}]", f"tests = {_toml(globs)}"]
    return "\n    ".join(lines)


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _renumbered(file: FileState, requirements: Requirements, asked_for: set[str]) -> list[str]:
    found = {}
    for link in file.links:
        thread = link.reading and requirements.threads.get(link.reading.lineage)
        if (
            thread
            and thread.former_names
            and thread.spec in asked_for
            and link.form in ("marker", "text", "name")
        ):
            label = key(link.label)
            if label != key(thread.entry.id) and any(label == key(old) for _, old in thread.former_names):
                found[f"{link.label} is now {thread.entry.id}"] = None
    return list(found)
