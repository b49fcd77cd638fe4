"""Globs over POSIX paths, with no file system."""

import re

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(glob: str, path: str) -> bool:
    """`*` stays within a folder and `**` does not. A folder matches all that is in it."""
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", re.sub(r"(\*\*/)+", "**/", glob).removeprefix("./").rstrip("/"))
    pattern = "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)
    return bool(re.fullmatch(f"{pattern}(?:/.*)?", path))
