"""The base of every record, and content hashing."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python


class Record(BaseModel):
    # Schemas are built on first use, so that commands pay only for the records they touch.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def as_json(record: BaseModel) -> str:
    """Keeps lone surrogates, as in a file name that is not UTF-8. Pydantic's own JSON does not."""
    text = json.dumps(
        record.model_dump(), separators=(",", ":"), ensure_ascii=False, default=to_jsonable_python
    )
    return text.encode(errors="backslashreplace").decode()


def digest(*parts: object) -> str:
    """SHA-256 of the parts as canonical JSON: the same in every process."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:20]


def _plain(value: object) -> Any:
    if isinstance(value, BaseModel):
        return json.loads(as_json(value))
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    raise TypeError(f"{type(value).__name__} has no stable hash")
