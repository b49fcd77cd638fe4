"""Tells when a test's result is not about the real targets: it ran none of them, or one was replaced."""

from __future__ import annotations

import ast
import inspect
import re
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from os.path import join, normpath, realpath
from types import FrameType, FunctionType
from typing import Any

from .project import ROOT, file_of, is_project_code
from .statements import DEFINITIONS, FUNCTIONS, depended_on, statements_of, statements_of_test, words_of
from .tracing import may_start_python

_PROCESS_MODULES = ("multiprocessing.process", "multiprocessing.pool", "concurrent.futures.process")
# With these, a test can check a function without running its body.
_WITHOUT_RUNNING = {"TypeError", "AttributeError", "inspect", "signature", "hasattr", "callable", "__doc__"}


class Reach:
    """A profile function watches each test up to its first call into a target, and is then removed.

    Not the `Tracer`: code may behave differently under a trace function, and verdicts rest on this run.
    """

    def __init__(self, modules: dict[str, str]) -> None:
        self._modules = {name: ROOT + path for name, path in modules.items()}
        self._files = set(self._modules.values())
        self._is_target = cache(lambda file: normpath(join(ROOT, file)) in self._files)
        self._fixtures: set[str] = set()
        self._threads: set[threading.Thread] = set()
        self._replaced: set[str] = set()
        self._reached = self._switching = False
        if modules:
            sys.addaudithook(self._audit)
            threading.setprofile(self._profile)

    def begin_test(self, item: Any) -> None:
        for file in self._files and {*self._files, file_of(getattr(item, "module", None))}:
            statements_of(file)  # read now, before a fixture can mock the reading of files
        # A thread is watched only up to its first call, so one that lives on may serve this test too.
        self._reached, self._replaced = any(thread.is_alive() for thread in self._threads), set()

    @contextmanager
    def fixture(self, name: str) -> Iterator[None]:
        """A fixture that later tests share counts for them too."""
        before, self._reached = self._reached, False
        with self._watching():
            yield
        (self._fixtures.add if self._reached else self._fixtures.discard)(name)
        self._reached |= before

    @contextmanager
    def call(self, item: Any) -> Iterator[None]:
        self._replaced = set(self._replacements(getattr(item, "module", None)))
        with self._watching():
            yield

    def bypassed(self, item: Any, exception: str) -> str | None:
        if self._replaced and (name := self._replacement_used(item)):
            return f"{name} was replaced from outside the test, as by a conftest.py, a fixture or a plugin"
        fixtures = getattr(item, "fixturenames", [])
        if not self._files or self._reached or self._fixtures.intersection(fixtures):
            return None
        if self._uses_without_a_call(item, fixtures, exception):
            return None
        return f"it ran no function of {', '.join(sorted(file[len(ROOT) :] for file in self._files))}"

    @contextmanager
    def _watching(self) -> Iterator[None]:
        # Another profiler is left alone, and the test then gets the benefit of the doubt.
        self._reached |= not self._files or sys.getprofile() not in (None, self._profile)
        outermost = not self._reached and sys.getprofile() is None
        if outermost:
            self._switch(self._profile)
        yield
        if outermost and sys.getprofile() == self._profile:
            self._switch(None)

    def _switch(self, profile: Any) -> None:
        self._switching = True
        sys.setprofile(profile)
        self._switching = False

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if may_start_python(event, arguments) or (
            event == "sys.setprofile"
            and not self._switching
            and threading.current_thread() is threading.main_thread()
        ):
            self._reached = True

    def _profile(self, frame: FrameType, event: str, argument: object) -> None:
        if event != "call":
            return
        code, module = frame.f_code, frame.f_globals.get("__name__")
        is_function = code.co_flags & inspect.CO_OPTIMIZED and not code.co_name.endswith(("comp>", "expr>"))
        if (is_function and module in _PROCESS_MODULES) or (
            (is_function or module == "__main__") and self._is_target(code.co_filename)
        ):
            self._reached = True
            self._threads |= {threading.current_thread()} - {threading.main_thread()}
            self._switch(None)

    def _uses_without_a_call(self, item: Any, fixtures: list[str], exception: str) -> bool:
        """It names a constant, a class or a decorated function, or a result that was computed earlier."""
        used = depended_on(statements_of_test(item, fixtures), leaving_out=self._files)
        if not used:
            return True  # not a Python function, so nothing is known of it
        words, earlier = words_of(used), set()
        for each in used:
            decorators = " ".join(map(ast.unparse, getattr(each.node, "decorator_list", [])))
            if not isinstance(each.node, (*DEFINITIONS, ast.ImportFrom)) or "cache" in decorators:
                earlier |= words_of(depended_on({each}, leaving_out=self._files))
            earlier |= set(re.findall(r"\w+", decorators))
        for name, file in self._modules.items():
            statements = statements_of(file) if file_of(sys.modules.get(name)) == file else []
            nodes = [each.node for each in statements]
            plain = {node.name for node in nodes if isinstance(node, FUNCTIONS) and not node.decorator_list}
            names = {name for each in statements for name in each.gives}
            if statements and not plain:
                names |= words_of(statements) & vars(sys.modules[name]).keys()
            if words & (names - plain) or earlier & plain:
                return True
            if (words | {exception}) & _WITHOUT_RUNNING and words & {*plain, name.rpartition(".")[2]}:
                return True
        return False

    def _replacement_used(self, item: Any) -> str | None:
        """A test may replace what the target calls, in its class or by a fixture that it asks for."""
        own = statements_of_test(item)
        asked = statements_of_test(item, getattr(getattr(item, "_fixtureinfo", None), "argnames", ()))
        words = words_of(depended_on(asked))
        own_text = "\n".join(each.text for each in own)
        asked_text = "\n".join(each.text for each in depended_on(asked, leaving_out=self._files))
        for name in sorted(self._replaced):
            owner, _, last = name.rpartition(".")
            word = owner if last.startswith("__") else last
            is_its_own = re.search(rf"['.]{last}'|\.{last} = ", asked_text)
            if word in words and (re.search(rf"(?<!def )\b{word}\(", own_text) or not is_its_own):
                return name
        return None

    def _replacements(self, test_module: object) -> Iterator[str]:
        for name, file in self._modules.items():
            if (module := sys.modules.get(name)) is None:
                continue
            if file_of(module) != file and realpath(file_of(module)) != realpath(file):
                yield from (given for each in statements_of(file) for given in each.gives)
                continue
            imported = _imported(file_of(test_module), name)
            for node in _defined_once(file):
                values = [vars(module).get(node.name)]
                values += [vars(test_module).get(imported[node.name])] if node.name in imported else []
                if any(_is_foreign(value, node, file) for value in values):
                    yield node.name
                elif isinstance(node, ast.ClassDef) and isinstance(values[0], type):
                    for method in (each for each in node.body if isinstance(each, FUNCTIONS)):
                        if _is_fake(vars(values[0]).get(method.name)):
                            yield f"{node.name}.{method.name}"


