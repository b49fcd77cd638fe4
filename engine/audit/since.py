"""Narrows an audit to the code that has changed since a commit."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..base.errors import InputError
from ..base.git import NoRepository, Repository
from ..languages.python.codebase import Codebase, compiling, line_span
from .mutants import header_lines
from .records import Mutant


def sources_at(root: Path, reference: str, paths: list[str]) -> dict[str, bytes]:
    """Each file as it was where HEAD branched from the reference. A file that was absent is empty."""
    try:
        repository = Repository(root)
    except NoRepository as error:
        raise InputError(f"--since needs git's history, but {error}.") from error
    blobs = repository.blobs_at(repository.merge_base(reference))
    return {path: (repository.blob(blobs[path]) if path in blobs else None) or b"" for path in paths}


def in_changed_code(mutants: list[Mutant], code: Codebase, earlier: dict[str, bytes]) -> list[Mutant]:
    """Those in a function, or in a statement outside any function, that is new or differs."""
    changed: set[tuple[str, int]] = set()
    for path in {mutant.path for mutant in mutants}:
        known = set()
        with suppress(SyntaxError), compiling():
            known = {meaning for meaning, _ in _parts(ast.parse(earlier[path]).body)}
        for meaning, lines in _parts(code.module(path).body):
            changed.update((path, line) for line in lines if meaning not in known)
    return [mutant for mutant in mutants if (mutant.path, mutant.line) in changed]


def _parts(body: list[ast.stmt], owner: str = "") -> Iterator[tuple[str, range]]:
    """The syntax and the lines of each statement. A class gives its header, and then its members."""
    for node in body:
        span = line_span(node)
        if isinstance(node, ast.ClassDef):
            header = " ".join(map(ast.dump, [*node.decorator_list, *node.bases, *node.keywords]))
            yield f"{owner}.{node.name} {header}", range(span.start + 1, header_lines(node)[1] + 1)
            yield from _parts(node.body, f"{owner}.{node.name}")
        else:
            yield f"{owner} {ast.dump(node)}", range(span.start + 1, span.stop + 1)
