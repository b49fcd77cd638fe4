"""Watches the calls that a test makes into the project: the input and result as they really were."""

from __future__ import annotations

import dis
import gc
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from types import CodeType, FrameType, FunctionType
from typing import Any

from .describe import describe, describe_argument
from .exchanges import READERS, Exchange, exchange_of, output_text
from .project import is_project_code

CALLS_KEPT = 8
DATA_KEPT = 8
ALIKE_SHOWN = 3  # of a longer run of exchanges that differ only in their values
_INCIDENTAL = {"__repr__", "__eq__", "__ne__", "__hash__"}  # called by the assertion, not as its input
_READ_FUNCTIONS = {function for _, function in READERS}


class Call:
    def __init__(self, frame: FrameType, exchange: Exchange | None) -> None:
        self.frame_id = id(frame)
        self.code = frame.f_code
        self.exchange = exchange
        self.text = exchange.text if exchange else _call_text(frame)
        self.result = ""
        self.times = 1
        self.left_out = 0
        """How many like it came just before it, and are not shown."""
        self.printed_before = _printed()

    @property
    def is_data(self) -> bool:
        return bool(self.exchange and self.exchange.is_data)

    @property
    def kind(self) -> object:
        """With the status of an HTTP response or a command."""
        return (self.exchange.kind, re.findall(r"\d+", self.result)[:1]) if self.exchange else self

    @property
    def counted(self) -> str:
        earlier = f"({self.left_out} more like these)\n" * bool(self.left_out)
        return earlier + (f"{self.times} times: " if self.times > 1 else "") + self.text


class CallWatcher:
    """A trace function. Only outermost calls are kept, and repeats are counted."""

    def __init__(self, test_name: str) -> None:
        self.test_name = test_name
        self.is_setting_up = False
        """In a fixture only requests, commands and stored data are noted."""
        self._of_fixtures: list[Call] = []
        self._calls: list[Call] = []
        self._current: Call | None = None
        self._raised: BaseException | None = None

    @property
    def calls(self) -> list[Call]:
        """The first of the data, and the last of the other calls."""
        _shorten(self._of_fixtures)
        _shorten(self._calls)
        calls = [*self._of_fixtures, *self._calls]
        data, others = [each for each in calls if each.is_data], [each for each in calls if not each.is_data]
        kept = [*data[:DATA_KEPT], *others[-CALLS_KEPT:]]
        return [each for each in calls if each in kept]

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if self._current is not None:
            return None
        if code.co_name == self.test_name and not code.co_flags & inspect.CO_COROUTINE:
            self._calls.clear()  # Hypothesis runs the test many times; the last is the one that it reports
        if code.co_name.startswith("<") or not code.co_flags & inspect.CO_OPTIMIZED:
            return None
        is_own = (
            code.co_name not in _INCIDENTAL and is_project_code(code.co_filename) and not self.is_setting_up
        )
        if not is_own and code.co_name not in _READ_FUNCTIONS:
            return None
        calls = self._of_fixtures if self.is_setting_up else self._calls
        suspends = code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
        # A frame that is done leaves its id to the next.
        is_resumed = suspends and not _is_starting(frame)
        resumed = (
            call for call in calls[::-1] if is_resumed and call.frame_id == id(frame) and call.code is code
        )
        self._current = next(resumed, None)
        if self._current is None:
            exchange = (
                None
                if is_own
                else exchange_of(frame.f_globals.get("__name__", ""), code.co_name, frame.f_locals)
            )
            if not is_own and not exchange:
                return None
            _shorten(calls)
            self._current = Call(frame, exchange)
            calls.append(self._current)
        self._raised = None
        frame.f_trace_lines = False
        return self._inside

    def _inside(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception":
            self._raised = argument[1]
        elif event == "return" and (call := self._current) is not None:
            if self._raised is not None and not _is_returning(frame):
                call.result = f"raises {describe(self._raised)}"
            elif call.exchange:
                with suppress(Exception):  # a coroutine that only pauses
                    call.result = call.exchange.result(argument)
            else:
                call.result = describe(argument)
            new = (now[len(before) :] for before, now in zip(call.printed_before, _printed()))
            if not call.exchange and (printed := "".join(new)):
                call.result += output_text("", printed).removeprefix("exit ")
            self._current = None
        return self._inside


def _shorten(calls: list[Call]) -> None:
    """Counts the last call with those before it that it repeats or is like, and forgets the oldest."""
    if len(calls) < 2:
        return
    *earlier, last = calls[-ALIKE_SHOWN - 1 :]
    if (last.text, last.result) == (earlier[-1].text, earlier[-1].result):
        last.times, last.left_out = last.times + earlier[-1].times, earlier[-1].left_out
        del calls[-2]
    elif len(earlier) == ALIKE_SHOWN and all(each.kind == last.kind for each in earlier):
        last.left_out = earlier[-1].left_out + earlier[-1].times
        del calls[-2]
    del calls[DATA_KEPT : -4 * CALLS_KEPT]


def _printed() -> list[str]:
    """So far, where the test captures it."""
    with suppress(Exception):
        return [each.getvalue() if hasattr(each, "getvalue") else "" for each in (sys.stdout, sys.stderr)]  # pyright: ignore
    return []


@contextmanager
def watching(test: object, watcher: CallWatcher) -> Iterator[None]:
    """Of a property, only the body is traced: Hypothesis's own work would take several times as long."""
    handle: Any = getattr(test, "hypothesis", None)
    body = getattr(handle, "inner_test", None)
    if body is None or inspect.iscoroutinefunction(body):
        sys.settrace(watcher)
        yield
        sys.settrace(None)
        return

    @wraps(body)
    def traced(*args: object, **kwargs: object) -> object:
        sys.settrace(watcher)
        try:
            return body(*args, **kwargs)
        finally:
            sys.settrace(None)

    handle.inner_test = traced
    yield
    handle.inner_test = body


def _is_starting(frame: FrameType) -> bool:
    """From Python 3.11 a frame starts at a RESUME whose two low bits are 0, and before that at -1."""
    at, code = frame.f_lasti, frame.f_code.co_code
    return at < 0 or (dis.opname[code[at]] == "RESUME" and not code[at + 1] & 3)


def _is_returning(frame: FrameType) -> bool:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(("RETURN", "YIELD", "RESUME"))


def _call_text(frame: FrameType) -> str:
    names, spread, keywords, values = inspect.getargvalues(frame)
    name = frame.f_code.co_name
    if names[:1] in (["self"], ["cls"]):
        owner = values.get(names.pop(0))
        owner_name = (owner if isinstance(owner, type) else type(owner)).__name__
        name = owner_name if name == "__init__" else f"{owner_name}.{name}"
    defaults = _defaults(frame.f_code)
    # A default value is the code's own business, and not part of the input.
    given = [each for each in names if each in values and values[each] is not defaults.get(each, _defaults)]
    parts = [f"{each}={describe_argument(values[each])}" for each in given]
    parts += [describe_argument(each) for each in values.get(spread or "", ())]
    parts += [f"{key}={describe_argument(each)}" for key, each in values.get(keywords or "", {}).items()]
    return f"{name}({', '.join(parts)})"


@cache
def _defaults(code: CodeType) -> dict[str, object]:
    for function in gc.get_referrers(code):
        if type(function) is FunctionType:
            positional = reversed(code.co_varnames[: code.co_argcount])
            return dict(
                zip(positional, reversed(function.__defaults__ or ())), **(function.__kwdefaults__ or {})
            )
    return {}
