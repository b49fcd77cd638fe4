"""A reply's JSON schema in words, which small models follow better than the schema itself."""

import json
from typing import Any

Schema = dict[str, Any]


def outline(schema: Schema) -> str:
    """A template, then what its fields mean. Its placeholders are not JSON, so an echo is not accepted."""
    meanings = [
        f"- {name}: {' '.join(field['description'].split())}"
        for name, field in _fields(schema)
        if "description" in field
    ]
    return "\n".join([_template(schema, schema.get("$defs", {}), ()), *meanings])


def field_names(schema: Schema) -> list[str]:
    """Of the reply and of every record in it. Unlike the schema, they do not vary with pydantic's version."""
    return sorted({name for name, _ in _fields(schema)})


def _fields(schema: Schema) -> list[tuple[str, Schema]]:
    records = [schema, *schema.get("$defs", {}).values()]
    return [field for record in records for field in record.get("properties", {}).items()]


def _template(schema: Schema, definitions: Schema, within: tuple[str, ...]) -> str:
    def inner(part: Schema) -> str:
        return _template(part, definitions, within)

    if name := schema.get("$ref", "").rpartition("/")[2]:
        return "<object>" if name in within else _template(definitions[name], definitions, (*within, name))
    if "const" in schema or "enum" in schema:
        values = schema["enum"] if "enum" in schema else [schema["const"]]
        return " or ".join(json.dumps(value, ensure_ascii=False) for value in values)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(map(inner, options))
    if "properties" in schema:
        return (
            "{" + ", ".join(f'"{name}": {inner(part)}' for name, part in schema["properties"].items()) + "}"
        )
    if "items" in schema:
        return f"[{inner(schema['items'])}, ...]"
    return "null" if schema.get("type") == "null" else f"<{schema.get('type', 'any value')}>"
