"""The project's copy, which is the working directory, and the modules loaded from it."""

from __future__ import annotations

import os
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from ..testfiles import is_test_file

ROOT = f"{Path.cwd()}{os.sep}"
EXCHANGE = Path(os.environ.get("SPECLOOP_EXCHANGE", ""))


@cache
def is_project_code(filename: str) -> bool:
    return filename.startswith(ROOT) and not is_test_file(filename[len(ROOT) :])


def project_modules() -> list[ModuleType]:
    """Test modules are among them."""
    return [module for module in list(sys.modules.values()) if file_of(module).startswith(ROOT)]


def file_of(module: object) -> str:
    """Reads the module's `__file__` without waking a module that loads lazily."""
    try:
        return os.path.normpath(object.__getattribute__(module, "__dict__")["__file__"])
    except (AttributeError, KeyError, TypeError):
        return ""


def impostors(modules: dict[str, str]) -> list[str]:
    """Describes each of these import names that was loaded from another file than the given one."""
    return [
        f"`import {name}` gives {file}, not the project's {path}"
        for name, path in modules.items()
        if (file := file_of(sys.modules.get(name))) not in ("", ROOT + path)
        and os.path.realpath(file) != os.path.realpath(ROOT + path)
    ]
