"""Whether a change to some files can bear on a requirement. In doubt, it can."""

import ast
import doctest
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from ...base.errors import InputError
from .codebase import Codebase, parse

_PROSE = (".md", ".rst")
_KNOWN_LIBRARIES = sys.stdlib_module_names | {"pytest", "hypothesis"}
# With one of these, code can run a file that no import statement names.
_RUNS_CODE = {
    *("importlib", "pkgutil", "runpy", "subprocess", "multiprocessing", "pickle", "doctest", "pydoc"),
    *("__import__", "exec", "eval", "system", "popen", "create_subprocess_exec", "create_subprocess_shell"),
    *("pytest_plugins", "importorskip", "patch", "setattr", "dictConfig", "fileConfig"),
}
_READS_FILES = {"open", "read_text", "read_bytes", "glob", "rglob", "exists", "is_file", "listdir", "walk"}


def is_affected(
    code: Codebase,
    files: Iterable[str],
    tests: Iterable[str],
    examples: Iterable[str],
    changed: Collection[str],
) -> bool:
    try:
        lines = [each.source for text in examples for each in doctest.DocTestParser().get_examples(text)]
        sources = [*tests, *lines]
        modules = {f"<{number}>": parse(source) for number, source in enumerate(sources)}
        waiting = set(files) | ({"conftest.py", "tests/conftest.py", "tests/spec/conftest.py"} & code.paths)
        waiting.update(*(_imported(code, *each) for each in modules.items()))
        while waiting := waiting - modules.keys():
            path = waiting.pop()
            if path in changed:
                return True
            modules[path] = code.module(path) if path in code.paths else ast.Module([], [])
            waiting |= _imported(code, path, modules[path])
    except (SyntaxError, ValueError, InputError):
        return bool(changed)
    names = {name for module in modules.values() for name in _names(module)}
    libraries = {
        name.partition(".")[0]
        for path, module in modules.items()
        for name in code.imported_modules(path, module)
        if not code.file_of(name) and not code.file_of(name.rpartition(".")[0])
    }
    runs_anything = bool(names & _RUNS_CODE or libraries - _KNOWN_LIBRARIES)
    reads_anything = runs_anything or bool(names & _READS_FILES)
    # Settings, data and removed modules may bear on anything.
    return any(
        reads_anything if path.endswith(_PROSE) or (path.endswith(".py") and path in code.paths) else True
        for path in changed
    )


def _imported(code: Codebase, path: str, module: ast.Module) -> set[str]:
    """The project's files that importing this one runs, or that pytest loads with it."""
    files = {code.file_of(name) for name in code.imported_modules(path, module)}
    beside = {
        (folder / name).as_posix()
        for folder in PurePosixPath(path).parents
        for name in ("__init__.py", "conftest.py")
    }
    return {file for file in files | beside if file in code.paths}


def _names(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.Name(name) | ast.Attribute(_, name) | ast.alias(name) | ast.ImportFrom(str(name)):
                yield from name.split(".")
