"""Which of a project's files are specs."""

import posixpath
import re
from collections.abc import Collection, Iterable

from ..base.globs import matches
from ..base.settings import ProjectSettings

PROJECT_MARKERS = ("specloop.toml", "pyproject.toml", "setup.py")
# These also lie beside docs and their tools, where they mark no project.
MANIFESTS = ("package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts")
SPEC_FOLDERS = ("specs", ".kiro", "openspec", "features")
DOCUMENT_FOLDERS = ("docs", "doc", "documentation", "reqs", "requirements", "spec", "specs")
TOOL_FOLDERS = (".planning", "conductor", "agent-os", ".agent-os", "_bmad-output", ".specify")
_FEATURE_FOLDERS = (*SPEC_FOLDERS, "tests", "test")  # pytest-bdd keeps its features with the tests
SEARCHED_FOLDERS = (*_FEATURE_FOLDERS, *DOCUMENT_FOLDERS, *TOOL_FOLDERS)
DOORSTOP_MARKER = ".doorstop.yml"
SPEC_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".csv", ".tsv", ".feature", ".sdoc")

_BMAD = r"(?:docs|_bmad-output(?:/planning-artifacts)?)"
_LAYOUTS = {
    name: re.compile(pattern, re.IGNORECASE)
    for name, pattern in {
        "gsd": r"\.planning/(?:(?:workstreams/[^/]+/)?|milestones/[^/]+-)requirements\.md",
        "conductor": r"conductor/(?:tracks|archive)/[^/]+/spec\.md",
        "agent-os": r"\.?agent-os/specs/[^/]+/spec\.md",
        "bmad": rf"{_BMAD}/(?:(?:prds/[^/]+/)?prd|prd/(?:[\d-]*(?:non-)?functional-|[\d-]*)requirements)\.md",
        "epic": rf"{_BMAD}/(?:(?:prd/)?epics/(?:epic|\d)[^/]*|prd/epic(?!-list)[^/]*"
        r"|epics(?:-[^/]*)?)\.md",
        "story": r"(?:docs/(?:stories|sprint-artifacts)|_bmad-output/(?:implementation-artifacts|stories))/"
        r"(?:(?!archive)[^/]+/)?"
        r"(?![\d._-]+(?:dod|test|review|implementation|completion)[-_](?:summary|verification)\.md)"
        r"(?:(?:(?:story-)?[a-z]{0,2}\d{1,3}[a-z]?[.-]\d|(?:tech-)?spec-(?!epic|wip))[^/]*|[^/]+\.story)\.md",
        "requirements": r"(?:docs?/(?:requirements/(?:(?:non-?)?functional[-_])?|specs?/(?:[^/]+/)?)?)?"
        r"requirements\.md",
    }.items()
}
_DOORSTOP_ITEM = re.compile(r"[A-Za-z][\w.-]*?(?:\d|[-_.]\w+)\.(?:ya?ml|md)")
_NO_COMPONENT = re.compile(
    r"(?:^|/)(?:[._]|(?:tests?|examples?|samples|templates|vendor|third_party|node_modules|build)(?:/|$))"
)
_FOR_THE_DOCS = ("docs/pyproject.toml", "doc/pyproject.toml")  # these only pin the tools that build them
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
    items = _doorstop_items(paths)
    if settings and settings.specs:
        # A glob that spells out a suffix, such as *.py, takes files that a folder would not.
        explicit = [glob for glob in settings.specs if posixpath.splitext(glob)[1][1:].isalnum()]
        named = {
            path
            for glob in explicit
            for path in paths
            if path.endswith(posixpath.splitext(glob)[1]) and matches(glob, path) and not _is_marker(path)
        } | ({glob.removeprefix("./") for glob in settings.specs} & paths)
        in_folders = {
            path for path in {*readable, *items} if any(matches(glob, path) for glob in settings.specs)
        }
        return sorted(named | set(without_companions(in_folders - named)))
    nested = _nested_projects(paths)
    usual = without_companions(path for path in readable if _in_usual_place(path) and _is_own(path, nested))
    usual = [*_without_overviews(usual), *filter(layout_of, readable)]
    usual = [path for path in usual if not _is_copy(path, paths)]
    usual += [
        path for path in readable if path.endswith(".sdoc") and (_is_documentation(path) or "/" not in path)
    ]
    if uses_doorstop(paths):
        usual += [path for path in items if _is_documentation(path) or _is_in_a_component(path)]
    with_tables = paths.intersection(settings.per_spec) if settings else set()
    return sorted({*(path for path in usual if _is_own(path, nested)), *with_tables})


def uses_doorstop(paths: Iterable[str]) -> bool:
    """If so, each component may have Doorstop documents of its own."""
    return any(_is_marker(path) and _is_documentation(path) for path in paths)


