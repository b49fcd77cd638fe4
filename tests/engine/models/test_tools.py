import json
from typing import Literal

import pytest
from specloop.engine.base.records import Record
from specloop.engine.base.settings import Budget
from specloop.engine.core.calls import Message, OverBudget, Prompt
from specloop.engine.models.dialogue import Dialogue, Mistake


class Add(Record):
    """Add
    numbers."""

    tool: Literal["add"]
    numbers: list[int]
    note: str | None = None


class Stop(Record):
    """Stop."""

    tool: Literal["stop"]


OPENING = Prompt(role="agent", step="work", system="You add.", messages=[Message(role="user", text="2 + 2?")])
CALLS = (("add", '{"numbers": [2, 2]}'), ("stop", ""))
ACTIONS = [Add(tool="add", numbers=[2, 2]), Stop(tool="stop")]
STRUCTURED = json.dumps({"actions": [{"tool": "add", "numbers": [2, 2]}, {"tool": "stop"}]})


def talk(asker):
    dialogue = Dialogue(asker.models, OPENING, [Add, Stop])
    first = dialogue.listen()
    dialogue.tell(["4", ""][: len(first[1])])
    return first, dialogue.listen()


def test_geminis_signature_goes_back_with_its_call(connect, server):
    server.queue("Adding.", calls=CALLS, fault="signed")
    talk(connect())
    signed, unsigned = server.requests[1]["messages"][2]["tool_calls"]
    assert signed["extra_content"] == {"google": {"thought_signature": "signed"}}
    assert "extra_content" not in unsigned


def test_calls_and_results_go_in_each_protocols_own_form(connect, server, form):
    server.queue("Adding.", calls=CALLS)
    server.queue("It is 4.")
    asker = connect(f"{form}:small")

    assert talk(asker) == (("Adding.", ACTIONS), ("It is 4.", []))

    first, second = server.requests
    numbers = {"items": {"type": "integer"}, "type": "array"}
    schema = {
        "type": "object",
        "properties": {"numbers": numbers, "note": {"type": "string"}},
        "required": ["numbers"],
    }
    tool = {"name": "add", "description": "Add numbers."}
    assert not {"output_config", "text", "response_format"} & set(first)
    if form == "anthropic":
        assert first["tools"][0] == tool | {"input_schema": schema}
        _, reply, results = second["messages"]
        assert reply["content"] == [
            {"type": "thinking", "thinking": '{"total": 99}', "signature": "signed"},
            {"type": "text", "text": "Adding."},
            {"type": "tool_use", "id": "id0", "name": "add", "input": {"numbers": [2, 2]}},
            {"type": "tool_use", "id": "id1", "name": "stop", "input": {}},
        ]
        assert results["role"] == "user"
        assert results["content"][0] == {"type": "tool_result", "tool_use_id": "id0", "content": "4"}
        assert json.dumps(second["messages"]).count("cache_control") == 1
    elif form == "openai":
        assert first["tools"][0] == tool | {"type": "function", "strict": False, "parameters": schema}
        _, reasoning, _, call, _, result, _ = second["input"]
        assert (reasoning["encrypted_content"], call["call_id"], second["store"]) == ("signed", "id0", False)
        assert result == {"type": "function_call_output", "call_id": "id0", "output": "4"}
    else:
        assert first["tools"][0] == {"type": "function", "function": tool | {"parameters": schema}}
        _, _, reply, result, _ = second["messages"]
        assert reply["tool_calls"][0]["function"] == {"name": "add", "arguments": '{"numbers": [2, 2]}'}
        assert result == {"role": "tool", "tool_call_id": "id0", "content": "4"}
    assert (
        asker.calls[0].reply
        == asker.calls[1].prompt.messages[1].text
        == 'Adding.\nadd({"numbers": [2, 2]})\nstop({})'
    )


def test_tool_calls_are_budgeted_cached_and_replayed(connect, server, form, tmp_path):
    with pytest.raises(OverBudget):
        talk(connect(f"{form}:small", budget=Budget(tokens=8100)))
    server.queue("", calls=CALLS)
    live = connect(f"{form}:small")
    heard = talk(live)
    assert live.models.usage.tokens == 240
    assert talk(connect(f"{form}:small", record_to=tmp_path / "tape")) == heard
    assert talk(connect(f"replay:{tmp_path / 'tape'}")) == heard
    assert len(server.requests) == 2


@pytest.mark.parametrize("fault", ["one index", "no ids"])
def test_calls_from_a_careless_server_stay_apart(connect, server, fault):
    server.queue("", calls=CALLS, fault=fault)
    assert talk(connect())[0][1] == ACTIONS
    assert len({each["tool_call_id"] for each in server.requests[1]["messages"][3:]}) == 2


@pytest.mark.parametrize(
    ("call", "why"),
    [
        (("subtract", "{}"), "The tools are add, stop."),
        (("add", '{"numbers": [2,'), "not one complete, valid JSON object"),
        (("add", "[]"), "not one complete, valid JSON object"),
        (("add", '{"numbers": ["two"]}'), "`numbers.0` must be an integer."),
    ],
)
def test_a_bad_call_is_a_mistake_and_the_talk_goes_on(connect, server, call, why):
    server.queue("", calls=(call,))
    (_, [mistake]), _ = talk(connect())
    assert isinstance(mistake, Mistake)
    assert why in mistake.why
    assert isinstance(
        json.loads(server.requests[1]["messages"][2]["tool_calls"][0]["function"]["arguments"]), dict
    )


def test_a_call_that_was_cut_off_is_asked_for_again(connect, server, form):
    server.queue("", calls=(("add", '{"numbers": [2'),), ending="cut_off")
    server.queue("", calls=CALLS)
    assert talk(connect(f"{form}:small"))[0][1] == ACTIONS


@pytest.mark.parametrize(
    "refusal",
    [
        {"text": "registry.example/small does not support tools", "status": 400},
        {"text": "tools param requires --jinja flag", "status": 500},
        {"text": "I would add them."},
    ],
)
def test_without_tools_the_model_lists_its_actions_and_a_replay_does_too(connect, server, refusal, tmp_path):
    server.queue(**refusal)
    server.queue('{"actions": [{"tool": "add"}]}')
    server.queue(STRUCTURED)
    server.queue('{"actions": []}')

    heard = talk(connect(record_to=tmp_path / "tape"))

    assert heard == (("", ACTIONS), ("", []))
    assert ["tools" in each for each in server.requests] == [True, False, False, False]
    assert "used:\n`actions.0.numbers` is missing.\n\n" in server.requests[2]["messages"][-1]["content"]
    system, _, _, results = server.requests[3]["messages"]
    assert "- add: Add numbers." in system["content"]
    assert results["content"].startswith("<result>\n4\n</result>\n<result>")
    assert talk(connect(f"replay:{tmp_path / 'tape'}")) == heard


def test_a_command_is_asked_for_structured_replies(connect):
    assert talk(connect(f"command:echo '{STRUCTURED}'"))[0][1] == ACTIONS


def test_the_keys_of_calls_without_tools_know_nothing_of_them():
    assert set(OPENING.model_dump()) == {"role", "step", "subject", "system", "messages", "max_tokens"}
    assert OPENING.model_dump()["messages"] == [{"role": "user", "text": "2 + 2?"}]
