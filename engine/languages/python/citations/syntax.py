"""A digest of what code does: formatters, comments, docstrings, names and citations leave it alone."""

import ast
import hashlib
import warnings

MARKERS = frozenset({"requirement", "requirements", "req", "spec"})
_IGNORED = frozenset({"ctx", "kind", "type_comment", "returns", "type_ignores"})
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

Function = ast.FunctionDef | ast.AsyncFunctionDef


def parse(source: str | bytes) -> ast.Module:
    """Raises SyntaxError for all that Python cannot read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "nested too deeply") from error


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:20]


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
                if isinstance(node, _DEFINITIONS):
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


def _of_definition(node: Function | ast.ClassDef, field: str, value: object, *, is_root: bool) -> object:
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
