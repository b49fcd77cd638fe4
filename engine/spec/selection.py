"""Which requirements --spec and --id mean."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from ..base.errors import InputError
from ..base.globs import matches
from ..core.spec import Spec
from .citing import key
from .naming import named_by, stem_of


def select(specs: Sequence[Spec], spec_patterns: Iterable[str], ids: Iterable[str]) -> set[tuple[str, str]]:
    """Returns the chosen (spec, id) pairs. Giving no patterns, or no ids, leaves nothing out."""
    paths = [spec.path for spec in specs]
    paths = {path for pattern in spec_patterns for path in _specs_matching(paths, pattern)} or paths
    names = [(spec.path, each.id) for spec in specs if spec.path in paths for each in spec.requirements]
    labels = [label.strip() for listed in ids for label in listed.split(",")]
    return {name for label in labels for name in _with_id(names, label)} or set(names)


def _specs_matching(paths: Collection[str], written: str) -> set[str]:
    """A pattern is a path, a folder, a glob, or a spec's name with or without its number."""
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


def _with_id(names: list[tuple[str, str]], written: str) -> set[tuple[str, str]]:
    """An id may be written SPEC#ID."""
    pattern, _, label = written.rpartition("#")
    if pattern:
        paths = _specs_matching({spec for spec, _ in names}, pattern)
        names = [name for name in names if name[0] in paths]
    if found := {name for name in names if key(name[1]) == key(label)}:
        return found
    raise InputError(f"No requirement has the id {written!r}. {_hint(label, [name[1] for name in names])}")


def _hint(word: str, known: list[str]) -> str:
    spellings = {each.casefold(): each for each in known}
    near = get_close_matches(word.casefold(), spellings, n=1)
    return f"Did you mean {spellings[near[0]]}?" if near else "`specloop requirements` lists them."
