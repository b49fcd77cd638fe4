"""The mutation operators. Each one's examples are its tests: the code, and every mutant it makes of it."""

import ast
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from .edits import LineEdit, Source, end_of, start_of

Edits = Iterator[LineEdit]
Mutate = Callable[[Any, Source], Edits]


class Operator(NamedTuple):
    name: str
    kinds: tuple[type[ast.AST], ...]
    examples: dict[str, list[str]]
    mutate: Mutate


OPERATORS: list[Operator] = []


def _operator(*kinds: type[ast.AST], examples: dict[str, list[str]]) -> Callable[[Mutate], Mutate]:
    def register(mutate: Mutate) -> Mutate:
        OPERATORS.append(Operator(mutate.__name__, kinds, examples, mutate))
        return mutate

    return register


_COMPARISONS = {
    ast.Lt: ("<", "<=", ">="),
    ast.LtE: ("<=", "<", ">"),
    ast.Gt: (">", ">=", "<="),
    ast.GtE: (">=", ">", "<"),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.Is: ("is", "is not"),
    ast.IsNot: ("is not", "is"),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
}
_ARITHMETIC = {
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "/"),
    ast.Div: ("/", "*"),
    ast.FloorDiv: ("//", "/"),
    ast.Mod: ("%", "//"),
    ast.Pow: ("**", "*"),
    ast.LShift: ("<<", ">>"),
    ast.RShift: (">>", "<<"),
    ast.BitAnd: ("&", "|"),
    ast.BitOr: ("|", "&"),
    ast.BitXor: ("^", "&"),
}
_OPPOSITE_FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any", "sorted": "list"}
_METHOD_PAIRS = {
    "lower": "upper",
    "lstrip": "rstrip",
    "startswith": "endswith",
    "find": "rfind",
    "ljust": "rjust",
    "partition": "rpartition",
    "removeprefix": "removesuffix",
}
_OPPOSITE_METHODS = _METHOD_PAIRS | {b: a for a, b in _METHOD_PAIRS.items()} | {"strip": "lstrip"}
_TIDYING_FUNCTIONS = {"abs", "round", "reversed", "deepcopy", "copy"}


@_operator(
    ast.Compare,
    examples={
        "a<b": ["a<=b", "a>=b"],
        "(a) == (b) is  not c": ["(a) != (b) is  not c", "(a) == (b) is c"],
        "(a  # not in\n not in b)": ["(a  # not in\n in b)"],
    },
)
def comparison(node: ast.Compare, source: Source) -> Edits:
    for operator, (left, right) in zip(node.ops, pairwise([node.left, *node.comparators]), strict=True):
        old, *others = _COMPARISONS[type(operator)]
        for new in others:
            yield from source.replace_between(left, right, old, new)


@_operator(
    ast.BinOp,
    ast.AugAssign,
    examples={"é + b*c": ["é - b*c", "é + b/c"], "a //= b": ["a /= b", "a = b"], "'%s' % a": [], "a @ b": []},
)
def arithmetic(node: ast.BinOp | ast.AugAssign, source: Source) -> Edits:
    if type(node.op) not in _ARITHMETIC:
        return
    old, new = _ARITHMETIC[type(node.op)]
    if isinstance(node, ast.AugAssign):
        yield from source.replace_between(node.target, node.value, old, new)
        yield from source.replace_between(node.target, node.value, old, "")
    elif not (isinstance(node.left, ast.Constant) and isinstance(node.left.value, str | bytes)):
        yield from source.replace_between(node.left, node.right, old, new)


@_operator(ast.BoolOp, examples={"a and b and c": ["a or b and c", "a and b or c"], "a or b": ["a and b"]})
def logic(node: ast.BoolOp, source: Source) -> Edits:
    old, new = ("and", "or") if isinstance(node.op, ast.And) else ("or", "and")
    for left, right in pairwise(node.values):
        yield from source.replace_between(left, right, old, new)


@_operator(ast.UnaryOp, examples={"a = not (b)": ["a = (b)"], "a[-1]": ["a[1]"], "~a": ["a"], "+a": []})
def negation(node: ast.UnaryOp, source: Source) -> Edits:
    if sign := re.match(r"(not|-|~) *", source.text(node)):
        yield LineEdit(node.lineno, node.col_offset, node.col_offset + sign.end(), "")


@_operator(
    ast.If,
    ast.While,
    ast.IfExp,
    ast.comprehension,
    examples={
        "if a.b(): pass": ["if not a.b(): pass"],
        "a if b else c": ["a if not b else c"],
        "[a for a in b if a]": ["[a for a in b if not a]"],
        "while a == b: pass": [],
    },
)
def condition(node: ast.If | ast.While | ast.IfExp | ast.comprehension, source: Source) -> Edits:
    """Other operators turn round the conditions that have a comparison, `not`, `and` or `or`."""
    for test in node.ifs if isinstance(node, ast.comprehension) else [node.test]:
        if isinstance(test, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Await | ast.BinOp):
            yield from source.prefix(test, "not ")


@_operator(
    ast.Constant,
    examples={"a = True": ["a = False"], "a(9, 0.5)": ["a(10, 0.5)", "a(9, 1.5)"], "a = 0xFF": ["a = 0x100"]},
)
def number(node: ast.Constant, source: Source) -> Edits:
    if isinstance(node.value, bool):
        yield from source.replace(node, str(not node.value))
    elif isinstance(node.value, int) and source.text(node).lower().startswith("0x"):
        yield from source.replace(node, hex(node.value + 1))
    elif isinstance(node.value, int | float):
        yield from source.replace(node, repr(node.value + 1))


