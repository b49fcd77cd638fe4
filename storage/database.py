"""history.duckdb: folding the journal in, and reading."""

import json
import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from ..engine.errors import InfrastructureError, InputError
from .journal import Journal
from .schema import migrate

DATABASE_FILE = "history.duckdb"
SEGMENTS_PER_TRANSACTION = 500
PATIENCE_SECONDS = 10  # longer than another specloop holds the file to fold
_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}
_OPENS_IN_1_X_CLIENTS: dict[str, Any] = {"storage_compatibility_version": "v1.0.0"}

logger = logging.getLogger("specloop")


class DatabaseBusy(InfrastructureError):
    """Another process has the database open."""


class Result(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]

    def as_dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def fold(home: Path) -> None:
    """Move the journal into the database, or raise DatabaseBusy at once."""
    journal = Journal(home)
    with _connect(home, read_only=False) as connection:
        migrate(connection, home / "backups")
        segments = journal.segments()
        for start in range(0, len(segments), SEGMENTS_PER_TRANSACTION):
            _fold_segments(connection, journal, segments[start : start + SEGMENTS_PER_TRANSACTION])


def fold_if_free(home: Path) -> None:
    """A run never waits for the database or fails on it: its rows are safe in the journal."""
    try:
        fold(home)
    except DatabaseBusy:
        pass
    except (InfrastructureError, duckdb.Error, OSError) as error:
        logger.warning("The results stay in the journal for now. %s", error)


def query(home: Path, sql: str, parameters: Sequence[object] = ()) -> Result:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return _fold_and_read(home, sql, parameters)
        except DatabaseBusy:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def _fold_and_read(home: Path, sql: str, parameters: Sequence[object]) -> Result:
    try:
        fold(home)
    except DatabaseBusy:
        # Readers can share the file, but an answer without the waiting rows would mislead.
        if Journal(home).segments():
            raise
    with _connect(home, read_only=True) as connection:
        try:
            rows = connection.execute(sql, parameters).fetchall()
        except duckdb.Error as error:
            raise InputError(str(error)) from error
        return Result([column[0] for column in connection.description or []], rows)


def _connect(home: Path, *, read_only: bool) -> duckdb.DuckDBPyConnection:
    home.mkdir(parents=True, exist_ok=True)
    path = home / DATABASE_FILE
    try:
        return duckdb.connect(path, read_only=read_only, config=_OFFLINE | _OPENS_IN_1_X_CLIENTS)
    except duckdb.Error as error:
        if isinstance(error, duckdb.ConnectionException) or "lock" in str(error).replace(str(path), ""):
            raise DatabaseBusy(f"The database is in use; close it there and try again. {error}") from error
        raise InfrastructureError(f"{path} cannot be opened: {error}") from error


def _fold_segments(connection: duckdb.DuckDBPyConnection, journal: Journal, segments: list[Path]) -> None:
    connection.begin()
    try:
        _insert(connection, segments)
    except (ValueError, KeyError, duckdb.DataError, duckdb.IntegrityError, duckdb.ProgrammingError) as error:
        connection.rollback()
        if len(segments) > 1:
            for segment in segments:
                _fold_segments(connection, journal, [segment])
        else:
            journal.set_aside(segments[0])
            logger.warning("Moved %s to journal/unreadable: %s", segments[0].name, error)
        return
    connection.commit()
    for segment in segments:
        segment.unlink(missing_ok=True)


def _insert(connection: duckdb.DuckDBPyConnection, segments: list[Path]) -> None:
    import pyarrow

    entries = pyarrow.concat_tables(map(Journal.read, segments))
    entries = entries.append_column("position", pyarrow.array(range(len(entries)), pyarrow.int64()))
    connection.register("entries", entries)
    keys = dict(
        connection.execute(
            "SELECT table_name, constraint_column_names FROM duckdb_constraints() "
            "WHERE constraint_type = 'PRIMARY KEY'"
        ).fetchall()
    )
    for table in entries["table_name"].unique().to_pylist():
        key = ", ".join(f'"{column}"' for column in keys[table])
        types = {row[0]: row[1] for row in connection.execute(f'DESCRIBE "{table}"').fetchall()}
        connection.execute(
            f"""INSERT OR REPLACE INTO "{table}" BY NAME
            SELECT * EXCLUDE (journal_position) FROM (
                SELECT position AS journal_position, unnest(from_json(fields, '{json.dumps(types)}'))
                FROM entries WHERE table_name = ?
            ) QUALIFY row_number() OVER (PARTITION BY {key} ORDER BY journal_position DESC) = 1""",
            [table],
        )
