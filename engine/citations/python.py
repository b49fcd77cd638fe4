"""Reads a Python test file: its test functions, and the citations on and around each."""

import ast
import re
from collections.abc import Iterable, Iterator
from importlib.util import decode_source

from .comments import Comments
from .labels import cited_in_marker, cited_in_name, cited_in_text, spec_hints
from .records import Citation, ScenarioBinding, TestFile, TestFunction
from .syntax import MARKERS, Function, digest_of, last_name, parse

LARGEST_TEST_FILE = 5_000_000  # bytes
_TEST_PATH = re.compile(r"(?:.*/)?(?:test_[^/]*|[^/]*_test|tests)\.py", re.DOTALL)


def is_test_path(path: str) -> bool:
    return bool(_TEST_PATH.fullmatch(path))


def read_tests(data: bytes) -> TestFile:
    if len(data) > LARGEST_TEST_FILE:
        return TestFile(problem=f"it is larger than {LARGEST_TEST_FILE:,} bytes")
    try:
        source = decode_source(data)
        module = parse(source)
    except SyntaxError as error:
        return TestFile(problem=f"line {error.lineno}: {error.msg}" if error.lineno else error.msg)
    except (UnicodeError, LookupError) as error:
        return TestFile(problem=str(error))
    return _Reader(source, module).read()


