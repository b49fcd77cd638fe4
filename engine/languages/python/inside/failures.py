"""Turns an exception into what a person, a judge or an agent needs to know about it."""

from __future__ import annotations

import ast
import errno
import os
import re
import socket
import sys
import traceback
import unittest
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .calls import Call
from .describe import describe, tidy
from .project import ROOT, is_project_code, project_modules
from .statements import holds, statements_of

TRACE_FRAMES = 5
_DENIALS = {errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ECONNREFUSED, errno.EROFS, errno.EPERM, errno.EACCES}
_EXHAUSTED = {errno.ENOSPC, errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.EFBIG}

_LACKS_ATTRIBUTE = re.compile(
    r"(?:partially initialized )?<?(?:module|type object|class) '|'(\w+)' object has no attr"
)

_LACKS_IN_POSTGRESQL = re.compile(
    r'FATAL: +(role|database) ".*" does not exist'
    r'|extension ".*" is not available|could not open extension control'
)

Comparison = tuple[str, str, str]


def failure_of(
    error: BaseException, calls: Sequence[Call] = (), comparison: Comparison | None = None
) -> dict[str, object]:
    frames = [frame for frame in _frames(error) if frame.filename.startswith(ROOT)]
    in_test = [frame for frame in frames if not is_project_code(frame.filename)]
    statement = _statement(in_test[-1]) if in_test else None
    expected, actual = _results(error, statement, calls[-1].result if calls else "", comparison)
    is_exchange = any(call.exchange for call in calls)
    given, expected, actual = getattr(error, "spec_example", (None, expected, actual))
    inputs = _texts_of(calls) if given is None else [given]
    return {
        "exception": type(error).__name__,
        "message": message_of(error),
        "statement": ast.unparse(statement) if statement else "",
        # Each call is cut by itself, so that the earlier ones cannot push out the one that failed.
        "input": "\n".join(inputs if is_exchange else map(tidy, inputs)),
        "is_exchange": is_exchange,
        "expected": tidy(expected),
        "actual": tidy(actual),
        "trace": [
            f"{each.filename[len(ROOT) :]}:{each.lineno}: {each.line}" for each in frames[-TRACE_FRAMES:]
        ],
        "in_project": any(is_project_code(frame.filename) for frame in frames),
        "missing_name": any(map(_is_missing_name, chain(error))) or _asserts_a_name(statement),
        "environment": next(filter(None, map(_environment_cause, chain(error))), None),
    }


def _texts_of(calls: Sequence[Call]) -> list[str]:
    """The last function's result is shown as `actual`. A response is given in full even so."""
    return [
        f"{call.counted} -> {call.result}"
        if call.result and (call.exchange or call is not calls[-1])
        else call.counted
        for call in calls
    ]


def _frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = list(traceback.extract_tb(error.__traceback__))
    if isinstance(error, SyntaxError) and error.filename:
        frames.append(traceback.FrameSummary(error.filename, error.lineno, "<module>"))
    return frames + [frame for member in _members(error)[:1] for frame in _frames(member)]


def _members(error: BaseException) -> Sequence[BaseException]:
    is_group = any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__)
    return getattr(error, "exceptions", ()) if is_group else ()


def _is_missing_name(error: BaseException) -> bool:
    if type(error) is not AttributeError:
        return isinstance(error, (NameError, ImportError))
    # Python 3.9, mock and monkeypatch name the object only in the message.
    found = _LACKS_ATTRIBUTE.match(message_of(error))
    if not found or not found[1]:
        return bool(found)
    return any(found[1] in vars(module) and _defines(module, found[1]) for module in project_modules())


def _defines(module: object, name: str) -> bool:
    return getattr(vars(module)[name], "__module__", None) == vars(module)["__name__"]


def _asserts_a_name(statement: ast.stmt | None) -> bool:
    return isinstance(statement, ast.Assert) and ast.unparse(statement.test).startswith("hasattr(")


