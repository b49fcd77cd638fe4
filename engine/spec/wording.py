"""A requirement's words without their formatting, and the fingerprint and slug made from them."""

import hashlib
import html
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

FINGERPRINT_DIGITS = 16

UNSPACED = "\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff\uff00-\uffef"  # scripts with no spaces between words
CODE_SPAN = re.compile(r"(?<![`\\])(`{1,4})(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)
TOOL_LINK = re.compile(
    r"`?\[@(test|use|describe|generate)\](?:\(([^()\s]+)\)|`?:?[ \t]+`?([^\s`]*[/.][^\s`]*\w))`?"
)

_HELD = re.compile("\0(\\d+)\0")
_ESCAPE = re.compile(r"\\([*_|<>#\[\]`\"'~!-])")
_ENTITY = re.compile(r"&(?:[a-z]{2,8}|#\d{2,6});")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_IMAGE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)")
_LINK = re.compile(r"(?<![A-Za-z0-9_\]])\[([^\[\]]*)\]\((?:[^()\s]|\([^()\s]*\))*(?: \"[^\"]*\")?\)")
_ANCHOR = re.compile(r"<a (?:id|name)=[^<>]*>(?:</a>)?|(?<=\S) ?<br ?/?>(?=[ A-Z-]|$)")
_TAG_PAIR = re.compile(r"(?<![\"'])<(b|i|em|strong|u)>([^<>]+)</\1>")
_EMPHASES = [
    re.compile(pattern)
    for pattern in (
        r"(?<![A-Za-z0-9*/])\*\*\*(?![\s*])([^*]+)(?<!\s)\*\*\*(?![A-Za-z0-9*/])",
        r"(?<![A-Za-z0-9/])\*\*(?![\s*])((?:[^*]|\*(?!\*))+?)(?:(?<![\s/])\*\*(?![A-Za-z0-9])|(?<=[:：])\*\*)",
        r"(?<![\w*/.)\]])(?<![\"'])\*(?![\s*.,)\"'])([^*]+)(?<![\s/(])\*(?![A-Za-z0-9*])",
        r"(?<!\w)__(?![\s_]|[a-z0-9_]+__)((?:[^_]|_(?!_))+?)(?<!\s)__(?!\w)",
        r"(?<![\w/.])_(?![\s_])((?:[^_]|(?<=[^\W_])_(?=[^\W_]))+?)(?<!\s)_(?!\w)",
    )
]
# Markdown reads the marks in {name}_{date}_{n}.csv as emphasis, but the author means them.
_BETWEEN_FIELDS = re.compile(r"[>}\])]([_*])(?![_*])[^\s`\\]{1,80}?\1(?![\w*])")
_BREAK_IN_A_WORD = re.compile(rf"\n(?:(?<=[{UNSPACED}]\n)(?=[{UNSPACED}])|(?<=\w-\n)(?!and |or )(?=\w))")
_SPACE_FROM_WRAPPING = re.compile(rf" (?:(?=[{UNSPACED}])|(?<=[{UNSPACED}] )|(?<=[\w`]- ))")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‐‑–—−", "-")
    | dict.fromkeys("\u00a0\u202f", " ")
    | dict.fromkeys("\u00ad\u200b", "")
    | {"…": "..."}
)
# Capitals on these words are emphasis. Anywhere else they may be a literal's.
_LITERAL_OR_KEYWORD = re.compile(
    r"`[^`]*`|\"[^\"]*\"|(?<!\w)'[^']*'|\b__([a-z]+)__\b"
    r"|\b((?i:(?:must|shall|should|may)(?: not)?|not|given|when|then|while|where|if|and|the))\b"
)
_DUNDERS = {
    name.strip("_") for kind in (type, int, dict, property) for name in dir(kind) if name.startswith("__")
} | {"main", "all", "file", "path", "version", "slots", "enter", "exit", "next", "future", "pycache"}
_WORD = re.compile(rf"[{UNSPACED}]|[^\s\x00-/:-@\[-`{{-\x7f\u2010-\u206f{UNSPACED}]+")


@lru_cache(50_000)  # each block is read several times, and this is most of the cost of reading a spec
def plain(markdown: str) -> str:
    """Returns the text on one line, without emphasis, link targets or comments. Code spans are kept."""
    held: list[str] = []

    def hold(literal: str) -> str:
        held.append(literal)
        return f"\0{len(held) - 1}\0"

    text = TOOL_LINK.sub("", markdown)
    text = CODE_SPAN.sub(lambda span: hold(re.sub(r"[ \t]*\n[ \t]*", " ", span[0])), text)
    text = _ESCAPE.sub(lambda escape: hold(escape[1]), text)
    text = " ".join(_BREAK_IN_A_WORD.sub("", text).replace("\\\n", "\n").split())
    text = _TAG_PAIR.sub(r"\2", _ANCHOR.sub(" ", _COMMENT.sub("", text)))
    text = _LINK.sub(r"\1", _IMAGE.sub("", text))
    for emphasis in (*_EMPHASES, _EMPHASES[1]):
        text = emphasis.sub(r"\1", text)
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return _HELD.sub(lambda mark: held[int(mark[1])], " ".join(text.split()))


def mistaken_for_emphasis(markdown: str) -> dict[str, str]:
    """The parts of patterns that lose their marks in `plain`, each with what is left of it."""
    parts = (found[0] for found in _BETWEEN_FIELDS.finditer(CODE_SPAN.sub(" ", markdown)))
    return {part: plain(part) for part in parts if plain(part) != part}


def words(text: str) -> list[str]:
    """Splits the text into lower-case words. Where a script has no spaces, each character counts as one."""
    return _WORD.findall(text.casefold())


def slug(text: str, length: int) -> str:
    """The first `length` words, joined by hyphens."""
    spaced = "".join(
        character if unicodedata.category(character)[0] in "LMN" else " "
        for character in re.sub("['’]", "", text[: length * 40].casefold())
    )
    width = length * (3 if re.search(f"[{UNSPACED}]", spaced) else 12)
    return "-".join(spaced.split()[:length])[:width].rstrip("-")


def straighten(text: str) -> str:
    """Undoes what a word processor does to quotes, dashes and spaces."""
    return text.translate(_TYPOGRAPHY)


def fingerprint(wording: str, examples: Iterable[str] = ()) -> str:
    """Hashes plain wording with its examples. The examples' order and blank lines do not count."""
    parts = [_canonical(wording), *sorted(map(_canonical_example, examples))]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:FINGERPRINT_DIGITS]


def with_surroundings(wording_fingerprint: str, surroundings: Iterable[str]) -> str:
    """The fingerprint of a whole requirement. The order of its surroundings counts for nothing."""
    parts = set(map(_canonical, surroundings))
    return fingerprint(wording_fingerprint, parts) if parts else wording_fingerprint


def _canonical(text: str) -> str:
    text = _LITERAL_OR_KEYWORD.sub(_without_emphasis, straighten(text)).replace("`", "")
    return _SPACE_FROM_WRAPPING.sub("", text).removesuffix(".").removesuffix("。")


def _without_emphasis(match: re.Match[str]) -> str:
    underscored, keyword = match.groups()
    if underscored and underscored not in _DUNDERS:
        return underscored
    return keyword.lower() if keyword else match[0]


def _canonical_example(example: str) -> str:
    return "\n".join(line.rstrip() for line in straighten(example).split("\n") if line.strip())
