"""A project on disk: its root, its settings and its specs."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from ..base.errors import InputError
from ..base.files import HANDOFF_MARKER
from ..base.git import NoRepository, Repository
from ..base.globs import matches
from ..base.records import Record
from ..base.settings import ProjectSettings
from ..core.languages import Languages
from ..core.spec import Spec
from .combine import combine
from .discovery import (
    DOCUMENT_FOLDERS,
    MANIFESTS,
    PROJECT_MARKERS,
    SEARCHED_FOLDERS,
    SPEC_FOLDERS,
    SPEC_SUFFIXES,
    TOOL_FOLDERS,
    pages_among,
    spec_paths,
    uses_doorstop,
    without_companions,
)
from .needs import holds_needs
from .notes import notes_on
from .reader import MAX_SPEC_BYTES, parse_spec
from .settings import SETTINGS_FILES, parse_project_settings, settings_for
from .tables import why_no_requirement
from .unread import listing, notes_on_unread

_NEVER_SEARCHED = {"node_modules", "__pycache__", "site-packages"}


class NoSpecFound(InputError):
    """None of the places where specs are looked for holds one."""


class ProjectSpecs(Record):
    root: Path
    settings: ProjectSettings
    specs: list[Spec]
    problems: list[str] = []
    """Why some specs could not be read. Whoever reports on the others prints these and does not exit 0."""
    notes: list[str] = []
    """What the author should know of those that could."""


def find_root(path: Path) -> Path:
    """The root of the project that a folder or a spec file belongs to."""
    path = _absolute(path)
    folder = path if path.is_dir() else path.parent
    marked = enclosing_project(folder)
    if marked is None:
        return folder
    if not path.is_dir() or path == marked:
        return marked
    top = path.relative_to(marked).parts[0]
    has_own_specs = any((path / name).exists() for name in ("spec.md", "SPEC.md", *SPEC_FOLDERS))
    is_for_specs = top in (*SPEC_FOLDERS, *TOOL_FOLDERS) or (top in DOCUMENT_FOLDERS and not has_own_specs)
    return marked if is_for_specs else path


def enclosing_project(folder: Path) -> Path | None:
    """The nearest folder, this one or above, with specloop.toml, a package's manifest or .git."""
    return next((each for each in (folder, *folder.parents) if _is_marked(each)), None)


def load_project(path: Path, languages: Languages | None = None) -> ProjectSpecs:
    """All the specs of a project's folder, those in one of its spec folders, or one spec file.

    `languages` reads the docstrings of source files that are named as specs.
    """
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise InputError(f"{path}: no such file or folder")
    path = _absolute(path)
    root = find_root(path)
    settings = load_settings(root)
    files = sorted(set(files_below(root, _starting_points(path, root, settings))))
    discovered = _discovered(root, files, settings)
    wanted = _wanted(path, root, files, discovered)

    # A scenario, a delta or a sentence may speak of another spec, even when only its own file is asked for.
    specs, problems = [], []
    for name in sorted({*wanted, *discovered}):
        try:
            specs.append(parse_spec(name, _read(root, name), settings_for(name, settings), languages))
        except InputError as error:
            problems += [str(error)] if name in wanted else []
    had_requirements = any(spec.requirements for spec in specs if spec.path in wanted)
    everything = combine(specs, lambda name: _document(root, name), files)
    specs = [spec for spec in everything if spec.path in wanted]
    problems += [problem for spec in specs for problem in (*spec.problems, *_unknown_ids(spec))]
    notes = list(notes_on(specs, everything))
    if path == root and not settings.specs:
        notes += notes_on_unread(_all_files(root, files), everything, partial(_document, root))
    if not any(spec.requirements for spec in specs):
        why = [why_no_requirement(spec.path, spec.text) for spec in specs]
        if had_requirements:
            why = [
                f"{listing(wanted)}: all that it states counts in other specs, as their examples or stories"
            ]
        raise InputError("\n".join([*(problems or why), *notes]))
    if path == root:
        problems += _unmatched_settings(settings, files)
    return ProjectSpecs(root=root, settings=settings, specs=specs, problems=problems, notes=notes)


def specs_at(root: Path) -> list[str]:
    """The specs that a project at this root would read."""
    settings = load_settings(root)
    return _discovered(root, sorted(files_below(root, _starting_points(root, root, settings))), settings)


def _discovered(root: Path, files: list[str], settings: ProjectSettings) -> list[str]:
    if uses_doorstop(files) and not settings.specs:
        files = sorted({*files, *files_below(root, {root})})
    return spec_paths(files, settings) + ([] if settings.specs else _pages_with_needs(root, files))


