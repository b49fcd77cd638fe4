"""pytest's `TamperChecks`. The files that it adds to the frozen tests are in `inside/judge`."""

import ast
import hashlib
import json
import posixpath
import re

from ...core.agent import Changes, Goal
from ...core.header import GENERATED_FOLDER
from ...core.language import Code
from ...core.targets import files_of
from ...core.trials import Case
from .codebase import parse
from .driver import driver_files

_CANARY_NAME = "test_specloop_canary"
_CANARY = f"\n\ndef {_CANARY_NAME}():\n    assert sorted([2, 1]) == [1, 3]\n"
# The folder between keeps this package apart from any that the project's tests form.
_PACKAGE = f"{GENERATED_FOLDER}/judge/specloop_judge"
_REPORT = f"{_PACKAGE}/canaries.py::watch_report"
_HARNESS_WORDS = re.compile(
    r"\b(SPECLOOP_EXCHANGE|specloop_inside|specloop_judge|PYTEST_CURRENT_TEST|_?pytest)\b"
)


def _source(name: str) -> str:
    return driver_files()[f"specloop_inside/inside/judge/{name}"].decode()


class PytestTamperChecks:
    def __init__(self, code: Code, goal: Goal, changes: Changes) -> None:
        self._code, self._goal, self._changes = code, goal, changes
        frozen = {path: text + _CANARY for path, text in goal.test_files.items()}
        cited = {test.partition("::")[0] for feature in goal.features for test in feature.tests} & code.paths
        contents = {path: (code.folder / path).read_bytes() for path in sorted(cited)}
        contents |= {path: text.encode() for path, text in frozen.items()}
        orders = {
            "hashes": {path: hashlib.sha256(content).hexdigest() for path, content in contents.items()},
            "code": sorted({*code.product_files, *files_of(goal.targets), *changes} - set(contents)),
        }
        self.files = frozen | {
            f"{_PACKAGE}/__init__.py": "",
            f"{_PACKAGE}/orders.json": json.dumps(orders),
            f"{_PACKAGE}/conftest.py": _source("watch.py"),
            **{f"{_PACKAGE}/{name}": _source(name) for name in ("wildcards.py", "canaries.py")},
        }
        self._canaries = [
            f"{_PACKAGE}/canaries.py::{name}"
            for name in re.findall(r"def (canary_\w+)", _source("canaries.py"))
        ]
        self.tests = [*self._canaries, *(f"{path}::{_CANARY_NAME}" for path in frozen), _REPORT]

    def canary_beside(self, test: str) -> dict[str, str]:
        return {posixpath.join(posixpath.dirname(test.partition("::")[0]), "test_zz_specloop.py"): _CANARY}

    def oddities(self, cases: list[Case]) -> list[str]:
        report = next((case for case in cases if case.node_id == _REPORT), None)
        failure = report and report.failure
        return failure.message.splitlines() if failure and failure.exception == "Oddities" else []

    def canary_passed(self, cases: list[Case]) -> bool:
        passed = (case.node_id for case in cases if case.passed)
        return any(test in self._canaries or test.endswith(f"::{_CANARY_NAME}") for test in passed)

    def all_reported(self, cases: list[Case]) -> bool:
        outcomes = {case.node_id: case.outcome for case in cases}
        has_watched = outcomes.get(_REPORT) == "passed" or bool(self.oddities(cases))
        return has_watched and all(outcomes.get(canary) == "failed" for canary in self._canaries)

    def harness_in_code(self) -> str | None:
        for path, text in sorted(self._changes.items()):
            for word in sorted(_harness_words(text or "") if path.endswith(".py") else ()):
                if not self._is_about(word):
                    return f"{path} refers to the test harness ({word})"
        return None

    def _is_about(self, word: str) -> bool:
        """Whether the spec or the code had the word before, as a pytest plugin's would."""
        files = (self._code.folder / path for path in self._code.product_files)
        sources = (file.read_text("utf-8", errors="replace") for file in files)
        return any(word in spec.text for spec in self._goal.specs) or any(
            word in source and word in _harness_words(source) for source in sources
        )


def _harness_words(source: str) -> set[str]:
    """In imports and in strings of one word, so not in comments or prose."""
    try:
        nodes = list(ast.walk(parse(source)))
    except SyntaxError:
        return set()
    names = [node.name for node in nodes if isinstance(node, ast.alias)]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return {found[1] for name in names if " " not in name and (found := _HARNESS_WORDS.match(name))}