class _Reader:
    def __init__(self, source: str, module: ast.Module) -> None:
        self.module = module
        self.comments = Comments(source)
        self.uses_bdd = "pytest_bdd" in source
        self.classes: dict[str, ast.ClassDef] = {}
        self.constants: dict[str, ast.expr] = {}
        self.scenarios: list[ScenarioBinding] = []
        self.notes: dict[ast.AST, str] = {}
        for statement in _statements(module.body):
            if isinstance(statement, ast.ClassDef):
                self.classes[statement.name] = statement
            elif isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
                self.constants[statement.targets[0].id] = statement.value
            elif self.uses_bdd and isinstance(statement, ast.Expr):
                self._bind_scenarios(statement.value)

    def read(self) -> TestFile:
        outer = _further(self._pytestmark(self.module.body))
        functions = {each.name: each for each in self._tests(self.module.body, "", outer, ())}
        text = f"{ast.get_docstring(self.module, clean=False) or ''}\n\n{self.comments.unclaimed()}"
        return TestFile(
            tuple(functions.values()),
            _unique(cited_in_text(text)),
            _unique(spec_hints(text)),
            tuple(self.scenarios),
        )

    def _tests(
        self, body: list[ast.stmt], prefix: str, outer: list[Citation], hints: tuple[str, ...]
    ) -> Iterator[TestFunction]:
        for node in _statements(body):
            if isinstance(node, Function) and _is_test(node):
                own, own_hints = self._citations(node)
                name = prefix + node.name
                self._bind_scenario(node, name)
                yield TestFunction(
                    name, node.lineno, digest_of(node), _unique(own + outer), own_hints or hints
                )
            elif isinstance(node, ast.ClassDef) and self._is_test_class(node):
                own, own_hints = self._citations(node)
                around = _further(own + self._pytestmark(node.body) + outer)
                members = [
                    member
                    for each in reversed(self._ancestry(node))
                    for member in each.body
                    if each is node or isinstance(member, Function)
                ]
                yield from self._tests(members, f"{prefix}{node.name}::", around, own_hints or hints)

    def _citations(self, node: Function | ast.ClassDef) -> tuple[list[Citation], tuple[str, ...]]:
        if node not in self.notes:
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            last = node.end_lineno if isinstance(node, Function) else node.lineno
            comments = self.comments.claim(first, last or first, node.col_offset, isinstance(node, Function))
            self.notes[node] = f"{ast.get_docstring(node, clean=False) or ''}\n\n{comments}"
        text = self.notes[node]
        found = self._marked(node.decorator_list) + cited_in_name(node.name) + cited_in_text(text)
        return found, _unique(spec_hints(text))

    def _marked(self, marks: Iterable[ast.expr]) -> list[Citation]:
        found = []
        for written in marks:
            mark = self._value(written)
            if isinstance(mark, ast.List | ast.Tuple):
                found += self._marked(each for each in mark.elts if isinstance(each, ast.Call))
            elif isinstance(mark, ast.Call) and last_name(self._value(mark.func)) in MARKERS:
                keywords = {each.arg: self._strings(each.value) for each in mark.keywords}
                labels = [text for each in mark.args for text in self._strings(each)]
                spec = "".join(keywords.get("spec", []))
                for label in labels + keywords.get("id", []) + keywords.get("ids", []):
                    found += [each._replace(spec=each.spec or spec) for each in cited_in_marker(label)]
            elif isinstance(mark, ast.Call) and last_name(mark) == "parametrize":
                cases = (node for each in mark.args for node in ast.walk(self._value(each)))
                on_cases = [
                    each.value for each in cases if isinstance(each, ast.keyword) and each.arg == "marks"
                ]
                found += [each._replace(form="case") for each in self._marked(on_cases)]
        return found

    def _pytestmark(self, body: list[ast.stmt]) -> list[Citation]:
        return self._marked(
            each.value
            for each in body
            if isinstance(each, ast.Assign) and last_name(each.targets[0]) == "pytestmark"
        )

    def _value(self, node: ast.expr) -> ast.expr:
        return self.constants.get(node.id, node) if isinstance(node, ast.Name) else node

    def _strings(self, node: ast.expr) -> list[str]:
        value = self._value(node.value if isinstance(node, ast.Starred) else node)
        items = map(self._value, value.elts) if isinstance(value, ast.List | ast.Tuple) else [value]
        return [str(each.value) for each in items if isinstance(each, ast.Constant)]

    def _path(self, node: ast.expr) -> str:
        """The literal parts of a path, however it is put together."""
        nodes = (each for name in ast.walk(node) for each in ast.walk(self._value(name)))  # pyright: ignore
        parts = {each for each in nodes if isinstance(each, ast.Constant) and isinstance(each.value, str)}
        return "/".join(str(each.value) for each in sorted(parts, key=lambda c: (c.lineno, c.col_offset)))

    def _bind_scenarios(self, call: ast.expr) -> None:
        if isinstance(call, ast.Call) and last_name(call) == "scenarios":
            self.scenarios += [ScenarioBinding(self._path(each), call.lineno) for each in call.args]

    def _bind_scenario(self, node: Function, name: str) -> None:
        for call in node.decorator_list if self.uses_bdd else ():
            if isinstance(call, ast.Call) and last_name(call) == "scenario":
                named = [
                    each.value for each in call.keywords if each.arg in ("feature_name", "scenario_name")
                ]
                if len(arguments := call.args + named) > 1:
                    title = "".join(self._strings(arguments[1]))
                    self.scenarios.append(ScenarioBinding(self._path(arguments[0]), node.lineno, title, name))

    def _ancestry(self, node: ast.ClassDef) -> list[ast.ClassDef]:
        """The class and its bases in this file, nearest first."""
        found = [node]
        for each in found:
            bases = (self.classes.get(base.id) for base in each.bases if isinstance(base, ast.Name))
            found += [base for base in bases if base and base not in found]
        return found

    def _is_test_class(self, node: ast.ClassDef) -> bool:
        bases = (last_name(base) for each in self._ancestry(node) for base in each.bases)
        return node.name.startswith("Test") or any(base.endswith("TestCase") for base in bases)


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            yield from _statements(node.body + node.orelse)
        else:
            yield node


def _is_test(node: Function) -> bool:
    return node.name.startswith("test") and all(last_name(each) != "fixture" for each in node.decorator_list)


def _further(citations: list[Citation]) -> list[Citation]:
    return [each._replace(distance=each.distance + 1) for each in citations]


def _unique(items: Iterable) -> tuple:
    return tuple(dict.fromkeys(items))
