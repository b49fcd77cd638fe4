"""Text from specs, models and tests, made harmless for the place where it is shown."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$!#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)
_WORD_JOINER = "&#8288;"


def printable(text: object) -> str:
    """With control characters spelt out. What is left is also valid in XML."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def markdown_text(text: str) -> str:
    """On one line, for use after the start of a line or in a table's cell. Only `code` keeps its look."""
    parts = map(_escaped, re.split("`([^`]+)`", " ".join(printable(text).split())))
    return "".join(f"<code>{part}</code>" if index % 2 else part for index, part in enumerate(parts))


def _escaped(text: str) -> str:
    # A forge looks for @people and #issues after it has taken the backslashes out.
    return _MARKDOWN.sub(lambda found: f"\\{found[0]}{_WORD_JOINER * (found[0] in '@#')}", text)


def markdown_block(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"
