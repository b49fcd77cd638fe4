"""Reads a revision that changes the body of one test function, without reading the rest of the file again."""

from collections.abc import Sequence
from operator import ne

from .pieces import Piece, read_piece
from .records import TestFile

_DEFINES = ("def ", "async def ")


def touched_up(file: TestFile, old: Sequence[str], new: Sequence[str]) -> TestFile | None:
    """`file` is the reading of the `old` lines. None unless the edit leaves all but one digest as it was."""
    edit = [*map(ne, old, new), True].index(True)
    header = next((index for index in range(edit - 1, -1, -1) if _is_at_margin(old[index])), None)
    if header is None or not old[header].startswith(_DEFINES):
        return None
    start = header
    while start and old[start - 1].strip():  # its decorators
        start -= 1
    old_end, new_end = _end_of_body(old, edit), _end_of_body(new, edit)
    if old[old_end:] != new[new_end:]:
        return None
    try:
        before = read_piece("\n".join(old[start:old_end]))
        after = read_piece("\n".join(new[start:new_end]))
    except SyntaxError:
        return None
    if not (_is_one_test(before) and _is_one_test(after)) or before.loose != after.loose:
        return None
    was, now = before.definitions[0], after.definitions[0]
    places = [index for index, each in enumerate(file.functions) if each.name == was.node.name]
    is_defined_once = "\n".join(old).count(f"def {was.node.name}(") == 1
    if (
        was.own != now.own
        or not (places and is_defined_once)
        or file.functions[places[0]].digest != was.digest
    ):
        return None
    functions = list(file.functions)
    functions[places[0]] = functions[places[0]]._replace(digest=now.digest)
    return file._replace(functions=tuple(functions))


def _is_at_margin(line: str) -> bool:
    return bool(line) and not line[0].isspace()


def _end_of_body(lines: Sequence[str], start: int) -> int:
    return next((index for index in range(start, len(lines)) if _is_at_margin(lines[index])), len(lines))


def _is_one_test(piece: Piece) -> bool:
    return len(piece.module.body) == len(piece.definitions) == 1 and bool(piece.definitions[0].digest)
