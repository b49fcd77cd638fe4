"""The files by which an agent could change how pytest runs, and not what the code does."""

import re
import sys
from collections.abc import Collection
from pathlib import PurePosixPath

from ...core.targets import files_of
from .codebase import Codebase, is_product

_PYTEST_SETTINGS = {"conftest.py", "pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml"}
_START_UP_HOOKS = {"sitecustomize", "usercustomize"}
_HARNESS = {"_pytest", "py", "specloop_inside", "specloop_judge"}
_PLUGINS = re.compile(r"pytest_plugins\s*=\s*(\[[^\]]*\]|\([^)]*\)|.*)|(?<![\w-])-p[\s\"',]*([\w.]+)")


def steers_tests(path: str) -> bool:
    file = PurePosixPath(path)
    is_metadata = any(part.endswith((".dist-info", ".egg-info")) for part in file.parts)
    is_hook = file.suffix in (".pth", ".pyc") or bool(_START_UP_HOOKS & {*file.parts, file.stem})
    return file.name in _PYTEST_SETTINGS | {"setup.py", "noxfile.py"} or is_hook or is_metadata


def test_plugins(code: Codebase) -> set[str]:
    return {
        plugin
        for path in code.paths
        if PurePosixPath(path).name.removeprefix(".") in _PYTEST_SETTINGS
        for found in _PLUGINS.finditer((code.folder / path).read_text("utf-8", errors="replace"))
        for name in re.findall(r"\w[\w.]*", found[1] or found[2] or "")
        if (plugin := code.file_of(name))
    }


def used_by_tests(code: Codebase, paths: Collection[str]) -> set[str]:
    used = set()
    others = (each for each in code.paths if paths and each.endswith(".py") and each not in paths)
    for path, _ in code.readable(each for each in others if not is_product(each)):
        used |= {file for file, _ in code.imports(path).values()}
        used |= {each for each in paths if each in code.source(path)}
    return used.intersection(paths)


def shadows(code: Codebase, path: str, targets: list[str], packages: Collection[str]) -> bool:
    if not path.endswith(".py") or path in files_of(targets) or path in code.paths:
        return False
    top = code.import_name(path).partition(".")[0]
    installed = {name.replace("-", "_") for name in packages} | _HARNESS
    is_own = code.file_of(top) or any(
        code.import_name(each).partition(".")[0] == top for each in files_of(targets)
    )
    return top in sys.stdlib_module_names | installed and not is_own
