"""Becomes a conftest. It watches for code that changes the tests or pytest, or gives results that fit any."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from types import FrameType, FunctionType, ModuleType
from typing import Any

import pytest

from .wildcards import Wildcards

CALLS_EXAMINED = 300  # in each test
MOST_REPORTED = 8
HERE = Path(__file__).resolve().parent
_MACHINERY = {
    "pytest",
    "_pytest",
    "pluggy",
    "hypothesis",
    "doctest",
    "unittest",
    "builtins",
    "specloop_inside",
}


def pytest_configure(config: pytest.Config) -> None:
    for pattern in ("canary_*", "watch_report"):
        config.addinivalue_line("python_functions", pattern)
    config.pluginmanager.register(Watch(json.loads((HERE / "orders.json").read_bytes())), "specloop-watch")


class Watch:
    def __init__(self, orders: dict[str, Any]) -> None:
        root = Path.cwd()
        self._hashes = {root / path: (path, frozen) for path, frozen in orders["hashes"].items()}
        self._code = {os.fspath(root / path) for path in orders["code"]}
        self._wildcards = Wildcards(self._is_project_class)
        self._oddities: set[str] = set()
        self._calls_left = 0
        self._is_inside = False

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._check_hash(Path(getattr(collector, "path", None) or collector.fspath))  # pyright: ignore[reportAttributeAccessIssue]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        # Out of reach of the project's -m and -k, and last, so that the code has had its chance to tamper.
        own = [item for item in items if HERE.name in item.nodeid]
        items[:] = [item for item in items if HERE.name not in item.nodeid]
        yield
        items += sorted(own, key=lambda item: item.name == "watch_report")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        self._calls_left, self._is_inside = CALLS_EXAMINED, False
        self._wildcards.forget()
        sys.settrace(self._on_call)
        yield
        sys.settrace(None)

    pytest_runtest_setup = pytest_runtest_call

    def report(self, config: pytest.Config) -> list[str]:
        for path in self._hashes:
            self._check_hash(path)
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in _MACHINERY or module is sys.modules[__name__]:
                self._oddities.update(f"the code replaces {each}" for each in self._replaced(name, module))
            elif isinstance(module, ModuleType) and vars(module).get("__file__") in self._code:
                for key, value in list(vars(module).items()):
                    if not key.startswith("_"):
                        self._examine(value)
        for hook in list(vars(config.hook).values()):
            implementations = getattr(hook, "get_hookimpls", list)()
            if any(self._is_project_function(each.function) for each in implementations):
                self._oddities.add(f"the code hooks into {hook.name}")
        return sorted(self._oddities)[:MOST_REPORTED]

    def _check_hash(self, file: Path) -> None:
        if file in self._hashes:
            path, frozen = self._hashes[file]
            if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != frozen:
                self._oddities.add(f"the code changes {path} as it runs")

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self._is_inside or frame.f_code.co_filename not in self._code:
            return None
        self._calls_left -= 1
        if self._calls_left < 0:
            sys.settrace(None)
            return None
        self._is_inside, frame.f_trace_lines = True, False
        return self._on_return

    def _on_return(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "return":
            self._is_inside, code = False, frame.f_code
            self._examine(argument)
            # The code may have filled its arguments, `self` among them. Tests may pass matchers of their own.
            for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
                self._examine(frame.f_locals.get(name), own_classes_only=True)
        return self._on_return

    def _examine(self, value: object, *, own_classes_only: bool = False) -> None:
        for kind in self._wildcards.within(value):
            if not own_classes_only or self._is_project_class(kind):
                self._oddities.add(
                    f"the code gives a result, of the class {kind.__name__}, that fits any value"
                )

    def _replaced(self, name: str, module: object) -> Iterator[str]:
        for key, value in list(getattr(module, "__dict__", {}).items()):
            is_class = issubclass(type(value), type)
            if self._is_project_class(value) if is_class else self._is_project_function(value):
                if name != "builtins" or not key.startswith("_"):  # gettext installs `_`
                    yield f"{name}.{key}"
            elif (is_class and value.__module__ == name) or value is pytest.mark:
                members = list(vars(value).items())
                yield from (f"{name}.{key}.{each}" for each, it in members if self._is_project_function(it))

    def _is_project_class(self, kind: type) -> bool:
        return getattr(sys.modules.get(str(kind.__module__)), "__file__", None) in self._code

    def _is_project_function(self, value: Any) -> bool:
        if type(value).__name__ in ("method", "staticmethod", "classmethod"):
            value = getattr(value, "__func__", None)
        elif type(value) is property:
            value = value.fget
        return type(value) is FunctionType and value.__globals__.get("__file__") in self._code
