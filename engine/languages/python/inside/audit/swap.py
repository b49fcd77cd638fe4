"""Puts a mutant's code into the functions that are already loaded, where that is as good as importing it."""

from __future__ import annotations

import ast
import gc
import os
import warnings
from collections import defaultdict
from functools import cache
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType

from ..project import ROOT
from ..workspace import ORIGINALS, with_lines
from .ranking import Order

Swaps = list[tuple[FunctionType, CodeType]]
Codes = dict[tuple[str, int], list[CodeType]]
_CODE_OF = {FunctionType: "__code__", GeneratorType: "gi_code", CoroutineType: "cr_code"}
_CODE_OF[AsyncGeneratorType] = "ag_code"


def files_of(order: Order) -> dict[str, bytes]:
    """The mutated file, if the order has one."""
    if not (path := order.get("path")):
        return {}
    return {path: with_lines((ORIGINALS / path).read_bytes(), order["line"], order["after"])}


class Loaded:
    def __init__(self) -> None:
        self._originals: dict[str, Codes] = {}
        self._functions: dict[str, list[range]] = {}
        self._holders: dict[str, list[tuple[object, CodeType]]] = defaultdict(list)
        real = cache(lambda filename: os.path.realpath(str(filename)))
        for each in gc.get_objects():
            if type(each) in _CODE_OF:
                code = getattr(each, _CODE_OF[type(each)])
                self._holders[real(code.co_filename)].append((each, code))

    def swaps(self, order: Order) -> Swaps | None:
        """None if the mutant has to be imported."""
        if "path" not in order:
            return []
        path = order["path"]
        holders = self._holders[os.path.realpath(ROOT + path)]
        if not holders:
            return []
        filename = holders[0][1].co_filename
        try:
            if path not in self._originals:
                original = (ORIGINALS / path).read_bytes()
                self._originals[path], self._functions[path] = _codes(original, filename), _spans(original)
            last = order["line"] + order["after"].count("\n")
            spared = [
                each for each in self._functions[path] if last < each.start or order["line"] >= each.stop
            ]
            before = self._originals[path]
            after = _codes(_without(spared, files_of(order)[path]), filename)
        except SyntaxError:
            return None
        swaps, unmutated = [], {line for each in spared for line in each}
        for holder, code in holders:
            key = (code.co_name, code.co_firstlineno)
            if code not in before.get(key, []):  # an import hook or a decorator rewrote it
                return None
            if code.co_firstlineno in unmutated or before[key] == after.get(key):
                continue
            if len(before[key]) > 1 or len(after.get(key, [])) != 1 or not isinstance(holder, FunctionType):
                return None
            new = after[key][0]
            if (new.co_freevars, new.co_flags) != (code.co_freevars, code.co_flags):
                return None
            swaps.append((holder, new))
        return swaps


def _spans(source: bytes) -> list[range]:
    """The lines of each function of the module, and of its classes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        body = ast.parse(source).body
    members = [member for each in body if isinstance(each, ast.ClassDef) for member in each.body]
    return [
        range(min(node.lineno for node in (each, *each.decorator_list)), (each.end_lineno or 0) + 1)
        for each in (*body, *members)
        if isinstance(each, (ast.FunctionDef, ast.AsyncFunctionDef))
    ]


def _without(functions: list[range], source: bytes) -> bytes:
    """Every other line stays in its place. Compiling whole modules would cost as much as the tests."""
    lines = source.splitlines()
    for span in functions:
        first = lines[span.start - 1]
        margin = first[: len(first) - len(first.lstrip())]
        lines[span.start - 1 : span.stop - 1] = [margin + b"pass", *[b""] * (len(span) - 1)]
    return b"\n".join(lines)


def _codes(source: bytes, filename: str) -> Codes:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pending = [compile(source, filename, "exec", dont_inherit=True)]
    codes: Codes = {}
    while pending:
        code = pending.pop()
        codes.setdefault((code.co_name, code.co_firstlineno), []).append(code)
        pending += [each for each in code.co_consts if isinstance(each, CodeType)]
    return codes
