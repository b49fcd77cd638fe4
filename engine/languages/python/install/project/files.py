"""Reading a tree's files, whatever they name and however they were saved."""

import codecs
import configparser
import os
import posixpath
import tomllib
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from .....base.errors import InputError

_parse_toml = lru_cache(32)(tomllib.loads)  # a pyproject.toml is asked for a dozen times


class Folder:
    """A folder of the tree. Paths that lead out of the tree name nothing."""

    def __init__(self, tree: Path, path: str = ".", opened: set[str] | None = None) -> None:
        self.tree = tree
        self.path = path
        self.opened = set() if opened is None else opened
        """The files read through this folder, or through one reached from it."""

    def at(self, path: str) -> "Folder":
        """Another folder, by its path from the tree's root."""
        return Folder(self.tree, path, self.opened)

    def ancestors(self) -> list["Folder"]:
        return [self.at(str(parent)) for parent in PurePosixPath(self.path).parents]

    def locate(self, path: str) -> str | None:
        """From the tree's root, if it lies in the tree."""
        joined = posixpath.normpath(posixpath.join(self.path, path.replace("\\", "/")))
        if joined.split("/")[0] in ("", "..") or "\0" in joined:
            return None
        inside = Path(os.path.realpath(self.tree / joined)).is_relative_to(os.path.realpath(self.tree))
        return joined if inside else None

    def is_folder(self, path: str) -> bool:
        return bool((found := self.locate(path)) and (self.tree / found).is_dir())

    def is_file(self, path: str) -> bool:
        return bool((found := self.locate(path)) and (self.tree / found).is_file())

    def glob(self, pattern: str) -> list[str]:
        found = self.locate(pattern)
        if found in (None, "."):
            return []
        here = self.tree / self.path
        return sorted(posixpath.relpath(match, here) for match in self.tree.glob(found))

    def text(self, path: str) -> str:
        """Empty for a missing file."""
        if not self.is_file(path):
            return ""
        self.opened.add(found := str(self.locate(path)))
        content = (self.tree / found).read_bytes()
        # PowerShell's `pip freeze >` writes UTF-16.
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return content.decode("utf-16" if wide else "utf-8-sig", errors="replace").replace("\r\n", "\n")

    def toml(self, path: str) -> dict[str, Any]:
        """The tables are shared between callers, so do not change them."""
        try:
            return _parse_toml(self.text(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{self.locate(path)} is not valid TOML: {error}") from error

    def ini(self, path: str) -> dict[str, dict[str, str]]:
        parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
        try:
            parser.read_string(self.text(path), source=path)
        except configparser.Error as error:
            raise InputError(f"{self.locate(path)} cannot be read: {error}") from error
        return {name: {key: value or "" for key, value in parser[name].items()} for name in parser.sections()}


def dig(table: Any, path: str, default: Any) -> Any:
    """The value under a dotted path, if it has the type of `default`."""
    for key in path.split("."):
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, type(default)) else default


def lines(value: str | list[str]) -> list[str]:
    """The items of a list or of a block of text, without comments."""
    items = value.splitlines() if isinstance(value, str) else value
    stripped = (f" {item}".replace("\t#", " #").partition(" #")[0].strip() for item in items)
    return [item for item in stripped if item]
