"""The code to draft a spec of. It is read, and never run."""

import os
from pathlib import Path

from ..base.errors import InputError
from ..base.records import Record
from ..core.language import Language
from ..core.targets import split_target
from ..spec.discovery import spec_paths
from ..spec.project import enclosing_project

MAX_FILE_BYTES = 2**21
MAX_CHARACTERS = 60_000  # more would not get a careful reading, nor its draft a careful review


class Target(Record):
    root: Path
    name: str
    """As a spec's `targets` gives it."""
    source: str
    symbols: list[str]
    docstrings: str

    @property
    def usual_spec(self) -> Path:
        path, symbol = split_target(self.name)
        file = self.root / path
        stem = symbol or (file.parent.name if file.stem.startswith("__") else file.stem)
        # A name such as tasks.md would be taken for a spec's companion.
        return self.root / next(iter(spec_paths([f"specs/{stem}.md"])), f"specs/{stem}/spec.md")


def read_target(target: str, language: Language) -> Target:
    given, symbol = split_target(target)
    if not (given.endswith(language.suffix) and os.path.isfile(given)):  # noqa: PTH113 (Path raises on a long name)
        raise InputError(f"{given} is not a Python file. Give FILE.py or FILE.py::NAME.")
    file = Path(given).resolve()
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{given} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB.")
    root = enclosing_project(file.parent) or (Path.cwd() if file.is_relative_to(Path.cwd()) else file.parent)
    path = file.relative_to(root).as_posix()
    code = language.open(root, [path])
    try:
        (defined, docstrings), source = code.describe(path), code.source(path)
    except OSError as error:
        raise InputError(f"{given} cannot be read: {error.strerror}.") from None

    public = [name for name in defined if not name.startswith("_")]
    if symbol and symbol not in defined:
        raise InputError(
            f"{path} defines no {symbol} at its top level. It has: {', '.join(public) or 'nothing'}."
        )
    if not (symbol or public):
        raise InputError(f"{path} has no public function or class to describe.")
    if symbol and len(source) > MAX_CHARACTERS:
        source = defined[symbol]
    if len(source) > MAX_CHARACTERS:
        cure = "" if symbol else f" Name one function or class, as in {given}::{public[0]}."
        raise InputError(f"{target} is longer than the limit of {MAX_CHARACTERS:,} characters.{cure}")
    return Target(
        root=root,
        name=f"{path}::{symbol}" if symbol else path,
        source=source,
        symbols=[symbol] if symbol else public,
        docstrings=docstrings,
    )
