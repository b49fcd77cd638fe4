"""Brings a database up to date: numbered migrations for tables, and views made afresh when they change."""

import shutil
from pathlib import Path

from duckdb import DuckDBPyConnection

from ..engine.errors import InfrastructureError
from ..engine.records import digest

MIGRATIONS = Path(__file__).parent / "migrations"
VIEWS = Path(__file__).parent / "views"


def migrate(connection: DuckDBPyConnection, backup_folder: Path) -> None:
    scripts = {int(path.name[:3]): path for path in sorted(MIGRATIONS.glob("[0-9][0-9][0-9]_*.sql"))}
    version, views_digest = _state(connection)
    if version > max(scripts):
        raise InfrastructureError(
            f"The database has schema {version}, from a newer specloop; this one knows {max(scripts)}. "
            "Upgrade specloop. The database is untouched."
        )
    pending = [path for number, path in scripts.items() if number > version]
    views = [path.read_text(encoding="utf-8") for path in sorted(VIEWS.glob("*.sql"))]
    if not pending and views_digest == digest(views):
        return
    if pending and version:
        _back_up(connection, backup_folder / f"schema-{version}")
    connection.begin()
    for script in [*(path.read_text(encoding="utf-8") for path in pending), *views]:
        connection.execute(script)
    connection.execute("UPDATE schema_state SET version = ?, views_digest = ?", [max(scripts), digest(views)])
    connection.commit()


def _state(connection: DuckDBPyConnection) -> tuple[int, str]:
    if not connection.execute("SELECT 1 FROM duckdb_tables() WHERE table_name = 'schema_state'").fetchall():
        return 0, ""
    return connection.execute("SELECT version, views_digest FROM schema_state").fetchall()[0]


def _back_up(connection: DuckDBPyConnection, folder: Path) -> None:
    # Copying the file itself from this process would drop DuckDB's lock on it.
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    quoted = str(folder).replace("'", "''")
    connection.execute(f"EXPORT DATABASE '{quoted}' (FORMAT parquet)")
