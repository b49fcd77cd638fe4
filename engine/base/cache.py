"""Records kept on disk as JSON, by a key that covers all they depend on."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from .files import write_atomically
from .records import as_json

R = TypeVar("R", bound=BaseModel)


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str, kind: type[R]) -> R | None:
        try:
            return kind.model_validate(json.loads(self._path(key).read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def put(self, key: str, value: BaseModel) -> None:
        write_atomically(self._path(key), as_json(value))

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
