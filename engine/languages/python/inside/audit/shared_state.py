"""Notices which of the project's globals the tests have changed so far."""

from __future__ import annotations

import os
import random
from collections import deque
from types import MappingProxyType, ModuleType
from typing import Any

from ..project import project_modules

MAX_DEPTH = 4
MAX_CONTAINERS = 5000  # each is looked at before every test
_RANDOM_NAMES = {*random.__all__}


class SharedState:
    def __init__(self) -> None:
        modules = [module for module in project_modules() if isinstance(module, ModuleType)]
        self._own = {module.__name__ for module in modules}
        classes = {
            id(each): each for module in modules for each in vars(module).values() if self._is_own(each)
        }
        spaces = [*map(vars, modules), *map(vars, classes.values())]
        self._spaces = [(space, dict(space), _identities(space)) for space in spaces]
        self._containers: dict[int, tuple[Any, list[int], set[str]]] = {}
        for space in spaces:
            for name, value in list(space.items()):
                if not name.startswith("__") and name != "pytestmark":
                    self._watch(name, value, MAX_DEPTH)
        self._random = random.getstate()
        self._environment = dict(os.environ)
        self._changed: set[str] = set()

    def changed_names(self) -> set[str]:
        for space, before, identities in self._spaces:
            if _identities(space) != identities:
                self._changed |= {
                    name for name in {*space, *before} if space.get(name) is not before.get(name)
                }
        for container, identities, names in self._containers.values():
            if _identities(container) != identities:
                self._changed |= names
        if random.getstate() != self._random:
            self._changed |= _RANDOM_NAMES
        if dict(os.environ) != self._environment:
            self._changed |= {"environ", "getenv"}
        return self._changed

    def _is_own(self, value: Any) -> bool:
        return issubclass(type(value), type) and value.__module__ in self._own

    def _watch(self, name: str, value: Any, depth: int) -> None:
        if self._is_own(type(value)) and not issubclass(type(value), type):
            value = _attributes(value)
        if not depth or not issubclass(type(value), (dict, list, set, deque)):
            return
        if id(value) in self._containers:
            self._containers[id(value)][2].add(name)
        elif len(self._containers) < MAX_CONTAINERS:
            self._containers[id(value)] = (value, _identities(value), {name})
            for each in list(dict.values(value) if isinstance(value, dict) else value):
                self._watch(name, each, depth - 1)


def _attributes(instance: object) -> object:
    if issubclass(type(instance), (dict, list, set, deque)):
        return instance
    try:
        return object.__getattribute__(instance, "__dict__")
    except AttributeError:
        return None


def _identities(container: Any) -> list[int]:
    """Runs none of the project's code, should it override how a container is read."""
    if isinstance(container, MappingProxyType):
        return list(map(id, container.values()))
    if isinstance(container, dict):
        return [*map(id, dict.keys(container)), *map(id, dict.values(container))]
    kind: Any = list if isinstance(container, list) else set if isinstance(container, set) else deque
    return list(map(id, kind.__iter__(container)))
