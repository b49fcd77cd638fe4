"""Reads a revision that changes a few words of one requirement, without reading the rest of the spec again.

The words must be of a kind that cannot change how their surroundings are read.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from operator import ne

from .labels import OBLIGATION
from .reader import read_excerpt
from .records import Requirement

# Marks and labels are among a line's first words, and its last marks say whether the next line continues it.
_OPENING = re.compile(r" *(?:\S+ +){3}")
_CLOSING = re.compile(r"\W{0,8}$")
_PLAIN_WORD = re.compile(r"(?:[^\W_]|(?<=\w)[.'’-](?=\w)|[,%$€£])*")

_read_excerpt = lru_cache(1 << 12)(read_excerpt)  # one edit's result is the next one's start


def touched_line(old: Sequence[str], new: Sequence[str]) -> int | None:
    """The number of the only line that differs, if it differs in plain words alone."""
    differs = list(map(ne, old, new))
    if len(old) != len(new) or differs.count(True) != 1:
        return None
    index = differs.index(True)
    before, after = old[index], new[index]
    opening, closing = _OPENING.match(before), _CLOSING.search(before, len(before) - 8)
    if not (opening and after.startswith(opening[0]) and closing) or before.lstrip().startswith("#"):
        return None
    is_harmless = (
        after.endswith(closing[0])
        and after.removesuffix(closing[0])[-1:].isalnum()
        and "]" not in closing[0]
        and bool(OBLIGATION.search(before)) == bool(OBLIGATION.search(after))
        and _differ_in_plain_words(before.removesuffix(closing[0]), after.removesuffix(closing[0]))
    )
    return index + 1 if is_harmless else None


def requirement_at(path: str, lines: Sequence[str], first: int, last: int) -> Requirement | None:
    """What these lines define when read alone under their headings, if that is one labelled requirement."""
    if lines[first - 1].startswith("    "):  # whether it is code depends on what is above it
        return None
    headings, level = [], 7
    for line in reversed([each for each in lines[:first] if each[:1] == "#"]):
        if (own_level := len(line) - len(line.lstrip("#"))) < level:
            headings.append(line)
            level = own_level
    if lines[first - 1][:1] == "#":
        del headings[0]
    return _read_excerpt(path, tuple(reversed(headings)), tuple(lines[first - 1 : last]))


def _differ_in_plain_words(before: str, after: str) -> bool:
    old, new = before.split(" "), after.split(" ")
    shorter = min(len(old), len(new))
    start = [*map(ne, old, new), True].index(True)
    kept_at_end = [*map(ne, old[::-1], new[::-1])][: shorter - start]
    end = [*kept_at_end, True].index(True)
    edited = old[start : len(old) - end] + new[start : len(new) - end]
    is_in_bold = " ".join(old[:start]).count("**") % 2  # where its length decides whether it is a label
    return not is_in_bold and all(word and _PLAIN_WORD.fullmatch(word) for word in edited)
