"""Turns the doctest examples of a spec into a pytest file."""

import doctest
import re
from itertools import chain, repeat
from typing import NamedTuple

from ...base.records import digest
from ...base.templates import render
from ...base.text import identifier
from ...core.header import examples_header
from ...core.spec import Example, Requirement, Spec
from ...core.tests import PlannedTest


class _Test(NamedTuple):
    name: str
    text: str
    before: str


def example_tests(
    spec: Spec, requirement: Requirement, modules: list[str], path: str
) -> tuple[str, list[PlannedTest]]:
    """The file's text and its tests. A block may use what shared blocks, or earlier ones, defined."""
    before = _doctests(spec, spec.context_examples, above=requirement.line)
    tests: list[_Test] = []
    checks: list[PlannedTest] = []
    for number, text in enumerate(_doctests(spec, requirement.examples), start=1):
        name = f"test_{identifier(requirement.id)}_example_{number}"
        tests.append(_Test(name, _literal(text), _literal("\n\n".join(before)) if before else ""))
        fault = _fault_in(text) or ""
        checks.append(
            PlannedTest(
                node_id=f"{path}::{name}", origin="example", digest=digest(text)[:12], unreadable=fault
            )
        )
        before = before if fault else [*before, text]
    return examples_header(spec.path) + render(
        "languages/python/examples.py.j2", modules=modules, tests=tests
    ), checks


def _doctests(spec: Spec, examples: list[Example], above: int | None = None) -> list[str]:
    texts = [
        _as_written(spec, each)
        for each in examples
        if each.kind == "doctest" and (above is None or each.line < above)
    ]
    return texts if above is None else [text for text in texts if not _fault_in(text)]


def _as_written(spec: Spec, example: Example) -> str:
    """With the spaces at the ends of its lines, which reading a spec drops: they may be padding."""
    written = spec.text.split("\n")[example.line - 1 :]
    return "\n".join(
        line + raw[len(raw.rstrip(" ")) :] if line and raw.rstrip().endswith(line.strip()) else line
        for line, raw in zip(example.text.split("\n"), chain(written, repeat("")), strict=False)
    )


def _fault_in(text: str) -> str | None:
    try:
        examples = doctest.DocTestParser().get_examples(text, "the example")
    except ValueError as error:
        return str(error)
    return "every line of it is skipped" if all(each.options.get(doctest.SKIP) for each in examples) else None


def _literal(text: str) -> str:
    if "'''" in text or re.search(r"\S +$", text, re.MULTILINE) or not text.replace("\n", "").isprintable():
        return repr(text + "\n")
    indented = "".join(f"        {line}".rstrip() + "\n" for line in text.strip("\n").split("\n"))
    return f"r'''\n{indented}    '''"
