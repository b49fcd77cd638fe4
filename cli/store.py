"""specloop export, and specloop prune"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..engine.base.errors import ExitStatus, InfrastructureError
from ..engine.base.files import specloop_home
from ..engine.base.wording import count
from ..engine.fleet.durations import parse_duration
from ..storage import export as exporting
from ..storage import prune as pruning
from ..storage.database import DATABASE_FILE
from .output import console, print_json, printable, table, warn

_Switch = Annotated[bool, Parameter(negative=())]


def export(
    output: Path | None = None,
    *,
    format: exporting.Format | None = None,
    force: _Switch = False,
    json: _Switch = False,
) -> ExitStatus:
    """Write a consistent snapshot of the record. Runs go on meanwhile.

    Parameters
    ----------
    output
        A DuckDB file, or a folder for Parquet files. By default specloop-export.duckdb or specloop-export/.
    format
        By default parquet for a folder or a name that ends in .parquet, else duckdb.
    force
        Replace an earlier export.
    json
        Print one JSON object.
    """
    format = format or (
        "parquet" if output and (output.is_dir() or output.suffix == ".parquet") else "duckdb"
    )
    output = output or Path("specloop-export.duckdb" if format == "duckdb" else "specloop-export")
    rows = exporting.export(specloop_home(), output, format, replace=force)
    if json:
        print_json({"path": output.resolve(), "format": format, "rows": rows})
    else:
        print(
            printable(f"Wrote {count(rows['runs'], 'run')}, {count(sum(rows.values()), 'row')}, to {output}")
        )
    return ExitStatus.OK


def prune(*, older_than: str = "30d", dry_run: _Switch = False, json: _Switch = False) -> ExitStatus:
    """Remove unused caches, and the prompts, replies and stage results of old runs.

    Verdicts, tests, evidence and history are kept.

    Parameters
    ----------
    older_than
        Such as 12h, 30d or 8w.
    dry_run
        Only show what would go.
    json
        Print one JSON object.
    """
    home, status = specloop_home(), ExitStatus.OK
    seconds = parse_duration(f"{older_than}d" if older_than.isdecimal() else older_than, "--older-than")
    freed = pruning.prune_files(home, seconds, dry_run=dry_run)
    try:
        if (home / DATABASE_FILE).exists():
            freed.append(pruning.prune_artifacts(home, seconds, dry_run=dry_run))
    except InfrastructureError as error:
        warn(f"The database was not pruned. {error}")
        status = error.exit_status
    freed = [each for each in freed if each.items]
    if json:
        print_json({"dry_run": dry_run, "removed": [each._asdict() for each in freed]})
    elif freed:
        _show(freed, "Would remove" if dry_run else "Removed")
    else:
        print(printable(f"Nothing to remove in {home}."))
    return status


def _show(freed: list[pruning.Freed], heading: str) -> None:
    from rich.filesize import decimal

    rows = table(heading, "Items", "Size")
    for each in freed:
        rows.add_row(each.what, f"{each.items:,}", decimal(each.size))
    console().print(rows)
