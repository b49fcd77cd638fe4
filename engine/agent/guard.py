"""Which of the agent's changes reach the judge."""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from ..lock import LOCK_FILE
from ..spec.discovery import spec_paths
from ..targets.codebase import Codebase, files_of
from ..workbench import Workbench
from .records import Changes, Goal

NOT_TEXT = "a patch cannot carry it: it must be UTF-8 text of 5 MB at most, and not an empty file's removal"
SPEC = "it is part of a spec"
MAX_NAME_BYTES = 200
MAX_PATH_BYTES = 800

_STEERING = "it decides how tests run"
_GATE = "a gate depends on it"
_PYTEST_SETTINGS = {"conftest.py", "pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml"}
_STEERS_TESTS = _PYTEST_SETTINGS | {"setup.py", "noxfile.py", "specloop.toml", LOCK_FILE}
_START_UP_HOOKS = {"sitecustomize", "usercustomize"}
_STEERS_GATES = {"ruff.toml", "mypy.ini", "pyrightconfig.json", "pylintrc", "ty.toml", "makefile", "justfile"}
_HARNESS = {"_pytest", "py", "specloop_inside", "specloop_judge"}
_PLUGINS = re.compile(r"pytest_plugins\s*=\s*(\[[^\]]*\]|\([^)]*\)|.*)|(?<![\w-])-p[\s\"',]*([\w.]+)")
_BEFORE_A_SCRIPT = re.compile(r"[;&|(]|(.*/)?(\w*sh|python[\d.]*|source)|-[cf]|--(config|rcfile)\S*")


def refusal(bench: Workbench, goal: Goal, path: str, changes: Changes) -> str | None:
    """Why the agent may not change this file, beside its other changes."""
    file = PurePosixPath(path)
    if (
        file.is_absolute()
        or path != file.as_posix()
        or not file.parts
        or ".." in file.parts
        or not path.isprintable()
        or set(path) & set('\\"')
        or len(path.encode()) > MAX_PATH_BYTES
        or any(len(part.encode()) > MAX_NAME_BYTES for part in file.parts)
    ):
        return "it is not a plain path inside the project"
    if why := _role(goal, path):
        return why
    if (bench.code.folder / path).resolve() != bench.code.folder.resolve() / path:
        return "it is behind a link"
    is_folder = (bench.code.folder / path).is_dir() or any(each.startswith(f"{path}/") for each in changes)
    if is_folder or any(str(parent) in bench.code.paths or str(parent) in changes for parent in file.parents):
        return "a file and a folder would have the same name"
    return "it would shadow a module that the tests rely on" if _shadows(bench, goal, path) else None


def sift(bench: Workbench, goal: Goal, changes: Changes) -> tuple[Changes, list[str]]:
    """The changes that are kept, and a line on each that is dropped."""
    refused = {path: why for path in changes if (why := refusal(bench, goal, path, changes))}
    kept = {path: text for path, text in changes.items() if path not in refused}
    return kept, [f"{path.encode(errors='replace').decode()}: {why}" for path, why in sorted(refused.items())]


def steering_files(code: Codebase, gates: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The project's pytest plugins, and the scripts and settings that gates name, each with its reason."""
    for path in sorted(code.paths):
        if PurePosixPath(path).name.removeprefix(".") in _PYTEST_SETTINGS:
            for found in _PLUGINS.finditer((code.folder / path).read_text("utf-8", errors="replace")):
                plugins = map(code.file_of, re.findall(r"\w[\w.]*", found[1] or found[2] or ""))
                yield from ((plugin, _STEERING) for plugin in plugins if plugin)
    for gate in gates:
        for before, word in pairwise([";", *re.findall(r"[;&|(]|[\w./-]+", gate)]):
            if _BEFORE_A_SCRIPT.fullmatch(before) and (script := word.removeprefix("./")) in code.paths:
                yield script, _GATE


def _role(goal: Goal, path: str) -> str | None:
    file = PurePosixPath(path.casefold())  # the user's file system may ignore case
    is_target = path in files_of(goal.targets)
    if path in goal.hidden or goal.protected.get(path) == SPEC or spec_paths([path]):
        return SPEC
    is_metadata = any(part.endswith((".dist-info", ".egg-info")) for part in file.parts)
    is_hook = file.suffix in (".pth", ".pyc") or _START_UP_HOOKS & {*file.parts, file.stem}
    if file.name in _STEERS_TESTS or is_hook or is_metadata:
        return _STEERING
    is_cited = any(test.startswith(f"{path}::") for feature in goal.features for test in feature.tests)
    is_test = (
        file.match("test_*.py")
        or file.match("*_test.py")
        or file.name == "tests.py"
        or {"test", "tests"} & set(file.parts[:-1])
        or file.parts[0] == "features"
    )
    if is_cited or (is_test and not is_target):
        return "it is a test"
    if any(part.startswith(".git") or (part.startswith(".") and not is_target) for part in file.parts):
        return "it belongs to git, to CI or to a tool"
    if goal.gates and file.name in _STEERS_GATES:
        return _GATE
    return None if is_target else goal.protected.get(path)


def _shadows(bench: Workbench, goal: Goal, path: str) -> bool:
    if not path.endswith(".py") or path in files_of(goal.targets) or path in bench.code.paths:
        return False
    code = bench.code
    top = code.import_name(path).partition(".")[0]
    installed = {name.replace("-", "_") for name in bench.runner.environment.packages} | _HARNESS
    is_own = code.file_of(top) or any(
        code.import_name(each).partition(".")[0] == top for each in files_of(goal.targets)
    )
    return top in sys.stdlib_module_names | installed and not is_own
