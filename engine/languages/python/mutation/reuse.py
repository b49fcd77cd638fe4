"""Decides whether a mutant's stored result still holds after the project was edited.

A test that kills a mutant when run alone depends on the code that it ran on that mutant, on all that runs at
import, and on the project's other files. Any other result depends on the whole suite, since one test can pass
state to the next.
"""

import ast
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ....base.records import digest
from ....core.mutation import Mutant, Result, Stored
from ..codebase import Codebase, Function, line_span
from ..inside.tracing import ESCAPED, OPENED, Step
from ..install.project.testing import python_files
from ..testfiles import is_test_module
from .survey import Survey

_PROSE = re.compile(r"(?:(?:docs?|specs)/.*|[^/]*)\.(?:md|rst)")
# Calls, decorators and bases in a test module that leave other modules as they were.
_HARMLESS = re.compile(
    r"(pytest|unittest|mock|patch|hypothesis|given|example|st|strategies|range|list|dict|set|tuple|float"
    r"|object|property|staticmethod|classmethod|TestCase)\b"
)
_COLLECTION = "<collection>"


class Dependencies:
    """A part is a file's bytes (`path`), a function (`path::name`), or the rest of a module (`path::`)."""

    def __init__(self, code: Codebase, survey: Survey) -> None:
        self._tests = {test.id: (test.lines_run, test.inherits) for test in survey.tests}
        self._functions: dict[str, list[tuple[slice, str]]] = defaultdict(list)
        self._parts = {
            path: digest((code.folder / path).read_bytes(), os.access(code.folder / path, os.X_OK))
            for path in code.paths
        }
        self._all_bytes = all_bytes = digest(self._parts)
        modules = dict(code.readable(sorted(path for path in code.paths if path.endswith(".py"))))
        self._syntax = {path: digest(ast.dump(module)) for path, module in modules.items()}
        others = {
            path: "" if _PROSE.fullmatch(path) else self._parts[path] for path in code.paths - set(modules)
        }
        private = _unimported_test_modules(code, list(modules))
        effects = [each for path in modules for each in self._split(path, modules[path], path in private)]
        ran = self._parts_at([*survey.import_steps, *survey.test_steps])
        # A compiler such as Numba's runs the body of a decorated function without entering it.
        compiled = [
            name
            for path in modules.keys() - private
            for name, node in _members(modules[path].body, f"{path}::")
            if isinstance(node, Function) and node.decorator_list and name not in ran
        ]
        at_import = self._parts_at(survey.import_steps) - {f"{path}::" for path in private}
        outlines = [f"{path}::" for path in modules.keys() - private]
        imported = {name for path in private for name in _imported(modules[path])}
        self._parts[_COLLECTION] = digest(
            list(self._tests), self._of(f"{path}::{_COLLECTION}" for path in private)
        )
        self._shared = digest(others, effects, sorted(imported), self._of([*outlines, *at_import, *compiled]))
        self.everything = digest(self._shared, self._syntax, self._of(ran), list(self._tests))
        if survey.method != "fork" or survey.unseen_at_import:
            self._shared = self.everything = all_bytes
        elif any(test.unseen for test in survey.tests):
            self.everything = all_bytes

    def store(self, mutant: Mutant, at_import: bool, result: Result, steps: list[Step]) -> Stored:
        if not result.test or not steps:
            return Stored(result=result, everything=self.everything)
        if any(line == ESCAPED for _, line in steps):
            return Stored(result=result, everything=self._all_bytes)
        file, _, name = result.test.partition("[")[0].partition("::")
        parts = self._parts_at([*steps, (mutant.path, mutant.line), (file, 0)])
        parts.add(f"{file}::{name.replace('::', '.')}")  # absent while the test is inherited
        parts |= {_COLLECTION} if at_import else set()
        return Stored(
            result=result,
            everything=self._all_bytes,
            parts=sorted(parts),
            parts_digest=self._for_test(result.test, parts),
        )

    def still_holds(self, stored: Stored) -> bool:
        if stored.everything in (self._all_bytes, self.everything):
            return True
        return stored.parts_digest == self._for_test(stored.result.test or "", stored.parts)

    def of_test_file(self, test: str) -> str:
        return self._syntax.get(test.partition("::")[0], "")

    def _for_test(self, test: str, parts: Iterable[str]) -> str:
        """What the test did in today's suite counts too, since an earlier test may now change its path."""
        return digest(self._shared, self._tests.get(test), self._of(parts))

    def _of(self, parts: Iterable[str]) -> dict[str, str | None]:
        return {name: self._parts.get(name) for name in parts}

    def _parts_at(self, steps: Iterable[Step]) -> set[str]:
        found = set()
        for path, line in steps:
            if line == OPENED:
                found |= {path} if path in self._parts or _PROSE.fullmatch(path) else set()
            elif path in self._parts:
                found.add(f"{path}::")
                found |= {name for span, name in self._functions[path] if span.start < line <= span.stop}
        return found

    def _split(self, path: str, module: ast.Module, is_private: bool) -> list[str]:
        """Records the module's parts. Returns what importing a private module may do to other modules."""
        texts: dict[str, list[object]] = {f"{path}::": []}
        collected, effects = [], []
        for name, node in _members(module.body, f"{path}::"):
            outline = [name, *(ast.dump(each) for each in _run_at_import(node)), type(node).__name__]
            if isinstance(node, Function):
                self._functions[path].append((line_span(node), name))
                texts.setdefault(name, []).append(ast.dump(node))
                yields = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(node))
                outline += [ast.get_docstring(node), yields]
            collected.append(outline)
            if not (is_private and _is_test(node)):
                texts[f"{path}::"].append(outline)
            if is_private and not _is_harmless(node):
                effects.append(digest(outline))
        self._parts |= {name: digest(text) for name, text in texts.items()}
        self._parts[f"{path}::{_COLLECTION}"] = digest(collected)
        return effects


