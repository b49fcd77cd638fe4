"""A project on disk: its root, its settings and its specs."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..records import Record
from .combine import combine
from .discovery import PROJECT_MARKERS, SPEC_FOLDERS, SPEC_SUFFIXES, spec_paths, without_companions
from .globs import matches
from .reader import MAX_SPEC_BYTES, parse_spec
from .records import ProjectSettings, Spec
from .settings import SETTINGS_FILES, parse_project_settings, settings_for

_NEVER_SEARCHED = {"node_modules", "__pycache__", "site-packages", "venv", "build", "dist"}


class Project(Record):
    root: Path
    settings: ProjectSettings
    specs: list[Spec]
    problems: list[str] = []
    """Why some specs could not be read. Whoever reports on the others prints these and does not exit 0."""


def find_root(path: Path) -> Path:
    """The root of the project that a folder or a spec file belongs to."""
    path = _absolute(path)
    folder = path if path.is_dir() else path.parent
    marked = enclosing_project(folder)
    if marked is None:
        return folder
    if path.is_dir() and path != marked and path.relative_to(marked).parts[0] not in SPEC_FOLDERS:
        return path
    return marked


def enclosing_project(folder: Path) -> Path | None:
    """The nearest folder, this one or above, with specloop.toml, pyproject.toml, setup.py or .git."""
    return next((each for each in (folder, *folder.parents) if _is_marked(each)), None)


def load_project(path: Path) -> Project:
    """All the specs of a project's folder, those in one of its spec folders, or one spec file."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise InputError(f"{path}: no such file or folder")
    path = _absolute(path)
    root = find_root(path)
    settings = load_settings(root)
    files = list(_files(root)) if path.is_dir() or _is_marked(root) else []
    discovered = spec_paths(files, settings)
    wanted = _wanted(path, root, files, discovered)
    # A tagged scenario and its requirement belong together, even when only one of their files is asked for.
    related = discovered if any(each.endswith(".feature") for each in [*discovered, *wanted]) else []

    specs, problems = [], []
    for name in sorted({*wanted, *related}):
        try:
            specs.append(parse_spec(name, _read(root, name), settings_for(name, settings)))
        except InputError as error:
            problems += [str(error)] if name in wanted else []
    had_requirements = any(spec.requirements for spec in specs if spec.path in wanted)
    specs = [spec for spec in combine(specs) if spec.path in wanted]
    problems += [problem for spec in specs for problem in _unknown_ids(spec)]
    if not any(spec.requirements for spec in specs):
        why = (
            "its scenarios are examples of other specs' requirements"
            if had_requirements
            else "no requirement found"
        )
        raise InputError("\n".join(problems) or f"{_listing(sorted(wanted))}: {why}")
    if path == root:
        problems += _unmatched_settings(settings, files)
    return Project(root=root, settings=settings, specs=specs, problems=problems)


def load_settings(root: Path) -> ProjectSettings:
    return parse_project_settings(
        *(_read(root, name) if (root / name).is_file() else None for name in SETTINGS_FILES)
    )


def _wanted(path: Path, root: Path, files: list[str], discovered: list[str]) -> set[str]:
    inside = path.relative_to(root).as_posix()
    if not path.is_dir():
        return {inside}
    prefix = "" if path == root else f"{inside}/"
    wanted = {name for name in discovered if name.startswith(prefix)}
    if not wanted and (
        prefix or (not _is_marked(root) and not set(SPEC_FOLDERS).isdisjoint(path.parts[-3:]))
    ):
        loose = [name for name in files if name.startswith(prefix) and name.lower().endswith(SPEC_SUFFIXES)]
        wanted = set(without_companions(name.removeprefix(prefix) for name in loose))
        wanted = {prefix + name for name in wanted}
    if not wanted:
        raise InputError(
            f"no spec found in {path}: looked for spec.md, SPEC.md, specs/, .kiro/specs/, openspec/specs/ and "
            'features/. Name a spec file, or set specs = ["docs/*.md"] in specloop.toml'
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


def _files(root: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        inside = Path(folder).relative_to(root).as_posix()
        if inside != "." and ("pyvenv.cfg" in names or ".git" in names or ".git" in subfolders):
            subfolders.clear()
            continue
        in_specs = inside.partition("/")[0] in SPEC_FOLDERS
        subfolders[:] = [
            name
            for name in subfolders
            if name in (".kiro", ".specify", ".github")
            or not (name.startswith(".") or (name in _NEVER_SEARCHED and not in_specs))
        ]
        yield from (name if inside == "." else f"{inside}/{name}" for name in names)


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


def _absolute(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_marked(folder: Path) -> bool:
    return any((folder / marker).exists() for marker in (*PROJECT_MARKERS, ".git"))


def _listing(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
