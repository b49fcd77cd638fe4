"""A digest of what code does: formatters, comments, docstrings, names and citations leave it alone."""

import ast

from ....base.records import short_hash
from ..codebase import Definition

MARKERS = frozenset({"requirement", "requirements", "req", "spec"})
_IGNORED = frozenset({"ctx", "kind", "type_comment", "returns", "type_ignores"})


def digest_of(root: ast.AST) -> str:
    """The same under every version of Python: fields that are empty are left out."""
    words: list[str] = []
    pending: list[object] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            words.append(node.id)
        elif isinstance(node, ast.Constant):
            words.append(hex(node.value) if type(node.value) is int else ascii(node.value))
        elif isinstance(node, ast.arg):
            words.append(node.arg)
        elif isinstance(node, ast.AST):
            words.append(type(node).__name__)
            for field in node._fields:
                value = getattr(node, field, None)
                if isinstance(node, Definition):
                    value = _of_definition(node, field, value, is_root=node is root)
                if value and field not in _IGNORED:
                    pending += (value, field)
        elif isinstance(node, list):
            words.append(f"[{len(node)}")
            pending += node
        else:
            words.append(str(node))
    return short_hash(" ".join(words))


def last_name(node: ast.AST) -> str:
    """`c` of `a.b.c` or of `a.b.c(...)`."""
    if isinstance(node, ast.Call):
        node = node.func
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _of_definition(node: Definition, field: str, value: object, *, is_root: bool) -> object:
    if field == "name" and is_root:
        return None
    if field == "decorator_list":
        return [each for each in node.decorator_list if last_name(each) not in MARKERS]
    if field == "body":
        return [
            each
            for each in node.body
            if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
        ]
    return value
