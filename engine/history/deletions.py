"""The commits that deleted, or renamed, code that a spec still speaks of."""

import ast
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ..base.git import NoRepository, Patch, Repository
from ..core.spec import Requirement
from ..languages.python.citations.syntax import parse
from ..languages.python.codebase import Definition, is_product
from ..spec.project import ProjectSpecs

# Past these the search stops, and says nothing of what it has not found.
MOST_COMMITS = 5_000
MOST_SECONDS = 10
SAME_CODE = 80  # percent of a body that is kept, for a new name to count as a renaming

_PATH = re.compile(r"(?<![\w./-])(?:[\w.-]+/)*\w[\w-]*\.py\b")
_NAME = re.compile(
    r"\b(?:_*[a-z][a-z0-9]*_\w+|[A-Z]+[a-z0-9]+[A-Z]\w*|[A-Z]{2,}[a-z]{2}\w*|[A-Za-z]\w+(?=\(\)))", re.ASCII
)
_REMOVAL = re.compile(
    r"(?<!not )(?<!never )\b(?:remove|delete|eliminate|replace|rename|extract|clean up|no longer)\b.*"
    r"|^.*?(?:(?<!not )(?<!never )\bbe (?:removed|deleted|eliminated|replaced|renamed)\b"
    r"|(?:削除|廃止)(?:する|しなければ))",
    re.IGNORECASE | re.MULTILINE,
)
_UNDEFINED = re.compile(r"^-[ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)", re.MULTILINE)


class Deletion(NamedTuple):
    commit: str
    date: str
    what: str
    """`deleted`, or `renamed to X`."""

    @property
    def is_renaming(self) -> bool:
        return self.what != "deleted"

    def __str__(self) -> str:
        return f"{self.what} in {self.commit[:8]} ({self.date})"


def deleted(root: Path, paths_or_names: Iterable[str]) -> dict[str, Deletion]:
    """Takes Python files, folders (with a slash), `path::name`, and names of functions and classes.

    What today's code still has, or never had, is left out.
    """
    try:
        repository = Repository(root)
    except NoRepository:
        return {}
    with closing(repository):
        today = _Today(root, repository.files())
        wanted = {each for each in paths_or_names if not today.has(each)}
        if not wanted or not repository.head:
            return {}
        found: dict[str, Deletion] = {}
        deadline = time.monotonic() + 2 * MOST_SECONDS
        for commit, seconds, patches in repository.patches("*.py", MOST_COMMITS, MOST_SECONDS):
            if len(found) == len(wanted) or time.monotonic() > deadline:
                break
            date = datetime.fromtimestamp(seconds, UTC).date().isoformat()
            for each, what in _fates(repository, patches, wanted - found.keys()):
                found.setdefault(each, Deletion(commit, date, what))
        return found


def deletions_in(project: ProjectSpecs) -> dict[tuple[str, str], dict[str, Deletion]]:
    """By spec and id: what each active requirement names that is gone, and its spec's targets if all are."""
    active = [(spec, each) for spec in project.specs for each in spec.requirements if each.status == "active"]
    named = [mentioned_in(each) for _, each in active]
    gone = deleted(
        project.root, {target for spec, _ in active for target in spec.settings.targets}.union(*named)
    )
    found = {}
    for (spec, each), names in zip(active, named, strict=True):
        targets = spec.settings.targets if gone.keys() >= set(spec.settings.targets) else []
        if fates := {name: gone[name] for name in [*targets, *sorted(names)] if name in gone}:
            found[spec.path, each.id] = fates
    return found


def mentioned_in(requirement: Requirement) -> set[str]:
    """Python files, and words that are written as only code is, but for those that it wants removed."""
    wanted = _REMOVAL.sub(" ", requirement.source)
    return {*_PATH.findall(wanted), *_NAME.findall(_PATH.sub(" ", wanted))}


