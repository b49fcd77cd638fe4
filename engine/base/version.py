"""A hash of specloop's own logic, for cache keys."""

from functools import cache
from pathlib import Path

from .records import digest


@cache
def engine_digest() -> str:
    """Prompts and helpers included. After an upgrade tasks run again, but model calls stay cached."""
    folder = Path(__file__).parents[1]
    return digest([path.read_bytes() for path in sorted(folder.rglob("*")) if path.suffix in (".py", ".j2")])