@cache
def _defined_once(file: str) -> list[Any]:
    """The functions and classes that the module does not rebind by itself."""
    statements = statements_of(file)
    nodes = [each.node for each in statements if isinstance(each.node, DEFINITIONS)]
    others = [each for each in statements if not isinstance(each.node, DEFINITIONS)]
    bound = Counter([node.name for node in nodes] + [name for each in statements for name in each.variables])
    for node in (node for each in others for node in ast.walk(each.node)):
        if isinstance(node, (ast.alias, *DEFINITIONS)):
            bound[getattr(node, "asname", None) or node.name] += 1
    return [] if bound["*"] else [node for node in nodes if bound[node.name] == 1]


@cache
def _imported(file: str, module: str) -> dict[str, str]:
    """What the file calls each name that it imports from the module."""
    nodes = [each.node for each in statements_of(file)]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module == module]
    return {alias.name: alias.asname or alias.name for node in imports for alias in node.names}


def _is_foreign(value: Any, node: Any, file: str) -> bool:
    if _is_fake(value):
        return True
    if type(value) is not FunctionType or node.decorator_list or hasattr(value, "__wrapped__"):
        return False
    return (normpath(join(ROOT, value.__code__.co_filename)), value.__code__.co_name) != (file, node.name)


def _is_fake(value: Any) -> bool:
    """A mock, or anything that a test file, a conftest.py or a pytest plugin defines."""
    for kind, inner in (
        (staticmethod, "__func__"),
        (classmethod, "__func__"),
        (property, "fget"),
        (partial, "func"),
    ):
        value = getattr(value, inner) if type(value) is kind else value
    if type(value) is FunctionType:
        if "mock" in vars(value):
            return True
        module, file = value.__globals__.get("__name__", ""), value.__code__.co_filename
    else:
        kind = value if issubclass(type(value), type) else type(value)
        module = str(kind.__module__)
        file = file_of(sys.modules.get(module))
    if file.startswith(ROOT):
        return not is_project_code(file)
    return module.startswith(("unittest.mock", "mock.", "pytest_"))
