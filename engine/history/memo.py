"""What was worked out before, kept on disk. One file, since a history makes thousands of small entries.

It is only a cache: if it is missing, locked, read-only or damaged, the work is done again.
"""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

PATIENCE_SECONDS = 2

T = TypeVar("T")


class Memo:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._unsaved: dict[str, str] = {}
        self._reader: sqlite3.Connection | None = None
        with suppress(sqlite3.Error):
            self._reader = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=PATIENCE_SECONDS)

    def get(self, key: str, kind: type[T]) -> T | None:
        key = ascii(key)  # it may hold a file name that is not UTF-8
        text = self._unsaved.get(key)
        if text is None and self._reader:
            try:
                rows = self._reader.execute("SELECT value FROM memo WHERE key = ?", [key]).fetchall()
                text = rows[0][0] if rows else None
            except sqlite3.Error:
                self._stop_reading()
        try:
            return reviver(kind)(json.loads(text)) if text else None
        except (ValueError, TypeError):
            return None

    def put(self, key: str, value: object) -> None:
        self._unsaved[ascii(key)] = json.dumps(value, separators=(",", ":"), check_circular=False)

    def close(self) -> None:
        """Saves all that was put, or none of it."""
        self._stop_reading()
        if self._unsaved:
            with suppress(sqlite3.Error, OSError):
                self._save()

    def _save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=PATIENCE_SECONDS)) as connection, connection:
                connection.execute("CREATE TABLE IF NOT EXISTS memo (key TEXT PRIMARY KEY, value TEXT)")
                connection.executemany("INSERT OR REPLACE INTO memo VALUES (?, ?)", self._unsaved.items())
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self.path.unlink()

    def _stop_reading(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None


@cache
def reviver(kind: Any) -> Callable[[Any], Any]:
    """Turns JSON's lists back into tuples and named tuples. Building pydantic's schemas for these would
    take a tenth of the time that `check` has."""
    origin, arguments = get_origin(kind), get_args(kind)
    if hasattr(kind, "_fields"):
        return _record_reviver(kind._make, list(get_type_hints(kind).values()))
    if origin in (Union, UnionType):
        present = reviver(arguments[0])
        return _same if present is _same else lambda value: None if value is None else present(value)
    if origin is dict:
        item = reviver(arguments[1])
        return _same if item is _same else lambda value: {name: item(each) for name, each in value.items()}
    if origin is tuple and arguments[-1] is not ...:
        return _record_reviver(tuple, arguments)
    if origin in (tuple, list):
        item = reviver(arguments[0])
        return origin if item is _same else lambda value: origin(map(item, value))
    return _same


def _record_reviver(make: Callable[[Any], Any], kinds: Any) -> Callable[[Any], Any]:
    nested = [(index, revive) for index, revive in enumerate(map(reviver, kinds)) if revive is not _same]

    def revive_fields(value: list[Any]) -> Any:
        for index, revive in nested:
            value[index] = revive(value[index])
        return make(value)

    return revive_fields if nested else make


def _same(value: Any) -> Any:
    return value
