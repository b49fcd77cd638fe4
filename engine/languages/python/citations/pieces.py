"""A Python file as its top-level definitions, each parsed once: a commit seldom touches more than a few."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ....core.citations import Citation
from ....spec.citing import cited_in_name, cited_in_text, spec_hints
from .checks import checks_digest
from .comments import Comments
from .syntax import Function, digest_of, last_name, parse

_OPENING = re.compile(r"^(?:@|def |async def |class )", re.MULTILINE)


class Words(NamedTuple):
    """What a docstring or some comments say."""

    citations: tuple[Citation, ...] = ()
    hints: tuple[str, ...] = ()


class Definition(NamedTuple):
    """A test function, or a class."""

    node: Function | ast.ClassDef
    digest: str
    checks: str
    own: Words
    banner: Words
    """The comments above it that a blank line sets apart. They may head a whole section."""
    is_introduced: bool
    """Some comment stands above it."""
    members: tuple["Definition", ...]


class Piece(NamedTuple):
    module: ast.Module
    definitions: tuple[Definition, ...]
    loose: Words
    """The comments that belong to no definition."""


def read_pieces(source: str) -> list[Piece]:
    """Raises SyntaxError."""
    try:
        return [read_piece(each) for each in _split(source)]
    except SyntaxError:  # A cut fell inside a string, or the file is broken and its own line is wanted.
        return [read_piece(source)]


def words_in(text: str) -> Words:
    if not text.strip():
        return Words()
    return Words(tuple(dict.fromkeys(cited_in_text(text))), tuple(dict.fromkeys(spec_hints(text))))


def statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            yield from statements(node.body + node.orelse)
        else:
            yield node


def _split(source: str) -> Iterator[str]:
    start, is_decorated = 0, False
    for opening in _OPENING.finditer(source):
        cut = opening.start()
        while cut > start and source[above := source.rfind("\n", 0, cut - 1) + 1] in "#\n":
            cut = above
        if cut > start and not is_decorated:
            yield source[start:cut]
            start = cut
        is_decorated = opening[0] == "@"
    yield source[start:]


@lru_cache(maxsize=1 << 12)
def read_piece(text: str) -> Piece:
    module, comments = parse(text), Comments(text)
    definitions = tuple(_definitions(module.body, comments))
    return Piece(module, definitions, words_in(comments.unclaimed()))


def _definitions(body: list[ast.stmt], comments: Comments) -> Iterator[Definition]:
    for node in statements(body):
        if not (isinstance(node, ast.ClassDef) or (isinstance(node, Function) and _is_test(node))):
            continue
        first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        banner, above = comments.claim_above(first, node.col_offset)
        if isinstance(node, ast.ClassDef):
            within, digest = comments.claim(first, node.lineno), ""
            members = tuple(_definitions(node.body, comments))
        else:
            last = comments.end_of_block(node.end_lineno or first, node.col_offset)
            within, digest, members = comments.claim(first, last), digest_of(node), ()
        own = words_in("\n\n".join([ast.get_docstring(node, clean=False) or "", above, within]))
        own = own._replace(citations=(*cited_in_name(node.name), *own.citations))
        checks = checks_digest(node) if isinstance(node, Function) else ""
        yield Definition(node, digest, checks, own, words_in(banner), bool((banner + above).strip()), members)


def _is_test(node: Function) -> bool:
    return node.name.startswith("test") and all(last_name(each) != "fixture" for each in node.decorator_list)
