"""specloop.lock: the evidence that lets a fresh clone verify with no model."""

import json
from pathlib import Path

from pydantic import ValidationError

from .errors import InputError
from .files import write_atomically
from .history.records import Acknowledgement
from .records import Record
from .testgen.records import Proposal
from .validation.records import Proof

LOCK_FILE = "specloop.lock"
LOCK_VERSION = 1


class Lock(Record):
    version: int = LOCK_VERSION
    acknowledgements: list[Acknowledgement] = []
    files: dict[str, str] = {}
    """The hash of each file as specloop wrote it: one that differs was edited, and is never overwritten."""
    interfaces: dict[str, Proposal] = {}
    """By spec: the interface that a model proposed for code still to be written."""
    proofs: list[Proof] = []


def parse_lock(data: bytes) -> Lock:
    try:
        fields = json.loads(data)
    except ValueError as error:
        cause = "it has unresolved merge conflicts" if b"<<<<<<<" in data else f"it is not JSON ({error})"
        raise _unreadable(cause) from error
    version = fields.get("version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > LOCK_VERSION:
        raise InputError(
            f"{LOCK_FILE} has format {version}, from a newer specloop. Upgrade specloop to read it."
        )
    try:
        return Lock.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise _unreadable(f"{'.'.join(map(str, first['loc'])) or 'its content'}: {first['msg']}") from error


def read_lock(root: Path) -> Lock:
    path = root / LOCK_FILE
    return parse_lock(path.read_bytes()) if path.is_file() else Lock()


def write_lock(root: Path, lock: Lock) -> None:
    ordered = Lock(
        acknowledgements=sorted(lock.acknowledgements, key=lambda each: (each.spec, each.requirement_id)),
        files=dict(sorted(lock.files.items())),
        interfaces=dict(sorted(lock.interfaces.items())),
        proofs=sorted(lock.proofs, key=lambda each: (each.spec, each.requirement_id)),
    )
    fields = {"version": LOCK_VERSION} | ordered.model_dump(mode="json", exclude_defaults=True)
    content = (json.dumps(fields, indent=2, ensure_ascii=False) + "\n").encode()
    path = root / LOCK_FILE
    if not path.is_file() or path.read_bytes() != content:
        write_atomically(path, content)


def _unreadable(cause: str) -> InputError:
    return InputError(f"{LOCK_FILE} cannot be read: {cause}. Restore it from git.")