class _Today:
    def __init__(self, root: Path, files: list[str]) -> None:
        self.files = [each for each in files if (root / each).is_file()]
        self.sources: dict[str, bytes] = {}
        self.files_with: dict[str, list[str]] = {}
        self.names: dict[str, set[str] | None] = {}
        for path in self.files:
            if path.endswith(".py") and is_product(path):
                with suppress(OSError):
                    self.sources[path] = (root / path).read_bytes()
                    for word in set(re.findall(rb"\w+", self.sources[path])):
                        self.files_with.setdefault(word.decode(), []).append(path)

    def has(self, wanted: str) -> bool:
        place, name = _parts(wanted)
        if not name:
            return any(_is_at(place, path) for path in self.files)
        files = (path for path in self.files_with.get(name, ()) if not place or _is_at(place, path))
        return any(self._uses(path, name) for path in files)

    def _uses(self, path: str, name: str) -> bool:
        """As a definition, an alias, a field or a key: anywhere but in comments and prose."""
        if path not in self.names:
            module = _module(self.sources[path])
            self.names[path] = module and {
                value
                for node in ast.walk(module)
                for _, value in ast.iter_fields(node)
                if isinstance(value, str)
            }
        names = self.names[path]
        return names is None or name in names


def _parts(wanted: str) -> tuple[str, str]:
    """The place and the name, either of which may be empty."""
    place, _, name = wanted.removeprefix("./").partition("::")
    if not name and place.isidentifier():
        return "", place
    return place.rstrip("/"), re.split(r"\.|::", name)[-1]


def _is_at(place: str, path: str) -> bool:
    """Specs often leave out the folders above a file."""
    return f"/{path}".endswith(f"/{place}") or path.startswith(f"{place}/")


def _fates(repository: Repository, patches: list[Patch], wanted: set[str]) -> Iterator[tuple[str, str]]:
    gone = [each for each in patches if each.old_path and each.old_path != each.new_path]
    undefined: dict[str, list[Patch]] = {}
    for patch in (each for each in patches if is_product(each.old_path)):
        for name in _UNDEFINED.findall(patch.text):
            undefined.setdefault(name, []).append(patch)
    for each in wanted:
        place, name = _parts(each)
        files = [patch for patch in gone if place and _is_at(place, patch.old_path)]
        if moved := next((patch.new_path for patch in files if patch.new_path), None):
            yield each, f"renamed to {moved}"
        elif files and not name:
            yield each, "deleted"
        for patch in undefined.get(name, ()):
            if (not place or _is_at(place, patch.old_path)) and (
                old := _defined(repository, patch.old_blob).get(name)
            ):
                yield each, _fate_of(old, patch, patches, repository)


def _fate_of(old: Definition, patch: Patch, patches: list[Patch], repository: Repository) -> str:
    from rapidfuzz.fuzz import ratio

    body, heirs = _body(old), []
    for each in (each for each in patches if is_product(each.new_path)):
        if not re.search(r"^\+[ \t]*(?:async )?(?:def|class) ", each.text, re.MULTILINE):
            continue
        before, after = (_defined(repository, blob) for blob in (each.old_blob, each.new_blob))
        for name in after.keys() - before.keys():
            if name == old.name:
                return f"renamed to {each.new_path}::{name}"
            # One short statement is like many another, so it must at least have stayed in its file.
            if each is patch or len(body) > 10:
                heirs.append((ratio(body, _body(after[name])), name))
    likeness, heir = max(heirs, default=(0, ""))
    return f"renamed to {heir}" if likeness >= SAME_CODE else "deleted"


def _defined(repository: Repository, blob: str) -> dict[str, Definition]:
    module = _module(repository.blob(blob) or b"") if blob else None
    return {node.name: node for node in ast.walk(module) if isinstance(node, Definition)} if module else {}


def _body(node: Definition) -> list[str]:
    body = node.body[1:] if ast.get_docstring(node) and len(node.body) > 1 else node.body
    return re.findall(r"\w+", "\n".join(map(ast.unparse, body)))


def _module(data: bytes) -> ast.Module | None:
    try:
        return parse(data)
    except SyntaxError:
        return None
