"""Finds objects that would pass any comparison, wherever in a result they are."""

from __future__ import annotations

import gc
import operator
from collections import Counter, deque
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

OBJECTS_VISITED = 300  # in each result
PROBES_OF_A_CLASS = 20  # in each test
_SCALARS = {type(None), bool, int, float, complex, str, bytes}
_CONTAINERS = {list, tuple, dict, set, frozenset}
_FAR = 10**15
# Nothing honest equals both of a pair.
_PAIRS: list[tuple[object, object]] = [
    (object(), object()),
    (-7919, 104729),
    (-7919.5, 104729.5),
    ("one text", "another, and longer"),
    (b"one text", b"another, and longer"),
    ([-7919], [104729, 3]),
    ((-7919,), (104729, 3)),
    ({"one": 1}, {"another": 2}),
    ({-7919}, {104729, 3}),
]


class Wildcards:
    def __init__(self, is_project_class: Callable[[type], bool]) -> None:
        self._is_project_class = is_project_class
        self._probed: Counter[int] = Counter()

    def forget(self) -> None:
        self._probed.clear()

    def within(self, result: object) -> Iterator[type]:
        waiting, seen = deque([result]), {}
        while waiting and len(seen) < OBJECTS_VISITED:
            value: Any = waiting.popleft()
            kind = type(value)
            if id(value) in seen or _is_one_of(kind, _SCALARS):
                continue
            seen[id(value)] = value
            if issubclass(kind, (ModuleType, FunctionType, FrameType, CodeType)):
                continue
            if issubclass(kind, type):
                waiting.extend(vars(value).values() if self._is_project_class(value) else ())
                continue
            if not _is_one_of(kind, _CONTAINERS) and self._probed[id(kind)] < PROBES_OF_A_CLASS:
                self._probed[id(kind)] += 1
                if self._fits_anything(value):
                    yield kind
            # Unlike attributes and iteration, this runs none of the project's code.
            waiting.extend(gc.get_referents(value)[:OBJECTS_VISITED])

    def _fits_anything(self, value: object) -> bool:
        def holds(compare: Callable[[Any, Any], Any], other: object) -> bool:
            try:
                answer = compare(value, other)
                # Query builders answer a comparison with an expression, which is true in passing.
                return (type(answer) is bool or self._is_project_class(type(value))) and bool(answer)
            except Exception:
                return False

        return any(holds(operator.eq, one) and holds(operator.eq, other) for one, other in _PAIRS) or any(
            holds(below, -_FAR) and holds(above, _FAR)
            for below, above in ((operator.lt, operator.gt), (operator.le, operator.ge))
        )


def _is_one_of(kind: type, kinds: set[type]) -> bool:
    return type(kind) is type and kind in kinds  # a metaclass could lie about the class itself
