"""The formats that a run can be written in."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from ..base.git import NoRepository, Repository
from ..core.report import Report
from ..spec.project import find_root
from .junit import junit
from .sarif import sarif
from .summary import markdown

Format = Literal["json", "junit", "sarif", "markdown"]
BY_SUFFIX: dict[str, Format] = {".json": "json", ".xml": "junit", ".sarif": "sarif", ".md": "markdown"}


def formatted(report: Report, format: Format, path: Path, fail_on: Collection[str] = ()) -> str:
    """`path` is what was verified."""
    if format == "json":
        return json.dumps(report.as_json(), indent=2, default=str) + "\n"
    write = {"junit": junit, "sarif": sarif, "markdown": markdown}[format]
    return write(report, fail_on, _folder_in_repository(path))


def _folder_in_repository(path: Path) -> str:
    try:
        prefix = Repository(find_root(path)).prefix.strip("/")
    except NoRepository:
        return ""
    return prefix and f"{prefix}/"
