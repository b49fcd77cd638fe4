"""Which of a project's files are specs."""

import posixpath
import re
from collections.abc import Iterable

from ..base.globs import matches
from ..base.settings import ProjectSettings

PROJECT_MARKERS = ("specloop.toml", "pyproject.toml", "setup.py")
SPEC_FOLDERS = ("specs", ".kiro", "openspec", "features")
SEARCHED_FOLDERS = (*SPEC_FOLDERS, "tests", "test")  # pytest-bdd keeps its features with the tests
SPEC_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".csv", ".tsv", ".feature")

_MARKDOWN = (".md", ".markdown")
_MAIN_NAMES = ("spec.md", "requirements.md")
_COMPANION = re.compile(
    r"(?:readme|index|plan|tasks?|todo|research|data-model|quickstart|design|proposal|changelog|licen[cs]e"
    r"|notes|ticket|agents|claude|contributing|constitution|roadmap|checklist|_?template"
    r"|(?:implementation|test|spec|review|requirements)[-_](?:plan|tasks|checklist|template))(?:\.[a-z]{2})?"
)
_COMPANION_OF = re.compile(r"(.+)[-_.](?:plan|tasks|checklist|design|notes|research)\.md")  # cart-plan.md
_COMPANION_FOLDERS = {
    *("archive", "archived", "_archive", "checklists", "contracts", "templates", "recordings", "fixtures"),
    *("node_modules", "steps", "plans"),
}


def spec_paths(paths: Iterable[str], settings: ProjectSettings | None = None) -> list[str]:
    """The specs among all of a project's files, given as POSIX paths from its root. Pure; sorted."""
    paths = set(paths)
    readable = [path for path in paths if path.lower().endswith(SPEC_SUFFIXES)]
    if settings and settings.specs:
        named = {glob.removeprefix("./") for glob in settings.specs} & paths
        globbed = [path for path in readable if any(matches(glob, path) for glob in settings.specs)]
        folders = [glob for glob in settings.specs if not glob.lower().endswith(SPEC_SUFFIXES)]
        in_folders = {path for path in globbed if any(matches(glob, path) for glob in folders)}
        return sorted(named | (set(globbed) - in_folders) | set(without_companions(in_folders)))
    nested = {posixpath.dirname(path) for path in paths if posixpath.basename(path) in PROJECT_MARKERS} - {""}
    usual = [path for path in readable if _in_usual_place(path) and nested.isdisjoint(_folders_above(path))]
    with_tables = paths.intersection(settings.per_spec) if settings else set()
    return sorted({*without_companions(usual), *with_tables})


def without_companions(paths: Iterable[str]) -> list[str]:
    """Leaves out the plans, task lists, READMEs, archives and data that are kept beside specs."""
    given = set(paths)
    paths = [path for path in given if not _is_companion(path, given)]
    # A folder with a spec.md is one feature's, and its other documents support that spec.
    homes = {posixpath.dirname(path) for path in paths if posixpath.basename(path).lower() in _MAIN_NAMES}
    homes -= {"", "specs"}
    return [
        path
        for path in paths
        if path.lower().endswith((".feature", ".spec.md"))
        or posixpath.basename(path).lower() in _MAIN_NAMES
        or homes.isdisjoint(_folders_above(path))
    ]


def _in_usual_place(path: str) -> bool:
    folders, name = path.split("/")[:-1], posixpath.basename(path).lower()
    if name.endswith(".feature"):
        return bool(folders) and folders[0] in SEARCHED_FOLDERS
    match folders:
        case []:
            return name == "spec.md" or name.endswith(".spec.md")
        case [".kiro", "specs", *_]:
            return name in ("requirements.md", "bugfix.md")
        case ["openspec", "specs", *_] | ["openspec", "changes", _, "specs", *_]:
            return name == "spec.md"
        case ["specs", *deeper]:
            is_main = name.startswith(("spec.", "requirements."))
            return name.endswith(_MARKDOWN) or (name != "requirements.txt" and (is_main or not deeper))
    return False


def _is_companion(path: str, beside: set[str]) -> bool:
    suffixed = _COMPANION_OF.fullmatch(path)
    if suffixed and {f"{suffixed[1]}.md", f"{suffixed[1]}.spec.md"} & beside:
        return True
    *folders, name = path.lower().split("/")
    if name.endswith(".feature"):
        return "node_modules" in folders
    if name in _MAIN_NAMES and folders and folders[-1] != "checklists":
        folders.pop()  # a feature may well be called "templates" or "archive"
    is_support = bool(_COMPANION.fullmatch(posixpath.splitext(name)[0])) or name.startswith(".")
    return is_support or not _COMPANION_FOLDERS.isdisjoint(folders)


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]
