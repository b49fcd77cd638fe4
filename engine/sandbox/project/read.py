"""From a tree to what must be installed for it."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from ...errors import InputError
from ...records import digest
from ..interface import Tree, Wishes
from ..tree import walk
from . import layout, testing
from .files import Folder
from .locks import read_lock
from .packages import Packages
from .records import Needs, Project, Tier
from .requirements import read_requirements

_ALWAYS = ["hypothesis", "pytest"]
_PIN = re.compile(r"([\w.-]+)(\[[^]]*\])?\s*==\s*([\w.+!-]+)\s*(;.*)?")
_BUILD_INPUTS = re.compile(
    r"(^|/)(setup\.(py|cfg)|pyproject\.toml|hatch_build\.py)$|(?i:require).*\.(txt|in|pip)$"
)


def read_project(tree: Tree, wishes: Wishes | None = None) -> Project:
    try:
        return _read(tree, wishes or Wishes())
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        # Any value in these files may have any type, and there are too many of them to check one by one.
        raise InputError(
            f"the project's pyproject.toml, setup files or lock hold a value of the wrong kind ({error!r})"
        ) from error


def _read(tree: Tree, wishes: Wishes) -> Project:
    root = Folder(tree.folder)
    pins, commits = read_lock(root)
    packages = Packages(root, commits)
    needs = _needs(packages, pins, wishes)
    found = list(packages.by_path.values())
    renamed = {name: path for package in found for name, path in layout.renamed_packages(package).items()}
    install_files, build_files = layout.finder_files(renamed), {}
    for package in found:
        version = layout.version_of(package, tree.release)
        install_files |= layout.install_files(package, version)
        build_files |= layout.build_files(package, version)
    roots = dict.fromkeys(path for package in found for path in layout.source_roots(package))
    return Project(
        names=[canonicalize_name(package.manifest.name) for package in found],
        requires_python=_valid_specifier(packages.root.manifest.requires_python),
        needs=needs,
        source_roots=sorted(roots, key=lambda path: path == "."),
        renamed_packages=renamed,
        install_files=install_files,
        build_files=build_files,
        notes=sorted(packages.notes) + _index_notes(packages.root.manifest.indexes),
    )


def _needs(packages: Packages, pins: list[str], wishes: Wishes) -> Needs:
    folder, manifest = packages.root.folder, packages.root.manifest
    runtime, development = list(_ALWAYS), testing.for_development(folder, manifest)
    for path in ("requirements.txt", "requirements/base.txt"):
        listed = read_requirements(folder, path, manifest)
        if not manifest.runtime:
            runtime += listed
        elif not pins:
            # Beside declared dependencies it is an export of them, and like any lock it may be out of date.
            exact = [match for line in listed if (match := _PIN.fullmatch(line))]
            pins = sorted(f"{canonicalize_name(match[1])}=={match[3]}" for match in exact)
            development += [m[1] + (m[4] or "") if (m := _PIN.fullmatch(line)) else line for line in listed]
    tests = testing.for_tests(folder, manifest) + [line for line in development if testing.is_pytest(line)]
    tests += testing.chosen(manifest, wishes)
    if wishes.commands:
        runtime.append("pip")
    if manifest.needs_build:
        tests.append(f".[{','.join(testing.TEST_NAMES)}]")
        development.append(f".[{','.join(testing.DEV_NAMES)}]")

    tiers: list[Tier] = []
    for name, wanted in (("runtime", []), ("test", tests), ("development", tests + development)):
        requirements = packages.expand(runtime + wanted)
        if not tiers or requirements != tiers[0].requirements:
            tiers.insert(0, Tier(name=name, requirements=requirements))
    wheel_folders = sorted({str(folder.locate(each)) for each in manifest.indexes if folder.is_folder(each)})
    return Needs(
        tiers=tiers,
        pins=[pin for pin in pins if _PIN.fullmatch(pin)],
        constraints=_valid_requirements(manifest.constraints),
        overrides=_valid_requirements(manifest.overrides),
        wheel_folders=wheel_folders,
        prereleases=manifest.prereleases,
        commands=wishes.commands,
        folder=wishes.folder if wishes.commands else ".",
        local_files=_local_files(packages, wheel_folders, wishes.commands),
    )


def _index_notes(indexes: list[str]) -> list[str]:
    hosts = {urlsplit(url).hostname for url in indexes} - {None}
    others = sorted(str(host) for host in hosts if str(host).split(".")[:-1] != ["pypi"])
    if not others:
        return []
    return [
        f"The project names a package index at {', '.join(others)}. Only you choose indexes: "
        "set UV_INDEX to use it."
    ]


def _local_files(packages: Packages, wheel_folders: list[str], commands: list[str]) -> str | None:
    root = Folder(packages.root.folder.tree)
    paths = packages.archives | {path for folder in wheel_folders for path in root.glob(f"{folder}/*")}
    # A command may read anything. The files that it names and the build files are the best guess.
    named = [word for command in commands for word in re.findall(r"[\w./-]{1,200}", command)]
    named += ["Makefile"] if "make" in named else []
    paths.update(filter(None, map(packages.root.folder.locate, named)))
    if commands or any(package.manifest.needs_build for package in packages.by_path.values()):
        paths.update(filter(_BUILD_INPUTS.search, walk(root.tree)))
    contents = {path: (root.tree / path).read_bytes() for path in paths if root.is_file(path)}
    return digest(contents) if contents else None


def _valid_requirements(lines: list[str]) -> list[str]:
    """Without the paths and options that a constraints file may also hold."""
    valid = set()
    for line in lines:
        with suppress(InvalidRequirement):
            valid.add(str(Requirement(line)))
    return sorted(valid)


def _valid_specifier(text: str) -> str:
    # Old setup files have ">=3.6.*", or a bare version.
    text = re.sub(r"([<>]=?\s*[\d.]*\d)\.\*", r"\1", text.strip())
    try:
        return str(SpecifierSet(f">={text}" if text[:1].isdigit() else text))
    except InvalidSpecifier as error:
        raise InputError(f"the project's requires-python is not valid: {text!r}") from error