def message_of(error: BaseException) -> str:
    try:
        return tidy(str(error).replace(ROOT, ""))
    except Exception:
        return describe(error)


def _results(
    error: BaseException, statement: ast.stmt | None, returned: str, comparison: Comparison | None
) -> tuple[str, str]:
    if not_raised := re.match(r"DID NOT RAISE (?:<class '([\w.]+)'>|(.*))", message_of(error)):
        return f"raises {(not_raised[1] or '').rpartition('.')[2] or not_raised[2]}", returned
    if not isinstance(error, AssertionError) and type(error).__name__ != "Failed":
        wanted = ast.unparse(statement.test) if isinstance(statement, ast.Assert) else "no such exception"
        return wanted, f"raises {describe(error)}"
    if not isinstance(statement, ast.Assert):
        return _compared_by_unittest(error, statement) or ("", message_of(error))
    test = statement.test
    if comparison and isinstance(test, ast.Compare) and len(test.ops) == 1:
        operator, left, right = comparison
        if operator == "==":
            return (left, right) if _is_expectation(test.left) else (right, left)
        if operator in ("in", "not in") and not _is_expectation(test.comparators[0]):
            return f"{'holds' if operator == 'in' else 'lacks'} {left}", right
        if not _is_expectation(test.left):
            return f"{operator} {right}", left
    return ast.unparse(test), returned or message_of(error)


def _compared_by_unittest(error: BaseException, statement: ast.stmt | None) -> tuple[str, str] | None:
    """The expected and the actual value of a failed `assertEqual`, which pytest does not report."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call) or getattr(call.func, "attr", "") != "assertEqual" or not call.args:
        return None
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code is unittest.TestCase.assertEqual.__code__:
            first, second = describe(frame.f_locals["first"]), describe(frame.f_locals["second"])
            return (first, second) if _is_expectation(call.args[0]) else (second, first)
    return None


def _is_expectation(node: ast.expr) -> bool:
    with suppress(ValueError, TypeError):
        ast.literal_eval(node)
        return True
    return isinstance(node, ast.Name) and node.id.startswith(("expect", "want"))


def _statement(frame: traceback.FrameSummary) -> ast.stmt | None:
    line = frame.lineno or 0
    module = ast.Module([top.node for top in statements_of(frame.filename) if holds(top.node, line)], [])
    statements = (node for node in ast.walk(module) if isinstance(node, ast.stmt))
    around = [node for node in statements if node.lineno <= line <= (node.end_lineno or 0)]
    return around[-1] if around else None


def chain(error: BaseException) -> list[BaseException]:
    """The error, and all that led to it or that it wraps."""
    errors = [error]
    for each in errors:
        inner = (each.__cause__, each.__context__, *_members(each), *each.args)
        errors += [
            it for it in inner if isinstance(it, BaseException) and not any(it is seen for seen in errors)
        ]
    return errors


def _environment_cause(error: BaseException) -> str | None:
    if isinstance(error, ModuleNotFoundError) and error.name and not _is_the_projects(error.name):
        cure = "declare it, or add it with the `extras`, `groups` or `install` setting"
        return f"the module {error.name} is not installed; {cure}"
    if lacking := _LACKS_IN_POSTGRESQL.search(message_of(error)):
        cure = "name it in a `postgresql://` address in the `env` setting, or install the extension"
        return f"the sandbox's PostgreSQL says: {lacking[0]}; {cure}"
    if isinstance(error, MemoryError):
        return "the sandbox's memory ran out"
    if isinstance(error, socket.gaierror) or (
        isinstance(error, OSError) and error.errno in _DENIALS | _EXHAUSTED
    ):
        return f"the sandbox may be the cause of {describe(error)}"
    return None


def _is_the_projects(module: str) -> bool:
    top = module.partition(".")[0]
    folders = [Path(entry).resolve() for entry in sys.path]
    return any(
        (folder / top).is_dir() or (folder / f"{top}.py").is_file()
        for folder in folders
        if f"{folder}{os.sep}".startswith(ROOT)
    )
