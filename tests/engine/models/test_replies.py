from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import Field
from specloop.engine.base.records import Record
from specloop.engine.models.replies import NOT_JSON, Malformed, read_reply
from specloop.engine.models.schema import field_names, outline


class Case(Record):
    kind: Literal["edge", "plain"] = Field(description="Why it\n  is tried.")
    value: int | list[str] | None = None
    parts: list["Case"] = []


class Suite(Record):
    code: str = Field(default="unset", min_length=1)
    cases: list[Case] = []


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff {"code": "x"}\n',
        '```json\r\n{"code": "x"}\r\n```',
        'Use {braces} and {"like": ...}:\n```\n{"code": "x"}\n```\nDone {"a"',
        'Here it is: {"code": "x"}. I hope {this} helps.',
        '<think>Perhaps {"code": </think>{"code": "x"}',
        '{"code": "draft"} No, rather: {"code": "x"}',
        '{"code": "x"} which fits {"type": "object"}',
    ],
)
def test_the_object_is_found(text):
    assert read_reply(text, Suite).code == "x"


def test_real_line_breaks_in_a_string():
    assert read_reply('{"code": "a\n\tb"}', Suite).code == "a\n\tb"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Use a dict such as {}.",
        '{"code": "d = {}", "cases": [{"code": "inner"}',
        'Sure: {"code": "say "hi"", "cases": [{"code": "inner"}]}',
        '{"code": "\\ud800"}',
        '{"code": ' + "[" * 100_000,
        outline(Suite.model_json_schema()),
    ],
    ids=lambda text: text[:20],
)
def test_no_piece_of_a_broken_reply_passes_for_the_reply(text):
    with pytest.raises(Malformed) as complaint:
        read_reply(text, Suite)
    assert str(complaint.value) == NOT_JSON


def test_complaints_are_in_our_own_words():
    with pytest.raises(Malformed) as complaint:
        read_reply('{"code": "", "cases": [{"value": {}}, {"kind": "odd", "note": 1}, 3]}', Suite)
    assert str(complaint.value).splitlines() == [
        "`cases.0.kind` is missing.",
        "`cases.0.value` must be a list.",
        "`cases.0.value` must be an integer.",
        "`cases.1.kind` must be one of the allowed values.",
        "`cases.1.note` is not a field of the reply.",
        "`cases.2` must be an object.",
        "`code` must keep to min_length = 1.",
    ]


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from(["```json\n", "```", "{", "}", '"', "\\", "\n", "é", "</think>"]), min_size=1),
    st.sampled_from(["%s", "```json\n%s\n```", "Here: %s Thanks."]),
)
def test_any_code_comes_back_unchanged(pieces, wrapping):
    suite = Suite(code="".join(pieces))
    assert read_reply(wrapping % suite.model_dump_json(indent=1), Suite) == suite


def test_schema_in_words():
    schema = Suite.model_json_schema()
    assert outline(schema).splitlines() == [
        '{"code": <string>, "cases": [{"kind": "edge" or "plain",'
        ' "value": <integer> or [<string>, ...] or null, "parts": [<object>, ...]}, ...]}',
        "- kind: Why it is tried.",
    ]
    assert field_names(schema) == ["cases", "code", "kind", "parts", "value"]
