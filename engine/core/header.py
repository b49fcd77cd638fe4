"""The comment that opens every test file specloop writes, and says what the file was written for."""

import json
import re
import textwrap
from typing import NamedTuple

GENERATED_FOLDER = "tests/spec"
MARK = "# Written by specloop"
_SUBJECT = re.compile(rf"{MARK} for (\[.*\])\r?\n")
_EXAMPLES = re.compile(rf'{MARK} from the examples in ("(?:[ !#-\[\]-~]|\\["\\]|\\u[0-9a-f]{{4}})*")\r?\n')


class WrittenFor(NamedTuple):
    spec: str
    requirement_id: str
    fingerprint: str


def header_for(subject: WrittenFor, wording: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in wording)
    quoted = textwrap.fill(printable, width=100, initial_indent="# ", subsequent_indent="# ")
    return f"{MARK} for {json.dumps(list(subject))}\n#\n{quoted}\n\n"


def examples_header(spec: str) -> str:
    return f"{MARK} from the examples in {json.dumps(spec)}\n\n"


def spec_of(source: str) -> str | None:
    if found := _EXAMPLES.match(source):
        return json.loads(found[1])
    subject = subject_of(source)
    return subject.spec if subject else None


def is_generated(source: str) -> bool:
    return source.startswith(MARK)


def subject_of(source: str) -> WrittenFor | None:
    """None for a file of the project's own, and for the file that holds a spec's examples."""
    found = _SUBJECT.match(source)
    try:
        return WrittenFor(*json.loads(found[1])) if found else None
    except (ValueError, TypeError):
        return None


def without_header(source: str) -> str:
    return re.sub(r"\A(#.*\n)+\n?", "", source) if is_generated(source) else source
