"""What stages return, and how Prefect's cache stores it."""

import json
from collections.abc import Iterator
from typing import Literal

from prefect.serializers import Serializer

from ..engine.base.records import Record, as_json


class Failure(Record):
    """Prefect stores a failed task's exception too, under a key that nothing reads."""

    error: str


class RecordSerializer(Serializer):
    """JSON instead of a pickle, and only ever read into one of specloop's own records."""

    type: Literal["specloop-record"] = "specloop-record"  # pyright: ignore[reportIncompatibleVariableOverride]

    def dumps(self, obj: Record | BaseException) -> bytes:
        if isinstance(obj, BaseException):
            obj = Failure(error=type(obj).__name__)
        return json.dumps([_name_of(type(obj)), json.loads(as_json(obj))]).encode()

    def loads(self, blob: bytes) -> Record:
        name, fields = json.loads(blob)
        return next(kind for kind in _kinds(Record) if _name_of(kind) == name).model_validate(fields)


def _kinds(base: type[Record]) -> Iterator[type[Record]]:
    for kind in base.__subclasses__():
        yield kind
        yield from _kinds(kind)


def _name_of(kind: type[Record]) -> str:
    return f"{kind.__module__}.{kind.__name__}"
