"""Records kept on disk as JSON, by a key that covers all they depend on."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from .files import write_atomically

R = TypeVar("R", bound=BaseModel)


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str, kind: type[R]) -> R | None:
        try:
            return kind.model_validate_json(self._path(key).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def put(self, key: str, value: BaseModel) -> None:
        write_atomically(self._path(key), value.model_dump_json())

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
