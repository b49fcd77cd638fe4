"""Finding the JSON in a reply, and saying what is wrong with it.

Complaints go into later prompts and so into the keys of recordings: none uses pydantic's or Python's wording.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

T = TypeVar("T", bound=BaseModel)

MAX_FAULTS = 10
NOT_JSON = (
    "It is not one complete, valid JSON object. Inside strings, escape every double quote and backslash."
)

_DECODER = json.JSONDecoder(strict=False)  # models leave real line breaks in strings of code
_THINKING = re.compile(r"\A\s*<(think|thinking)>.*?</\1>", re.DOTALL)
_FENCED = re.compile(r"^[ \t]*```(?:json)?\s*\{", re.MULTILINE | re.IGNORECASE)
_OBJECT = re.compile(r'\{\s*"')
_KINDS = {
    "string": "a string",
    "int": "an integer",
    "float": "a number",
    "bool": "true or false",
    "list": "a list",
    "tuple": "a list",
    "model": "an object",
    "literal": "one of the allowed values",
    "enum": "one of the allowed values",
}
_LIMITS = ("min_length", "max_length", "gt", "ge", "lt", "le", "pattern")


class Malformed(Exception):
    """Its message is the complaint to the model."""


def read_reply(text: str, reply: type[T]) -> T:
    """The last object in the text that fits, since a model that writes two is correcting itself."""
    complaints = []
    for found in reversed(_objects(text)):
        try:
            return reply.model_validate_json(json.dumps(found))
        except ValidationError as error:
            faults = sorted({_fault(fault, found) for fault in error.errors()})
            complaints.append("\n".join(faults[:MAX_FAULTS]))
    raise Malformed(complaints[0] if complaints else NOT_JSON)


def read_arguments(text: str, name: str, tool: type[T]) -> T:
    """Of a native tool call, as the record whose `tool` field is that name."""
    try:
        found = _DECODER.decode(text)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise Malformed(NOT_JSON)
    return read_reply(json.dumps(found | {"tool": name}), tool)


def _objects(text: str) -> list[Any]:
    """Outermost objects only: a piece of a broken reply must never pass for the reply."""
    text = _THINKING.sub("", text).lstrip("\ufeff \t\r\n")
    found, position = [], 0
    try:
        if text.startswith("{"):
            value, position = _DECODER.raw_decode(text)
            found.append(value)
        opening = _FENCED if _FENCED.search(text, position) else _OBJECT
        while match := opening.search(text, position):
            value, position = _DECODER.raw_decode(text, text.index("{", match.start()))
            found.append(value)
    except (ValueError, RecursionError):
        return []
    return found


def _fault(fault: Mapping[str, Any], found: Any) -> str:
    kind, context = fault["type"], fault.get("ctx", {})
    if kind == "json_invalid":
        return NOT_JSON
    if kind == "missing":
        return f"{_place([*_path(fault['loc'][:-1], found), fault['loc'][-1]])} is missing."
    place = _place(_path(fault["loc"], found))
    if kind == "extra_forbidden":
        return f"{place} is not a field of the reply."
    if kind in ("value_error", "assertion_error"):
        return f"{place}: {context['error']}"
    if limit := next((name for name in _LIMITS if name in context), None):
        return f"{place} must keep to {limit} = {context[limit]}."
    return f"{place} must be {_KINDS.get(kind.partition('_')[0], 'as the schema says')}."


def _path(location: tuple[Any, ...], value: Any) -> list[str | int]:
    """The steps that exist in the reply, without pydantic's names for the branches of a union."""
    path = []
    for step in location:
        steps = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
        if step in steps:
            path.append(step)
            value = value[step]
    return path


def _place(path: list[str | int]) -> str:
    return f"`{'.'.join(map(str, path))}`" if path else "The object"