def layout_of(path: str) -> str:
    """The tool that keeps its specs in this place, where that decides how they are read."""
    return next((name for name, pattern in _LAYOUTS.items() if pattern.fullmatch(path)), "")


def is_past_milestone(path: str) -> bool:
    """GSD moves the requirements here when a milestone ends."""
    return path.startswith(".planning/milestones/")


def pages_among(paths: Collection[str]) -> list[str]:
    """The pages of documentation, which are specs if they hold sphinx-needs directives."""
    nested = _nested_projects(paths)
    pages = [path for path in paths if path.endswith((".rst", ".md"))]
    pages = [path for path in pages if _is_documentation(path) or _is_documentation(_in_a_component(path))]
    return [path for path in pages if _is_own(path, nested)]


def without_companions(paths: Iterable[str]) -> list[str]:
    """Leaves out the plans, task lists, READMEs, archives and data that are kept beside specs."""
    given = set(paths)
    paths = [path for path in given if not is_companion(path, given)]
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


def _without_overviews(paths: list[str]) -> list[str]:
    """Where OpenSpec's capabilities have their folders, a file beside those is about them."""
    parents = {path.rsplit("/", 2)[0] for path in paths if re.fullmatch(r"openspec/.*/spec\.md", path)}
    return [path for path in paths if posixpath.dirname(path) not in parents or path.endswith("/spec.md")]


def _is_documentation(path: str) -> bool:
    top, *folders = path.split("/")[:-1] or [""]
    is_built = any(
        folder.startswith(".") or folder in ("_build", "build", "_templates") for folder in folders
    )
    return top in DOCUMENT_FOLDERS and not is_built and _COMPANION_FOLDERS.isdisjoint(folders)


def _in_a_component(path: str) -> str:
    """docs/door.rst for src/kiln/docs/door.rst, and empty for what lies among tests or examples."""
    above, found, rest = path.partition("/docs/")
    return f"docs/{rest}" if found and not _NO_COMPONENT.search(above) else ""


def _is_in_a_component(path: str) -> bool:
    """As firmware/reqs/FW001.yml is."""
    folder = posixpath.dirname(path)
    return not _NO_COMPONENT.search(folder) and not set(DOCUMENT_FOLDERS).isdisjoint(folder.split("/"))


def _doorstop_items(paths: set[str]) -> list[str]:
    homes = {posixpath.dirname(path) for path in paths if _is_marker(path)}
    inside = [path for path in paths if not homes.isdisjoint(_folders_above(path))] if homes else []
    return [path for path in inside if _DOORSTOP_ITEM.fullmatch(posixpath.basename(path))]


def _is_marker(path: str) -> bool:
    return posixpath.basename(path) == DOORSTOP_MARKER


def _is_copy(path: str, paths: set[str]) -> bool:
    """A PRD may lie beside its parts, a track beside its archived copy, and a spec in two places."""
    if path.startswith((".specify/specs/", "docs/specs/")):
        return path.partition("/")[2] in paths
    if path.startswith("conductor/archive/"):
        return path.replace("/archive/", "/tracks/", 1) in paths
    folder = posixpath.dirname(path)
    is_part = layout_of(path) == "bmad" and folder.lower().endswith("/prd")
    return is_part and not paths.isdisjoint([f"{folder}.md", f"{folder[:-3]}PRD.md"])


def _nested_projects(paths: Iterable[str]) -> set[str]:
    markers = (path for path in paths if posixpath.basename(path) in PROJECT_MARKERS)
    return {posixpath.dirname(path) for path in markers if path not in _FOR_THE_DOCS} - {""}


def _is_own(path: str, nested: set[str]) -> bool:
    return nested.isdisjoint(_folders_above(path))


def _in_usual_place(path: str) -> bool:
    folders, name = path.split("/")[:-1], posixpath.basename(path).lower()
    if name.endswith(".feature"):
        return bool(folders) and folders[0] in _FEATURE_FOLDERS
    match folders:
        case []:
            return name == "spec.md" or name.endswith(".spec.md")
        case [".kiro", "specs", *_]:
            return name in ("requirements.md", "bugfix.md")
        case ["openspec", "specs"] | ["openspec", "changes", _, "specs"]:
            return name.endswith(_MARKDOWN)
        case ["openspec", "specs", *_] | ["openspec", "changes", _, "specs", *_]:
            return name == "spec.md"
        case [".specify", "specs", *_] | ["doc" | "docs", "spec" | "specs", *_]:
            return name in _MAIN_NAMES
        case ["specs", *deeper]:
            is_main = name.startswith(("spec.", "requirements."))
            return name.endswith(_MARKDOWN) or (name != "requirements.txt" and (is_main or not deeper))
    return False


def is_companion(path: str, beside: set[str]) -> bool:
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
