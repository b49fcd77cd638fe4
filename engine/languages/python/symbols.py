"""What one revision of a source file defines and uses, for following code through history."""

import ast
import re
from collections.abc import Iterator

from .citations.syntax import digest_of
from .codebase import Definition, compiling

_DEFINING_LINE = re.compile(r"^[ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)", re.MULTILINE)


def symbol_digests(data: bytes) -> dict[str, str]:
    module = _parse(data)
    return {"": digest_of(module), **dict(_digests(module.body, ""))}


def symbol_bodies(data: bytes) -> dict[str, list[str]]:
    return {node.name: _words(node) for node in ast.walk(_parse(data)) if isinstance(node, Definition)}


def used_names(data: bytes) -> set[str]:
    values = (value for node in ast.walk(_parse(data)) for _, value in ast.iter_fields(node))
    return {value for value in values if isinstance(value, str)}


def symbols_in_lines(lines: str) -> list[str]:
    return _DEFINING_LINE.findall(lines)


def _parse(data: bytes) -> ast.Module:
    with compiling():
        return ast.parse(data)


def _digests(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, str]]:
    for node in body:
        if isinstance(node, Definition):
            yield prefix + node.name, digest_of(node)
        if isinstance(node, ast.ClassDef):
            yield from _digests(node.body, f"{prefix}{node.name}.")
        elif isinstance(node, ast.If | ast.Try):
            yield from _digests(node.body + node.orelse, prefix)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from ((prefix + name.id, digest_of(node)) for name in names if isinstance(name, ast.Name))


def _words(node: Definition) -> list[str]:
    body = node.body[1:] if ast.get_docstring(node) and len(node.body) > 1 else node.body
    return re.findall(r"\w+", "\n".join(map(ast.unparse, body)))
