"""Puts an alternative's functions and classes into a file of the project's."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ...base.text import lines
from .codebase import Definition, bound_names, definitions, line_span, parse, top_level

_RENAMED = "_own_{}"


def splice(original: str, symbols: list[str], replacement: str) -> str:
    """Puts the new definitions where the old ones were, with their helpers and imports before them.

    A helper whose name the original uses too is renamed, so that each side keeps its own. A public class
    cannot be, since tests name it: it replaces the original's.
    """
    old_module, new_module = parse(original), parse(replacement)
    classes = {name for name, node in definitions(new_module).items() if isinstance(node, ast.ClassDef)}
    replaced = {*symbols, *(name for name in classes & set(definitions(old_module)) if name[0] != "_")}
    clashes = (bound_names(old_module) & bound_names(new_module)) - replaced
    if clashes := clashes - {name for name, _ in _imports(old_module) & _imports(new_module)}:
        _rename(new_module, clashes)
        new_module = parse(replacement := ast.unparse(new_module))
    replaced &= bound_names(new_module)
    last = definitions(old_module)
    old = [
        node
        for node in top_level(old_module.body)
        if isinstance(node, Definition) and node.name in replaced
        if node.col_offset or node is last[node.name]  # each branch of an `if` may define it
    ]
    new_lines, result = lines(replacement), lines(original)
    texts: dict[str | None, str] = defaultdict(str)
    for node in (each for each in new_module.body if getattr(each, "module", "") != "__future__"):
        text = "".join(new_lines[line_span(node)])
        if isinstance(node, Definition) and any(each.name == node.name for each in old):
            texts[node.name] += text
        else:
            texts[None] += text + "\n"
    for node in reversed(old):
        needs_helpers = node is old[0] or old[0].col_offset  # the first may be on a branch that is not taken
        text = (texts[None] if needs_helpers else "") + texts[node.name]
        result[line_span(node)] = [_indented(text or "pass\n", node.col_offset)]
    return "".join(result) if old else f"{original}\n\n{texts[None]}"


def _imports(module: ast.Module) -> set[tuple[str, str]]:
    """Each imported name, with where it comes from."""
    return {
        (name, f"{getattr(node, 'module', '')} {alias.name if alias.asname else name}")
        for node in top_level(module.body)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        for name in [alias.asname or alias.name.partition(".")[0]]
    }


def _rename(scope: ast.AST, names: set[str], in_functions: set[str] | None = None) -> None:
    """Renames these globals, except where a local name hides one. A class hides none from its methods."""
    in_functions = names if in_functions is None else in_functions
    for node in _in_scope(scope):
        match node:
            case ast.Name(name) if name in names:
                node.id = _RENAMED.format(name)
            case ast.alias(name, other) if (other or name) in names:
                node.asname = _RENAMED.format(other or name)
            case ast.Global(declared):
                node.names = [_RENAMED.format(name) if name in names else name for name in declared]
        if isinstance(node, Definition) and node.name in names:
            node.name = _RENAMED.format(node.name)
        if isinstance(node, Definition | ast.Lambda):
            visible = in_functions - _locals(node)
            _rename(node, visible, in_functions if isinstance(node, ast.ClassDef) else visible)


def _in_scope(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run in the scope itself, those in the headings of its functions and classes included."""
    body = getattr(scope, "body", [])
    waiting = list(body) if isinstance(body, list) else [body]
    while waiting:
        yield (node := waiting.pop())
        children = ast.iter_child_nodes(node)
        if isinstance(node, Definition | ast.Lambda):
            inner = node.body if isinstance(node.body, list) else [node.body]
            children = (each for each in children if each not in inner)
        waiting += children


def _locals(scope: Definition | ast.Lambda) -> set[str]:
    nodes = list(_in_scope(scope))
    found = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    found |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    found |= {node.name for node in nodes if isinstance(node, Definition | ast.ExceptHandler) and node.name}
    if not isinstance(scope, ast.ClassDef):
        found |= {node.arg for node in ast.walk(scope.args) if isinstance(node, ast.arg)}
    return found.difference(*(node.names for node in nodes if isinstance(node, ast.Global)))


def _indented(text: str, columns: int) -> str:
    return "".join(" " * columns + line for line in lines(text))
