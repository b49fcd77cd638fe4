"""A model may only point at words that the author wrote."""

import re
import unicodedata

MIN_QUOTE_CHARACTERS = 4
_TYPOGRAPHY = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "`": None, "*": None})


def occurs(quote: str, text: str) -> bool:
    wanted = _bare(quote).strip(".,;:\"'")
    return len(wanted) >= MIN_QUOTE_CHARACTERS and wanted in _bare(text)


def _bare(text: str) -> str:
    unquoted = re.sub(r"(?m)^[ \t]*> ", "", text)
    return "".join(unicodedata.normalize("NFKC", unquoted).translate(_TYPOGRAPHY).casefold().split())