def _members(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, ast.stmt]]:
    """The statements of a module and of its classes."""
    for node in body:
        yield prefix + getattr(node, "name", ""), node
        if isinstance(node, ast.ClassDef):
            yield from _members(node.body, f"{prefix}{node.name}.")


def _run_at_import(node: ast.stmt) -> list[ast.AST]:
    if isinstance(node, Function | ast.ClassDef):
        return [each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.stmt)]
    return [node]


def _is_test(node: ast.stmt) -> bool:
    return (
        isinstance(node, Function)
        and node.name.startswith("test")
        and not any("fixture" in ast.unparse(each) for each in node.decorator_list)
    )


def _is_harmless(node: ast.stmt) -> bool:
    """Whether the statement only binds names in its own module."""
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            if name == "pytest_plugins":
                return False
        case ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()) | ast.Pass():
            pass
        case _ if not isinstance(node, Function | ast.ClassDef):
            return False
    called = [
        each.func for part in _run_at_import(node) for each in ast.walk(part) if isinstance(each, ast.Call)
    ]
    called += [*getattr(node, "decorator_list", []), *getattr(node, "bases", [])]
    return all(_HARMLESS.match(ast.unparse(each)) for each in called)


def _imported(module: ast.Module) -> set[str]:
    """The packages that it imports, since an import may change how other code runs."""
    names = {each.module or "" for each in module.body if isinstance(each, ast.ImportFrom)}
    names |= {alias.name for each in module.body if isinstance(each, ast.Import) for alias in each.names}
    return {name.partition(".")[0] for name in names} - {"pytest", *sys.stdlib_module_names}


def _unimported_test_modules(code: Codebase, paths: list[str]) -> set[str]:
    """The private modules: test modules whose name no other module mentions."""
    patterns = python_files(code.folder)
    words = {path: set(re.findall(r"\w+", code.source(path))) for path in paths}
    mentions = Counter(word for each in words.values() for word in each)
    stems = {
        path: path.rpartition("/")[2].removesuffix(".py") for path in paths if is_test_module(path, patterns)
    }
    return {path for path, stem in stems.items() if mentions[stem] == (stem in words[path])}
