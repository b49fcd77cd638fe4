"""Probes: a few lines that define `observe()`, and the test file that is made of one."""

import ast
import textwrap

from ...core.reading import Probe
from .codebase import Definition, Function, bound_names, definitions, parse
from .generated import fault_in, function_names, overreach

_IMPORT = ast.Import | ast.ImportFrom
_OBSERVE = (
    '\n\ndef test_witness(record_property{more}):\n    record_property("observed", observe({fixtures}))\n'
)


def probe(source: str, modules: list[str]) -> Probe | str:
    try:
        module = _without_prose(parse(source))
    except SyntaxError as error:
        return f"It is not valid Python, at line {error.lineno}."
    observe = definitions(module).get("observe")
    if not isinstance(observe, ast.FunctionDef):
        return "It must define `observe()`, which is not a coroutine."
    if function_names(source) or any(isinstance(node, ast.Assert) for node in ast.walk(module)):
        return "It may neither assert nor define a test."
    if fault := next(
        filter(None, (overreach(node, modules, may_patch=True) for node in ast.walk(module))), None
    ):
        return fault
    plain = _laid_out(module.body)
    others = [
        ast.unparse(node) for node in module.body if node is not observe and not isinstance(node, _IMPORT)
    ]
    calls = [ast.unparse(node) for node in observe.body if not isinstance(node, _IMPORT)]
    fixtures = ", ".join(each.arg for each in observe.args.args)
    return Probe(
        source=plain,
        blind=ast.unparse(_with_neutral_names(parse(plain))),
        input="\n".join([*others, *calls]).removeprefix("return "),
        texts=[
            node.value
            for node in ast.walk(module)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ],
        file=plain + _OBSERVE.format(fixtures=fixtures, more=fixtures and f", {fixtures}"),
    )


def test_of_probe(probe: str, test: str) -> str | None:
    test = textwrap.dedent(test)
    if fault_in(test, []):
        return None
    first, second = parse(probe), parse(test)
    rest = [node for node in second.body if not isinstance(node, _IMPORT)]
    if len(rest) != 1 or not isinstance(rest[0], ast.FunctionDef):
        return None
    _pass_fixtures(rest[0], definitions(first)["observe"])
    names = {node.id for node in ast.walk(rest[0]) if isinstance(node, ast.Name)}
    checks = any(isinstance(node, ast.Assert | ast.With | ast.Try) for node in ast.walk(rest[0]))
    if "observe" not in names or "observe" in bound_names(second) or not checks:
        return None
    imports = [node for node in second.body if isinstance(node, _IMPORT)]
    imports += parse("import pytest").body * ("pytest" in names)
    # After any `from __future__`, which must come first.
    split = next((n for n, node in enumerate(first.body) if not isinstance(node, _IMPORT)), 0)
    return _laid_out([*first.body[:split], *imports, *first.body[split:], *rest])


def _pass_fixtures(test: ast.FunctionDef, observe: Definition) -> None:
    """The test asks for the probe's fixtures, and for no other."""
    names = [each.arg for each in observe.args.args] if isinstance(observe, Function) else []
    test.args.args = [ast.arg(name) for name in names]
    for node in ast.walk(test):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "observe":
            node.args, node.keywords = [ast.Name(name) for name in names], []


def _laid_out(body: list[ast.stmt]) -> str:
    """With two blank lines around each definition, and no import twice."""
    parts, imports = [], set()
    for previous, node in zip([None, *body], body, strict=False):
        text = ast.unparse(node)
        if text not in imports:
            is_apart = isinstance(node, Definition) or isinstance(previous, Definition)
            parts.append("\n\n" * is_apart + text)
        imports |= {text} if isinstance(node, _IMPORT) else set()
    return "\n".join(parts).strip() + "\n"


def _without_prose(module: ast.Module) -> ast.Module:
    """Drops docstrings and other loose strings. Parsing has dropped the comments."""

    class Drop(ast.NodeTransformer):
        def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
            return None if isinstance(node.value, ast.Constant) else node

        def generic_visit(self, node: ast.AST) -> ast.AST:
            had_body = isinstance(node, ast.stmt | ast.ExceptHandler) and hasattr(node, "body")
            super().generic_visit(node)
            if had_body and not vars(node)["body"]:
                vars(node)["body"] = [ast.Pass()]
            return node

    return Drop().visit(module)


def _with_neutral_names(module: ast.Module) -> ast.Module:
    """The members of a class keep their names, since the code may call them."""
    nodes = list(ast.walk(module))
    members = [each for node in nodes if isinstance(node, ast.ClassDef) for each in node.body]
    fields = [each for node in members if not isinstance(node, Function) for each in ast.walk(node)]
    kept = {"observe", *(node.arg for node in nodes if isinstance(node, ast.arg))}
    kept |= {node.id for node in fields if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    defined = [node for node in nodes if isinstance(node, Definition) and node not in members]
    stored = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    # In the order of the source, so that probes that begin alike still do.
    binding = sorted([*defined, *stored], key=lambda node: (node.lineno, node.col_offset))
    chosen = [node.id if isinstance(node, ast.Name) else node.name for node in binding]
    names = {
        name: f"v{n}" for n, name in enumerate(dict.fromkeys(each for each in chosen if each not in kept), 1)
    }
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    for node in defined:
        node.name = names.get(node.name, node.name)
    return module
