"""A reply's JSON schema in words, which small models follow better than the schema itself."""

import json
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]


def outline(schema: Schema) -> str:
    return "\n".join(_lines(schema, schema.get("$defs", {}), ()))


def field_names(schema: Schema) -> list[str]:
    """Of the reply and of every record in it. Unlike the schema, they do not vary with pydantic's version."""
    records = [schema, *schema.get("$defs", {}).values()]
    return sorted({name for record in records for name in record.get("properties", {})})


def _lines(schema: Schema, definitions: Schema, within: tuple[str, ...]) -> Iterator[str]:
    if name := _reference(schema):
        if name not in within:
            yield from _lines(definitions[name], definitions, (*within, name))
        return
    for field, value in schema.get("properties", {}).items():
        meaning = " ".join(value.get("description", "").split())
        yield f'- "{field}" ({_kind(value, definitions)}){": " if meaning else ""}{meaning}'
        yield from (f"  {line}" for line in _lines(value, definitions, within))
    for inner in [*_options(schema), *([schema["items"]] if "items" in schema else [])]:
        yield from _lines(inner, definitions, within)


def _kind(schema: Schema, definitions: Schema) -> str:
    if name := _reference(schema):
        return _kind(definitions[name], definitions)
    if "const" in schema or "enum" in schema:
        values = schema["enum"] if "enum" in schema else [schema["const"]]
        return " or ".join(json.dumps(value, ensure_ascii=False) for value in values)
    if options := _options(schema):
        return " or ".join(_kind(option, definitions) for option in options)
    if "items" in schema:
        return f"list, each {_kind(schema['items'], definitions)}"
    return str(schema.get("type", "any value"))


def _reference(schema: Schema) -> str:
    return schema.get("$ref", "").rpartition("/")[2]


def _options(schema: Schema) -> list[Schema]:
    return schema.get("anyOf") or schema.get("oneOf") or []
