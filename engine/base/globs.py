"""Globs over POSIX paths, with no file system."""

import re
from functools import lru_cache

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(glob: str, path: str) -> bool:
    """`*` stays within a folder and `**` does not. A folder matches all that is in it."""
    return bool(_compiled(glob).fullmatch(path))


@lru_cache(1024)
def _compiled(glob: str) -> re.Pattern[str]:
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", re.sub(r"(\*\*/)+", "**/", glob).removeprefix("./").rstrip("/"))
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts) + "(?:/.*)?")
