"""Turns an exception into what a person, a judge or an agent needs to know about it."""

from __future__ import annotations

import ast
import errno
import linecache
import os
import re
import socket
import sys
import tempfile
import textwrap
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from .calls import ROOT, Call, is_project_code
from .describe import describe, tidy

TRACE_FRAMES = 5
_DENIALS = {errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ECONNREFUSED, errno.EROFS, errno.EPERM, errno.EACCES}
_EXHAUSTED = {errno.ENOSPC, errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.EFBIG}

Comparison = tuple[str, str, str]


def failure_of(
    error: BaseException, calls: Sequence[Call] = (), comparison: Comparison | None = None
) -> dict[str, object]:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(ROOT)]
    in_test = [frame for frame in frames if not is_project_code(frame.filename)]
    statement = _statement(in_test[-1]) if in_test else None
    expected, actual = _results(error, statement, calls[-1].result if calls else "", comparison)
    given = "\n".join(
        [f"{call.text} -> {call.result}" for call in calls[:-1]] + [call.text for call in calls[-1:]]
    )
    given, expected, actual = getattr(error, "spec_example", (given, expected, actual))
    return {
        "exception": type(error).__name__,
        "message": _message(error),
        "statement": ast.unparse(statement) if statement else "",
        "input": tidy(given),
        "expected": tidy(expected),
        "actual": tidy(actual),
        "trace": [
            f"{each.filename[len(ROOT) :]}:{each.lineno}: {each.line}" for each in frames[-TRACE_FRAMES:]
        ],
        "in_project": any(is_project_code(frame.filename) for frame in frames),
        "environment": next(filter(None, map(_environment_cause, _chain(error))), None),
    }


def _message(error: BaseException) -> str:
    try:
        return tidy(str(error).replace(ROOT, ""))
    except Exception:
        return describe(error)


def _results(
    error: BaseException, statement: ast.stmt | None, returned: str, comparison: Comparison | None
) -> tuple[str, str]:
    if not_raised := re.match(r"DID NOT RAISE (?:<class '([\w.]+)'>|(.*))", _message(error)):
        return f"raises {(not_raised[1] or '').rpartition('.')[2] or not_raised[2]}", returned
    if not isinstance(error, AssertionError) and type(error).__name__ != "Failed":
        wanted = ast.unparse(statement.test) if isinstance(statement, ast.Assert) else "no such exception"
        return wanted, f"raises {describe(error)}"
    if not isinstance(statement, ast.Assert):
        return "", _message(error)
    test = statement.test
    if comparison and isinstance(test, ast.Compare) and len(test.ops) == 1:
        operator, left, right = comparison
        if operator == "==":
            return (left, right) if _is_expectation(test.left) else (right, left)
        if operator in ("in", "not in") and not _is_expectation(test.comparators[0]):
            return f"{'holds' if operator == 'in' else 'lacks'} {left}", right
        if not _is_expectation(test.left):
            return f"{operator} {right}", left
    return ast.unparse(test), returned or _message(error)


def _is_expectation(node: ast.expr) -> bool:
    with suppress(ValueError, TypeError):
        ast.literal_eval(node)
        return True
    return isinstance(node, ast.Name) and node.id.startswith(("expect", "want"))


def _statement(frame: traceback.FrameSummary) -> ast.stmt | None:
    try:
        module = ast.parse(textwrap.dedent("".join(linecache.getlines(frame.filename))))
    except SyntaxError:
        return None
    line = frame.lineno or 0
    statements = (node for node in ast.walk(module) if isinstance(node, ast.stmt))
    around = [node for node in statements if node.lineno <= line <= (node.end_lineno or 0)]
    return around[-1] if around else None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _environment_cause(error: BaseException) -> str | None:
    if isinstance(error, ModuleNotFoundError) and error.name and not _is_the_projects(error.name):
        return f"the module {error.name} is not installed"
    if isinstance(error, MemoryError):
        return "the sandbox's memory ran out"
    if isinstance(error, socket.gaierror) or (
        isinstance(error, OSError) and error.errno in _DENIALS | _EXHAUSTED
    ):
        return f"the sandbox may be the cause of {describe(error)}"
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, str):
        is_program = any(
            frame.name == "_execute_child" for frame in traceback.extract_tb(error.__traceback__)
        )
        if is_program or not os.path.realpath(error.filename).startswith((ROOT, tempfile.gettempdir())):
            return f"{error.filename} is not in the sandbox"
    return None


def _is_the_projects(module: str) -> bool:
    top = module.partition(".")[0]
    folders = [Path(entry).resolve() for entry in sys.path]
    return any(
        (folder / top).is_dir() or (folder / f"{top}.py").is_file()
        for folder in folders
        if f"{folder}{os.sep}".startswith(ROOT)
    )
