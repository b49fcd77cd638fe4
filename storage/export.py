"""A consistent copy of the record, to open with any tool while runs go on."""

import shutil
import tempfile
from pathlib import Path
from typing import Literal

import duckdb

from ..engine.base.errors import InfrastructureError, InputError
from . import database
from .schema import literal, primary_keys

Format = Literal["duckdb", "parquet"]


def with_defaults(target: Path | None, form: Format | None) -> tuple[Path, Format]:
    """The target's name suggests the format, and the format a name."""
    form = form or ("parquet" if target and (target.is_dir() or target.suffix == ".parquet") else "duckdb")
    return target or Path("specloop-export.duckdb" if form == "duckdb" else "specloop-export"), form


def export(home: Path, target: Path, form: Format, *, replace: bool = False) -> dict[str, int]:
    """Returns the rows of each table. `target` appears whole or not at all."""
    target = target.expanduser().resolve()
    _check(home, target, form, replace=replace)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=target.parent, prefix=".specloop-export-")
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from error
    try:
        with scratch, database.reading(home) as connection:
            partial = Path(scratch.name) / "snapshot"
            rows = (_as_duckdb if form == "duckdb" else _as_parquet)(connection, partial)
            if target.is_dir():
                shutil.move(target, Path(scratch.name) / "replaced")
            target.with_name(f"{target.name}.wal").unlink(missing_ok=True)
            partial.replace(target)
    except (OSError, duckdb.Error) as error:
        raise InfrastructureError(f"{target} could not be written: {error}") from error
    return rows


def _check(home: Path, target: Path, form: Format, *, replace: bool) -> None:
    if target == home / database.DATABASE_FILE or target.is_relative_to((home / "journal").resolve()):
        raise InputError(f"{target} is the record itself. Name another place.")
    if target.is_dir():
        content = list(target.iterdir())
        if form == "duckdb":
            raise InputError(f"{target} is a folder. Name a file, or add --format parquet.")
        if any(each.suffix != ".parquet" or each.is_dir() for each in content):
            raise InputError(f"{target} holds other files than an export's. Name a new or empty folder.")
        if content and not replace:
            raise InputError(f"{target} is not empty. --force replaces it.")
    elif target.exists() and form == "parquet":
        raise InputError(f"{target} is a file, and a Parquet export is a folder with a file for each table.")
    elif target.exists() and not replace:
        raise InputError(f"{target} exists. --force replaces it.")


def _as_parquet(connection: duckdb.DuckDBPyConnection, folder: Path) -> dict[str, int]:
    folder.mkdir()
    rows = {}
    for (name,) in connection.execute("SHOW TABLES").fetchall():
        file = literal(folder / f"{name}.parquet")
        rows[name] = connection.execute(f'COPY (FROM "{name}") TO {file} (COMPRESSION zstd)').fetchall()[0][0]
    return rows


def _as_duckdb(connection: duckdb.DuckDBPyConnection, path: Path) -> dict[str, int]:
    database.create(path)
    rows = {}
    with duckdb.connect(path) as copy:
        for table in primary_keys(copy):
            copy.register("source", connection.sql(f'FROM "{table}"').to_arrow_reader(100_000))
            rows[table] = copy.execute(f'INSERT INTO "{table}" BY NAME FROM source').fetchall()[0][0]
        copy.execute("CHECKPOINT")
    return rows
