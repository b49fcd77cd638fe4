"""The projects in a repository that holds several."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ..base.errors import InputError
from ..base.git import NoRepository, Repository
from ..base.globs import matches
from ..base.wording import count
from .discovery import MANIFESTS, PROJECT_MARKERS, SPEC_FOLDERS, TOOL_FOLDERS
from .project import enclosing_project, files_below, find_root, load_settings, specs_at

# These also lie beside docs and scripts, so they count only where there is Python code.
_WEAK_MARKERS = ("requirements.txt", "setup.cfg")
_SPEC_PLACE = re.compile(
    rf"(.+?)/(?:SPEC\.md|(?:{'|'.join(map(re.escape, SPEC_FOLDERS + TOOL_FOLDERS))})/.+)"
)
_ASIDE = {
    *("tests", "test", "testdata", "fixtures", "docs", "doc", "examples", "example", "samples", "templates"),
    *("benchmarks", "vendor", "third_party", "node_modules", "site-packages", "build", "dist", *SPEC_FOLDERS),
}


def projects_at(path: Path) -> tuple[list[str], list[str]]:
    """The folders, from `path`, that a command there covers, and notes. ["."] unless it is a monorepo."""
    if not posixpath.isdir(path) or find_root(path) != (root := path.resolve()):
        return ["."], []
    try:
        settings = load_settings(root)
    except InputError:  # the command meets it again, and reports it in its own way
        return ["."], []
    files = _listed(root) if enclosing_project(root) else []
    chosen, own = settings.projects, specs_at(root)
    nested = [
        each for each in nested_projects(root, files, own, features_count=not own) if _is_read(root / each)
    ]
    if chosen is None:
        found = [folder for folder in nested if not is_aside(folder)]
        notes = list(_without_a_package(root, files, own, nested))
        # A single project often keeps others as test data, and need not hear of them each time.
        if (found or not own) and (aside := list(filter(is_aside, nested))):
            notes.append(
                f"Left out as examples or test data: {count(len(aside), 'project')}, such as {aside[0]}. "
                "The `projects` setting can name them."
            )
    else:
        if unmatched := [glob for glob in chosen if not any(matches(glob, each) for each in (".", *nested))]:
            raise InputError(
                f"the settings name {unmatched[0]} among the projects, but no project with specs is there"
            )
        found, notes = [folder for folder in nested if any(matches(glob, folder) for glob in chosen)], []
    return [".", *found] if own or settings.specs or not found else found, notes


def nested_projects(
    root: Path, files: Collection[str], claimed: Collection[str], *, features_count: bool = False
) -> Iterator[str]:
    """The folders with a package in or below them, and specs of their own.

    `claimed` are the specs that the project at `root` reads.
    """
    packages = package_folders(files)
    above = {str(folder) for each in packages for folder in PurePosixPath(each).parents[:-1]}
    folders = sorted({*packages, *(folder for folder in above if not is_aside(folder))})
    return (each for each in folders if _has_specs(root, each, claimed, features_count))


def package_folders(files: Collection[str]) -> list[str]:
    """The sub-folders that have a packaging or settings file."""
    sources = [path for path in files if path.endswith(".py")]
    weak = {
        folder
        for folder in _folders_with(files, _WEAK_MARKERS)
        if not is_aside(folder) and any(path.startswith(f"{folder}/") for path in sources)
    }
    weak |= {folder for folder in _folders_with(files, MANIFESTS) if not is_aside(folder)}
    # In a package, setup.py is an ordinary module.
    modules = {f"{folder}/setup.py" for folder in _folders_with(sources, ["__init__.py"])}
    return sorted(weak | _folders_with(set(files) - modules, PROJECT_MARKERS))


def is_aside(folder: str) -> bool:
    """It is among examples, test data, docs or other people's code."""
    return any(name in _ASIDE or name.startswith(".") or "{{" in name for name in folder.split("/"))


def _without_a_package(root: Path, files: list[str], claimed: list[str], nested: list[str]) -> Iterator[str]:
    read = {*claimed}
    for folder in nested:
        with suppress(InputError):
            read |= {f"{folder}/{path}" for path in specs_at(root / folder)}
    for folder in sorted({found[1] for found in map(_SPEC_PLACE.fullmatch, files) if found} - {*nested}):
        is_a_tools = posixpath.basename(folder) in TOOL_FOLDERS
        if not (is_a_tools or is_aside(folder)) and _has_specs(root, folder, read, features_count=True):
            yield f"Left out: {folder} has specs but no package. A specloop.toml there would add it."


def _has_specs(root: Path, folder: str, claimed: Collection[str], features_count: bool) -> bool:
    try:
        specs = specs_at(root / folder)
    except InputError:  # its settings cannot be read, which a command there reports
        return True
    specs = [f"{folder}/{path}" for path in specs if features_count or not path.endswith(".feature")]
    return (root / folder / "specloop.toml").is_file() or any(path not in claimed for path in specs)


def _is_read(root: Path) -> bool:
    """A folder may have settings and no specs."""
    with suppress(InputError):
        return bool(load_settings(root).specs or specs_at(root))
    return True


def _folders_with(files: Iterable[str], names: Collection[str]) -> set[str]:
    return {folder for folder, name in map(posixpath.split, files) if folder and name in names}


def _listed(root: Path) -> list[str]:
    try:
        return Repository(root).files()
    except NoRepository:
        return list(files_below(root, {root}))
