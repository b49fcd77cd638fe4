"""Which requirements --spec and --id mean."""

from collections.abc import Collection, Iterable, Sequence

from ..base.errors import InputError
from ..base.globs import matches
from ..core.spec import Spec
from .citing import key
from .naming import named_by, stem_of


def select(specs: Sequence[Spec], spec_patterns: Iterable[str], ids: Iterable[str]) -> set[tuple[str, str]]:
    """As (spec, id). Giving no patterns, or no ids, leaves nothing out. An id may be written SPEC#ID."""
    paths = specs_matching([spec.path for spec in specs], spec_patterns)
    names = [(spec.path, each.id) for spec in specs if spec.path in paths for each in spec.requirements]
    chosen = [_bearers(names, each) for each in _items(ids)]
    return set().union(*chosen) if chosen else set(names)


def specs_matching(paths: Collection[str], patterns: Iterable[str]) -> set[str]:
    """A pattern is a path, a folder, a glob, or a spec's name with or without its number."""
    chosen = [_matching(paths, each) for each in patterns]
    return set().union(*chosen) if chosen else set(paths)


def _matching(paths: Collection[str], written: str) -> set[str]:
    pattern = written.strip().replace("\\", "/").removeprefix("./").rstrip("/")
    names = {path: stem_of(path).rpartition("/")[2] for path in paths}
    found = (
        {path for path in paths if matches(pattern, path)}
        or {path for path, name in names.items() if matches(pattern, name) or name.startswith(f"{pattern}-")}
        or set(named_by((pattern,), frozenset(paths)))
    )
    if not found:
        raise InputError(f"No spec is called {written!r}. {_hint(pattern, [*names.values(), *paths])}")
    return found


def _bearers(names: list[tuple[str, str]], written: str) -> set[tuple[str, str]]:
    pattern, _, label = written.rpartition("#")
    if pattern:
        paths = _matching({spec for spec, _ in names}, pattern)
        names = [name for name in names if name[0] in paths]
    wanted = key(label)
    found = {name for name in names if key(name[1]) == wanted}
    if not found:
        raise InputError(
            f"No requirement has the id {written!r}. {_hint(label, [each for _, each in names])}"
        )
    return found


def _items(ids: Iterable[str]) -> list[str]:
    return [item.strip() for each in ids for item in each.split(",")]


def _hint(word: str, known: list[str]) -> str:
    from difflib import get_close_matches

    spellings = {each.casefold(): each for each in known}
    near = get_close_matches(word.casefold(), spellings, n=1)
    return f"Did you mean {spellings[near[0]]}?" if near else "`specloop requirements` lists them."
