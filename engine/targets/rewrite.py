"""Variants of the target files: with a stub in each function, or with someone else's definitions."""

import ast

from ..trials.records import Variant
from .codebase import Codebase, Definition, Function, definitions, files_of, line_span, lines, parse

# Only while a test runs: functions that the module calls as it is imported must still work.
_TRIPWIRE = """
if "PYTEST_CURRENT_TEST" in __import__("os").environ and not any(
    frame.f_code.co_name == "_call_with_frames_removed"
    for frame, _ in __import__("traceback").walk_stack(__import__("sys")._getframe())
):
    raise type("Stubbed", (Exception,), {})()
"""


def stub_of(code: Codebase, targets: list[str], base: Variant) -> Variant:
    """A test that passes on this never depends on the targets' functions."""
    files = dict(base.files)
    for path in files_of(targets):
        module = parse(base.files.get(path) or code.source(path))
        for node in ast.walk(module):
            if isinstance(node, Function):
                after_docstring = int(ast.get_docstring(node) is not None)
                node.body[after_docstring:after_docstring] = parse(_TRIPWIRE).body
        files[path] = ast.unparse(module) + "\n"
    return Variant(id="stub", files=files)


def splice(original: str, symbols: list[str], replacement: str) -> str:
    """Puts the new definitions where the old ones were, with their helpers and imports before them."""
    new_module, new_lines = parse(replacement), lines(replacement)
    new = {
        name: node
        for name, node in definitions(new_module).items()
        if name in symbols and node in new_module.body
    }
    old = {name: node for name, node in definitions(parse(original)).items() if name in new}
    others = [node for node in new_module.body if not (isinstance(node, Definition) and node.name in old)]
    support = "".join(
        "".join(new_lines[line_span(node)]) + "\n"
        for node in others
        if getattr(node, "module", "") != "__future__"
    )
    result = lines(original)
    last_first = sorted(old.values(), key=lambda node: node.lineno, reverse=True)
    for node in last_first:
        text = (support if node is last_first[-1] else "") + "".join(new_lines[line_span(new[node.name])])
        result[line_span(node)] = [_indented(text, node.col_offset)]
    return "".join(result) if old else f"{original}\n\n{support}"


def _indented(text: str, columns: int) -> str:
    return "".join(" " * columns + line for line in lines(text))
