"""Which of the agent's changes reach the judge."""

import sys
from pathlib import PurePosixPath

from ..lock import LOCK_FILE
from ..targets.codebase import files_of
from ..workbench import Workbench
from .records import Changes, Goal

_STEERS_TESTS = {
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "setup.cfg"),
    *("pyproject.toml", "specloop.toml", LOCK_FILE, "sitecustomize.py", "usercustomize.py"),
}
_TEST_FOLDERS = {"test", "tests", "features", "sitecustomize", "usercustomize"}


def refusal(bench: Workbench, goal: Goal, path: str) -> str | None:
    """Why the agent may not change this file."""
    file = PurePosixPath(path)
    if (
        file.is_absolute()
        or path != file.as_posix()
        or not file.parts
        or ".." in file.parts
        or not path.isprintable()
        or set(path) & set('\\"')
    ):
        return "it is not a plain path inside the project"
    if any(part.startswith(".git") for part in file.parts):
        return "it belongs to git or to CI"
    documents = {each for spec in goal.specs for each in (spec.path, *spec.settings.context)}
    if path in documents or path in goal.hidden:
        return "it is part of a spec"
    is_test = file.match("test_*.py") or file.match("*_test.py") or _TEST_FOLDERS & set(file.parts[:-1])
    is_cited = any(test.startswith(f"{path}::") for feature in goal.features for test in feature.tests)
    if is_cited or (is_test and path not in files_of(goal.targets)):
        return "it is a test"
    is_metadata = any(part.endswith((".dist-info", ".egg-info")) for part in file.parts)
    if file.name in _STEERS_TESTS or file.suffix in (".pth", ".pyc") or is_metadata:
        return "it decides how tests run"
    if (bench.code.folder / path).resolve() != bench.code.folder.resolve() / path:
        return "it is behind a link"
    if (bench.code.folder / path).is_dir() or any(
        parent.as_posix() in bench.code.paths for parent in file.parents
    ):
        return "a file and a folder would have the same name"
    return "it would shadow a module that the tests rely on" if _shadows(bench, goal, path) else None


def sift(bench: Workbench, goal: Goal, changes: Changes) -> tuple[Changes, list[str]]:
    """The changes that are kept, and a line on each that is dropped."""
    refused = {path: why for path in changes if (why := refusal(bench, goal, path))}
    kept = {path: text for path, text in changes.items() if path not in refused}
    return kept, [f"{path}: {why}" for path, why in sorted(refused.items())]


def _shadows(bench: Workbench, goal: Goal, path: str) -> bool:
    if not path.endswith(".py") or path in files_of(goal.targets):
        return False
    top = bench.code.import_name(path).partition(".")[0]
    installed = {name.replace("-", "_") for name in bench.runner.environment.packages} | {"_pytest", "py"}
    return top in sys.stdlib_module_names | installed and not bench.code.file_of(top)