def load_settings(root: Path) -> ProjectSettings:
    contents = [_read(root, name) if (root / name).is_file() else None for name in SETTINGS_FILES]
    return parse_project_settings(*contents)


def _pages_with_needs(root: Path, files: list[str]) -> list[str]:
    """Components may have docs of their own. The whole tree is listed only if sphinx-needs is in use."""
    has_needs = cache(lambda name: holds_needs(_document(root, name) or b""))
    if not any(map(has_needs, pages_among(files))):
        return []
    return sorted(filter(has_needs, pages_among({*files, *files_below(root, {root})})))


def _all_files(root: Path, files: list[str]) -> set[str]:
    """With those that git knows, since it lists a large tree quickly."""
    with suppress(NoRepository):
        return {*files, *Repository(root).files()}
    return {*files}


def _wanted(path: Path, root: Path, files: list[str], discovered: list[str]) -> set[str]:
    inside = path.relative_to(root).as_posix()
    if not path.is_dir():
        return {inside}
    prefix = "" if path == root else f"{inside}/"
    wanted = {name for name in discovered if name.startswith(prefix)}
    if not wanted and (prefix or _is_lone_spec_folder(path)):
        loose = [name for name in files if name.startswith(prefix) and name.lower().endswith(SPEC_SUFFIXES)]
        wanted = {prefix + name for name in without_companions(name.removeprefix(prefix) for name in loose)}
    if not wanted:
        unread = notes_on_unread(_all_files(root, files), [], partial(_document, root))
        raise NoSpecFound(
            f"no spec found in {path}: looked for spec.md, SPEC.md, specs/, .kiro/specs/, openspec/specs/, "
            "features/, docs/requirements.md and the places that other spec tools use. "
            'Name a spec file, or set specs = ["docs/*.md"] in specloop.toml'
            + "".join(f"\n{note}" for note in unread)
        )
    return wanted


def _unknown_ids(spec: Spec) -> Iterator[str]:
    known = {requirement.id for requirement in spec.requirements}
    for label in spec.settings.requirements:
        if label not in known:
            yield f"{spec.path}: status names {label}, which this spec does not define"


def _unmatched_settings(settings: ProjectSettings, files: list[str]) -> Iterator[str]:
    for glob in [*settings.specs, *settings.per_spec]:
        if not any(matches(glob, name) for name in files):
            yield f"the settings name {glob}, which matches no file"


def _starting_points(path: Path, root: Path, settings: ProjectSettings) -> set[Path]:
    """The folders that can hold specs, so that the rest of a large tree is never listed."""
    if path == root and _is_lone_spec_folder(path):
        return {root}
    stems = (re.split(r"[^/]*[*?]", glob)[0] for glob in [*settings.specs, *settings.per_spec])
    named = {_absolute(root / stem) for stem in stems}
    return {root / name for name in SEARCHED_FOLDERS} | {each for each in named if each.is_relative_to(root)}


def files_below(root: Path, starting_points: set[Path]) -> Iterator[str]:
    yield from next(os.walk(root), ("", [], []))[2]
    for start in starting_points:
        if start.is_file():
            yield start.relative_to(root).as_posix()
        for folder, subfolders, names in os.walk(start):
            inside = Path(folder).relative_to(root)
            if inside.parts and not {"pyvenv.cfg", ".git", HANDOFF_MARKER}.isdisjoint([*names, *subfolders]):
                subfolders.clear()  # an environment, another repository, or requests
                continue
            subfolders[:] = [name for name in subfolders if name[0] != "." and name not in _NEVER_SEARCHED]
            yield from ((inside / name).as_posix() for name in names)


def _is_lone_spec_folder(folder: Path) -> bool:
    """Such as specs/ or specs/cart/ with no project around it."""
    return not _is_marked(folder) and not set(SPEC_FOLDERS).isdisjoint(folder.parts[-3:])


def _read(root: Path, name: str) -> bytes:
    path = root / name
    if not path.is_file():
        raise InputError(f"{name}: not a regular file")
    if not path.resolve().is_relative_to(root):
        raise InputError(f"{name}: a link to a file outside the project")
    try:
        with path.open("rb") as file:
            return file.read(MAX_SPEC_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}") from None


def _document(root: Path, name: str) -> bytes | None:
    with suppress(InputError):
        return _read(root, name)
    return None


def _absolute(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_marked(folder: Path) -> bool:
    manifests = () if folder.name in (*DOCUMENT_FOLDERS, *SPEC_FOLDERS) else MANIFESTS
    return any((folder / marker).exists() for marker in (*PROJECT_MARKERS, *manifests, ".git"))
