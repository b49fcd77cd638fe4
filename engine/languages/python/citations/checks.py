"""A digest of what a test checks. A test has been updated only when this digest changes.

Where two tests might check the same, they get the same digest: the worst that follows is a test that stays
stale until someone acknowledges it.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from ....base.records import short_hash
from ..codebase import Function
from .syntax import MARKERS, digest_of, last_name

_IGNORED_FIELDS = {"ctx", "kind", "type_comment", "type_params", "returns", "annotation", "msg"}
_IGNORED_KEYWORDS = {"id", "ids", "marks"}  # of parametrize and param
_SKIPS = {"skip", "skipif", "skipIf", "skipUnless", "skipTest", "xfail", "importorskip"}
_CHECKS_NOTHING = re.compile(
    r"print|(?:pprint\.)?pprint|breakpoint|(?:time\.)?sleep|(?:_?log|_?logger|logging)\.\w+"
    rf"|(?:pytest|self)\.(?:{'|'.join(_SKIPS)})",
    re.IGNORECASE,
)
_MIRRORED = {"Gt": "Lt", "GtE": "LtE"}
_ASSERT = "assert "


def checks_digest(function: Function) -> str:
    """Annotations, marks, messages, printing, local names and the order of assertions count for nothing."""
    try:
        return _Reader(function).digest()
    except RecursionError:
        return digest_of(function)


class _Reader:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.decorators = [each for each in function.decorator_list if _gives_inputs(each)]
        nodes = [node for statement in function.body for node in ast.walk(statement)]
        declared = {id(each.target) for each in nodes if isinstance(each, ast.AnnAssign) and not each.value}
        self.bindings = Counter(name for each in nodes if id(each) not in declared and (name := _bound(each)))
        self.bindings.update(2 * self._inputs())
        self.read = {each.id for each in nodes if isinstance(each, ast.Name) and not _bound(each)}
        self.names: dict[str, str] = {}
        """What stands for each local name: its value if it is assigned once, else a number."""
        self.numbered = 0

    def digest(self) -> str:
        body = self._block(self.function.body)
        return short_hash(" ".join([body, *sorted(map(self._expression, self.decorators))]))

    def _inputs(self) -> list[str]:
        """The parameters that a decorator fills. The others are fixtures, whose names matter."""
        if any(last_name(each) not in ("parametrize", "usefixtures") for each in self.decorators):
            return [each.arg for each in self.function.args.args]
        return [name for each in self.decorators for name in _parametrized(each)]

    def _block(self, body: list[ast.stmt]) -> str:
        lines = (line for statement in body for line in self._statement(statement))
        runs = groupby(lines, lambda line: line.startswith(_ASSERT))
        return ";".join(line for asserts, run in runs for line in (sorted(set(run)) if asserts else run))

    def _statement(self, node: ast.stmt) -> Iterator[str]:
        match node:
            case (
                ast.Pass()
                | ast.Return(value=None)
                | ast.AnnAssign(value=None)
                | ast.Delete(targets=[ast.Name()])
            ):
                pass
            case ast.Assert(test=ast.Constant(True)):
                pass
            case ast.Import() | ast.ImportFrom():
                self.names |= {each.asname: each.name for each in node.names if each.asname}
            case ast.Assert(test=ast.BoolOp(op=ast.And(), values=tests)):
                yield from (_ASSERT + self._expression(each) for each in tests)
            case ast.Assert(test=test):
                yield _ASSERT + self._expression(test)
            case ast.Expr(ast.Call(func=ast.Attribute(attr="assertEqual"), args=[left, right, *_])):
                yield _ASSERT + self._expression(ast.Compare(left, [ast.Eq()], [right]))
            case ast.Expr(value):
                yield from self._effect(value)
            case ast.Assign([target], value) | ast.AnnAssign(target=target, value=ast.expr() as value):
                if not isinstance(target, ast.Name) or self.bindings[target.id] > 1:
                    yield f"{self._expression(value)}>{self._expression(target)}"
                elif target.id in self.read:
                    self.names[target.id] = self._expression(value)
                else:
                    yield from self._effect(value)
            case ast.If(test, body, orelse):
                branches = self._block(body), self._block(orelse)
                yield from [f"if {self._expression(test)} {branches}"] if any(branches) else []
            case _:
                yield self._expression(node)

    def _effect(self, value: ast.expr) -> Iterator[str]:
        is_idle = isinstance(value, ast.Call) and _CHECKS_NOTHING.fullmatch(ast.unparse(value.func))
        if not is_idle and not isinstance(value, ast.Constant | ast.Name):
            yield self._expression(value)

    def _expression(self, node: object) -> str:
        match node:
            case ast.Name(name) | ast.arg(name):
                return self._name(name)
            case ast.Constant(value):
                return hex(value) if type(value) is int else ascii(value)
            case [ast.stmt(), *_]:
                return self._block(list(node))  # pyright: ignore[reportArgumentType]
            case list(items) | ast.Tuple(items) | ast.List(items):
                parts = [self._expression(each) for each in items]
            case ast.Compare(left, [operator], [right]):
                kind, sides = type(operator).__name__, [self._expression(left), self._expression(right)]
                sides = sorted(sides) if kind in ("Eq", "NotEq") else sides[:: -1 if kind in _MIRRORED else 1]
                parts = [_MIRRORED.get(kind, kind), *sides]
            case ast.Call(args=cases) if last_name(node) == "param":
                return self._expression(cases[0] if len(cases) == 1 else cases)
            case ast.Call() if names := _parametrized(node):
                others = [each for each in node.keywords if each.arg not in _IGNORED_KEYWORDS]
                parts = [*map(self._name, names), self._expression([*node.args[1:], *others])]
            case ast.Call(keywords=keywords) if last_name(node) == "given" and keywords:
                parts = sorted(self._name(each.arg or "") + self._expression(each.value) for each in keywords)
            case ast.AST():
                fields = [
                    (name, value) for name, value in ast.iter_fields(node) if name not in _IGNORED_FIELDS
                ]
                parts = [type(node).__name__]
                for name, value in (each for each in fields if each[1]):
                    parts += [name, self._name(value) if name == "name" else self._expression(value)]
            case _:
                return str(node)
        return short_hash(" ".join(parts))

    def _name(self, name: str) -> str:
        if self.bindings[name] and name not in self.names:
            self.numbered += 1
            self.names[name] = f"${self.numbered}"
        return self.names.get(name, name)


def _gives_inputs(decorator: ast.expr) -> bool:
    """As parametrize, given and patch do."""
    if not isinstance(decorator, ast.Call):
        return False
    is_mark = isinstance(decorator.func, ast.Attribute) and last_name(decorator.func.value) == "mark"
    name = last_name(decorator)
    return name in ("parametrize", "usefixtures") or not (is_mark or name in {*_SKIPS, *MARKERS, "settings"})


def _parametrized(call: ast.expr) -> list[str]:
    if not (isinstance(call, ast.Call) and last_name(call) == "parametrize" and call.args):
        return []
    written = (each.value for each in ast.walk(call.args[0]) if isinstance(each, ast.Constant))
    return [name for text in written for name in re.findall(r"\w+", str(text))]


def _bound(node: ast.AST) -> str | None:
    """The local name that this node binds."""
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, Function | ast.ClassDef | ast.ExceptHandler):
        return node.name
    return node.arg if isinstance(node, ast.arg) else None