@_operator(
    ast.Constant,
    examples={
        "a = 'b'": ["a = 'XXb'"],
        'a = rb""': ['a = rb"XX"'],
        'a = """b\nc"""': ['a = """XXb\nc"""'],
        "a = r'(?i)b$'": ["a = r'(?i)XXb$'"],
    },
)
def string(node: ast.Constant, source: Source) -> Edits:
    # A pattern's flags must stay first, or the mutant would only fail to compile it.
    opening = r"""[a-zA-Z]*("{3}|'{3}|"|')(\(\?[aiLmsux]+\))?"""
    if isinstance(node.value, str | bytes) and (quote := re.match(opening, source.text(node))):
        inside = node.col_offset + quote.end()
        yield LineEdit(node.lineno, inside, inside, "XX")


@_operator(
    ast.Return,
    ast.Lambda,
    examples={
        "return a, b": ["return None"],
        "return a(\n  b)": ["return None and a(\n  b)"],
        "a = lambda: b": ["a = lambda: None"],
        "return": [],
        "return True": [],
    },
)
def result(node: ast.Return | ast.Lambda, source: Source) -> Edits:
    return _to_none(node.value if isinstance(node, ast.Return) else node.body, source)


@_operator(
    ast.Assign,
    ast.AnnAssign,
    examples={"a.b = c": ["a.b = None"], "a: int = b()": ["a: int = None"], "a, b = c": [], "a: int": []},
)
def assignment(node: ast.Assign | ast.AnnAssign, source: Source) -> Edits:
    if isinstance(node, ast.AnnAssign) or not isinstance(node.targets[0], ast.Tuple | ast.List):
        yield from _to_none(node.value, source)


def _to_none(value: ast.expr | None, source: Source) -> Edits:
    if value is None or isinstance(value, ast.Constant):
        return
    if value.lineno == value.end_lineno:
        yield from source.replace(value, "None")
    elif isinstance(value, ast.Call | ast.Await | ast.Dict | ast.List | ast.ListComp | ast.DictComp):
        yield from source.prefix(value, "None and ")


@_operator(
    ast.Expr,
    ast.Raise,
    ast.Delete,
    examples={
        "a.b(c)  # why": ["pass  # why"],
        "await a(\n  b)": ["None and await a(\n  b)"],
        "raise A(b)": ["pass"],
        "raise A(\n  b)": ["A(\n  b)"],
        "del a[b]": ["pass"],
        "raise NotImplementedError": [],
    },
)
def statement(node: ast.Expr | ast.Raise | ast.Delete, source: Source) -> Edits:
    text = source.text(node)
    if "NotImplementedError" in text:
        return
    if node.lineno == node.end_lineno:
        yield from source.replace(node, "pass")
    elif isinstance(node, ast.Expr):
        yield from _to_none(node.value, source)
    elif isinstance(node, ast.Raise) and text.startswith("raise "):
        yield LineEdit(node.lineno, node.col_offset, node.col_offset + len("raise "), "")


@_operator(
    ast.Break,
    ast.Continue,
    examples={"for a in b: break": ["for a in b: continue"], "while a: continue": ["while a: break"]},
)
def loop(node: ast.Break | ast.Continue, source: Source) -> Edits:
    return source.replace(node, "continue" if isinstance(node, ast.Break) else "break")


@_operator(
    ast.Call,
    examples={
        "max(a, b)": ["min(a, b)"],
        "a.lower().endswith(b)": ["a.lower().startswith(b)", "a.upper().endswith(b)"],
        "abs(a - b)": ["(a - b)"],
        "a.copy()": ["a"],
    },
)
def call(node: ast.Call, source: Source) -> Edits:
    function = node.func
    if isinstance(function, ast.Attribute):
        line, end = end_of(function)
        if function.attr in _OPPOSITE_METHODS:
            yield LineEdit(line, end - len(function.attr), end, _OPPOSITE_METHODS[function.attr])
        elif function.attr == "copy" and not node.args:
            yield from source.replace_span((line, end - len(".copy")), end_of(node), "")
    elif isinstance(function, ast.Name) and not node.keywords:
        if function.id in _OPPOSITE_FUNCTIONS:
            yield from source.replace(function, _OPPOSITE_FUNCTIONS[function.id])
        elif function.id in _TIDYING_FUNCTIONS and len(node.args) == 1:
            yield from source.replace(function, "")


@_operator(
    ast.Call,
    examples={
        "a(b, c=d, **e)": ["a(b, **e)", "a(b, c=d)"],
        "a(b=c)": ["a()"],
        "a(\n  b=c,\n)": ["a(\n  \n)"],
    },
)
def keyword(node: ast.Call, source: Source) -> Edits:
    for argument in node.keywords:
        (line, start), (last, end) = start_of(argument), end_of(argument)
        if line == last:
            text = source.lines[line - 1]
            if after := re.match(rb" *, *", text[end:]):
                end += after.end()
            elif before := re.search(rb", *$", text[:start]):
                start = before.start()
            yield LineEdit(line, start, end, "")
