"""Rows on their way to the database.

DuckDB admits one process at a time, so a run only ever appends Parquet segments here.
"""

import io
import json
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.files import write_atomically

if TYPE_CHECKING:
    import pyarrow

Row = Mapping[str, object]
Rows = Mapping[str, Sequence[Row]]


class Journal:
    def __init__(self, home: Path) -> None:
        self.folder = home / "journal"

    def append(self, rows: Rows) -> None:
        """All of the rows or none. Of two rows with one primary key, the later wins."""
        import pyarrow
        import pyarrow.parquet

        entries = [(table, _as_json(row)) for table, each in rows.items() for row in each]
        if not entries:
            return
        segment = io.BytesIO()
        tables, encoded = zip(*entries, strict=True)
        columns = {
            "table_name": pyarrow.array(tables),
            "fields": pyarrow.array(encoded, pyarrow.large_string()),
        }
        pyarrow.parquet.write_table(
            pyarrow.table(columns), segment, compression="zstd", write_page_checksum=True
        )
        write_atomically(
            self.folder / f"{time.time_ns()}-{uuid.uuid4().hex[:12]}.parquet", segment.getvalue()
        )

    def segments(self) -> list[Path]:
        return sorted(self.folder.glob("*.parquet"))

    @staticmethod
    def read(segment: Path) -> "pyarrow.Table":
        """Raises ValueError for a damaged segment."""
        import pyarrow
        import pyarrow.parquet

        content = pyarrow.BufferReader(segment.read_bytes())
        try:
            return pyarrow.parquet.ParquetFile(content, page_checksum_verification=True).read()
        except OSError as error:
            raise ValueError(str(error)) from error

    def set_aside(self, segment: Path) -> None:
        """Keep a segment that cannot be folded in, where it blocks no other."""
        (self.folder / "unreadable").mkdir(exist_ok=True)
        segment.replace(self.folder / "unreadable" / segment.name)


def _as_json(row: Row) -> str:
    # Lone surrogates, from odd file names or test output, are not valid in DuckDB's text.
    return json.dumps(row, ensure_ascii=False, default=str).encode(errors="replace").decode()
