"""Text from specs, models and tests, made harmless for the place where it is shown."""

import json
import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$!#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)
_WORD_JOINER = "&#8288;"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def printable(text: object) -> str:
    """With control characters spelt out. What is left is also valid in XML."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def storable(text: str) -> str:
    """With lone surrogates spelt out, which UTF-8 cannot hold. Two odd file names stay two."""
    return text.encode(errors="backslashreplace").decode()


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def markdown_plain(text: str) -> str:
    """On one line, for use after the start of a line or in a table's cell."""
    return _escaped(one_line(text))


def markdown_text(text: str) -> str:
    """Like `markdown_plain`, but `code` keeps its look."""
    parts = map(_escaped, re.split("`([^`]+)`", one_line(text)))
    return "".join(f"<code>{part}</code>" if index % 2 else part for index, part in enumerate(parts))


def _escaped(text: str) -> str:
    # Renderers look for @people, #issues and bare addresses after they have taken the backslashes out.
    return re.sub(r"\\[@#:.](?=\S)", rf"\g<0>{_WORD_JOINER}", _MARKDOWN.sub(r"\\\g<0>", text))


def markdown_block(text: str, language: str = "text") -> str:
    """The text is kept as it is, so that a patch still applies. Only what no database stores is replaced."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    content = storable(text).replace("\0", "\ufffd").removesuffix("\n")
    return f"{fence}{language}\n{content}\n{fence}"


def chat_text(text: str) -> str:
    """Chat services take angle brackets for links and mentions."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def sarif_text(text: str) -> str:
    """Even in SARIF's plain text, brackets make links and braces make placeholders."""
    doubled = re.sub(r"[{}]", r"\g<0>\g<0>", printable(text).strip())
    return re.sub(r"\\(?=\\*[\[\]])|[\[\]]", r"\\\g<0>", doubled)


def script_json(value: object) -> str:
    """With no `<`, nothing in it can end its script element."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def spreadsheet_text(text: str) -> str:
    """Keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text
