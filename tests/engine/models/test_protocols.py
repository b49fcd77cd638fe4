"""What each SDK sends, and what is made of each thing that a server can send back."""

import json
import threading

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.core.calls import ModelError, NoAnswer
from specloop.engine.models import connection, http_model

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def keys(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    monkeypatch.setenv("SPECLOOP_API_KEY", f"{KEY}-own")


def test_anthropic_request(connect, server, keys):
    assert connect("anthropic:claude-sonnet-5-5", base_url=None)(subject="spec.md#R3").total == 4
    [request] = server.requests
    assert request["system"] == [{"type": "text", "text": "You add.", "cache_control": {"type": "ephemeral"}}]
    assert request["messages"] == [{"role": "user", "content": "2 + 2?"}]
    assert request["output_config"]["format"]["schema"]["required"] == ["total"]
    assert "R3" not in json.dumps(request)
    assert KEY in str(server.headers[0])


def test_responses_request(connect, server, keys):
    ask = connect("openai:gpt-6.2-sol", base_url=None)
    ask("one"), ask("two"), ask("two", system="You count.")
    first, second, third = server.requests
    assert (first["store"], first["max_output_tokens"]) == (False, 8500), "with room to think"
    assert first["text"]["format"]["strict"] and first["text"]["format"]["schema"]["required"] == ["total"]
    assert first["prompt_cache_key"] == second["prompt_cache_key"] != third["prompt_cache_key"]
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("form", ["openai", "openai-chat"])
def test_recent_openai_models_cache_the_shared_part_alone(connect, server, form):
    connect(f"{form}:gpt-6.2-sol")(), connect(f"{form}:gpt-5.5")()
    server.queue("Unknown parameter: 'input[0].content[0].prompt_cache_breakpoint'.", status=400)
    connect(f"{form}:gpt-6.2-sol")("again")
    recent, older, rejected, plain = server.requests
    [shared] = (recent.get("input") or recent["messages"])[0]["content"]
    assert (shared["text"], shared["prompt_cache_breakpoint"]) == ("You add.", {"mode": "explicit"})
    assert recent["prompt_cache_options"] == {"mode": "explicit"} and "instructions" not in recent
    assert set(rejected) - set(plain) == {"prompt_cache_options"}
    for request in (older, plain):
        assert "You add." in str(request) and "breakpoint" not in str(request)


@pytest.mark.parametrize(
    ("model", "parameter", "sent"),
    [
        ("anthropic:m,effort=low", "output_config", "'effort': 'low'"),
        ("anthropic:m,effort=none", "thinking", "disabled"),
        ("openai:m,effort=low", "reasoning", "'effort': 'low'"),
        ("openai-chat:m,effort=low", "reasoning_effort", "low"),
    ],
)
def test_effort_is_sent_and_has_its_own_cached_answers(connect, server, model, parameter, sent):
    connect(model)(), connect(model.partition(",")[0])()
    chosen, default = server.requests
    assert chosen["model"] == "m" and "json_schema" in str(chosen)
    assert sent in str(chosen[parameter]) and sent not in str(default.get(parameter))


def test_an_unknown_effort_is_bad_input(connect):
    with pytest.raises(InputError, match=r"effort=none\|minimal"):
        connect("openai:m,effort=lots")


def test_chat_request_names_its_limit_as_the_server_expects(connect, server, keys):
    connect(base_url=None)()
    connect()()
    vendor, compatible = server.requests
    assert (vendor["max_completion_tokens"], compatible["max_tokens"], vendor["store"]) == (1000, 1000, False)
    assert compatible["response_format"]["json_schema"]["schema"]["required"] == ["total"]


def test_a_proxy_that_wants_the_newer_limit_gets_it(connect, server):
    server.queue("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", status=400)
    assert connect()().total == 4
    assert server.requests[1]["max_completion_tokens"] == 1000 and "response_format" in server.requests[1]


def test_ollama_reads_its_host_and_gets_no_key(connect, server, keys, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
    ask = connect("ollama:qwen3:8b", base_url=None)
    assert ask().total == 4
    assert ask.models.identity("tester") == f"ollama:qwen3:8b@{server.url}/v1"
    assert KEY not in str(server.headers[0])


@pytest.mark.parametrize("read", [4096, 300])
def test_a_prompt_that_ollama_cut_down_gives_no_answer(connect, server, read):
    server.queue(usage=(read, 5, 0))
    server.queue(usage=(4200, 5, 0))
    ask = connect("ollama:small")
    with pytest.raises(NoAnswer, match="num_ctx"):
        ask("word " * 3000)
    assert ask("word " * 3000).total == 4


def test_compatible_servers_are_told_the_form_in_words(connect, server, form):
    connect(f"{form}:small")()
    [request] = server.requests
    text = (request.get("messages") or request["input"])[-1]["content"]
    assert text.endswith('{"total": <integer>}\n- total: All the numbers added up.')


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/"])
def test_base_url_with_or_without_v1(connect, server, form, suffix):
    assert connect(f"{form}:small", base_url=server.url + suffix)().total == 4


@pytest.mark.parametrize("complaint", ["response_format is not supported", "Bad request"])
def test_a_server_that_rejects_the_schema_gets_it_in_the_prompt(connect, server, complaint):
    server.otherwise = lambda body: (
        server.Reply(complaint, status=400) if "response_format" in body else server.Reply()
    )
    ask = connect()
    assert ask("one").total == ask("two").total == 4
    assert ["response_format" in request for request in server.requests] == [True, False, False]
    assert '"required": ["total"]' in server.requests[-1]["messages"][-1]["content"]


def test_only_the_parameter_that_a_server_names_is_dropped(connect, server):
    server.queue('Unknown name "store": Cannot find field.', status=400)
    connect()()
    assert set(server.requests[0]) - set(server.requests[1]) == {"store"}


@pytest.mark.parametrize(
    "model", ["anthropic:claude-sonnet-5-5", "openai:gpt-6.2-sol", "openai-chat:gpt-6.2-sol"]
)
def test_tokens_and_cost(connect, server, model):
    server.queue(usage=(10_000, 1000, 0))
    server.queue(usage=(10_000, 1000, 9000))
    ask = connect(model)
    ask("one"), ask("two")
    cold, warm = ask.calls
    assert (warm.input_tokens, warm.output_tokens, warm.cache_read_tokens) == (10_000, 1000, 9000)
    assert cold.cost_usd == pytest.approx(0.03)
    assert 0.012 < warm.cost_usd < 0.02
    usage = ask.models.usage
    assert (usage.calls, usage.tokens, usage.price_unknown) == (2, 22_000, False)
    assert usage.dollars == cold.cost_usd + warm.cost_usd


def test_tokens_are_guessed_when_the_server_reports_none(connect, server, form):
    server.queue(usage=None)
    ask = connect(f"{form}:small")
    ask("x" * 4000)
    assert 1000 < ask.calls[0].input_tokens < 1200 and ask.calls[0].output_tokens == 3


def test_cut_off_is_asked_again_once_with_more_room(connect, server, form):
    server.queue('{"tot', ending="cut_off")
    ask = connect(f"{form}:small")
    assert ask().total == 4
    assert [r.get("max_tokens") or r["max_output_tokens"] for r in server.requests] == [1000, 2000]
    server.otherwise = lambda body: server.Reply(ending="cut_off")
    with pytest.raises(NoAnswer, match="cut off even at 2,000"):
        ask("again")
    assert ask.outcomes == ["cut_off", "ok", "cut_off", "cut_off"]


def test_refusal(connect, server, form):
    server.queue("I will \x1b[2Jnot.", ending="refused")
    ask = connect(f"{form}:small")
    with pytest.raises(NoAnswer, match="refused") as error:
        ask()
    assert "\x1b" not in str(error.value)
    assert ask().total == 4 and ask.outcomes == ["refused", "ok"], "a refusal is not cached"


@pytest.mark.parametrize(
    ("form", "reply"),
    [
        ("anthropic", {"ending": "refused", "code": "reasoning_extraction"}),
        ("openai", {"fault": "error in stream", "code": "bio_policy"}),
        ("openai", {"fault": "error in stream", "code": "misalignment_policy_violation"}),
        ("openai", {"fault": "error in stream", "code": "invalid_prompt"}),
        ("openai-chat", {"status": 400, "code": "bio_policy"}),
    ],
)
def test_a_refusal_keeps_its_category_and_is_not_retried(connect, server, form, reply):
    server.queue(**reply)
    ask = connect(f"{form}:small")
    with pytest.raises(NoAnswer, match=f"refused the request: {reply['code']}: "):
        ask()
    [note] = ask.models.refusals
    assert "tester" in note and reply["code"] in note and len(server.requests) == 1


def test_a_refusal_that_is_in_the_cache_is_asked_again(connect, server, tmp_path):
    connect()()
    [path] = (tmp_path / "cache").rglob("*.json")
    path.write_text(path.read_text().replace('"ok"', '"refused"'))
    assert connect()().total == 4 and len(server.requests) == 2


def test_a_reply_that_the_vendor_found_to_break_the_schema_is_discarded(connect, server):
    server.queue('{"total": "7"}', ending="schema_enforcement_failed")
    ask = connect("anthropic:small")
    assert ask().total == 4 and ask.outcomes == ["malformed", "ok"]


def limit_of(request):
    return request.get("max_tokens") or request["max_output_tokens"]


@pytest.mark.parametrize(
    "text",
    [
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "max_tokens: 12000 > 8192, which is the maximum allowed",
        "The maximum context length is 9000 tokens. You requested 12100 (12000 in the completion).",
    ],
)
def test_a_reply_limit_is_lowered_to_what_the_server_allows(connect, server, form, text):
    server.otherwise = lambda body: (
        server.Reply(text, status=400) if limit_of(body) > 8192 else server.Reply()
    )
    assert connect(f"{form}:small")(max_tokens=12_000).total == 4
    assert list(map(limit_of, server.requests)) == [12_000, 8192]
    assert set(server.requests[0]) == set(server.requests[1])


def test_a_reply_cut_off_at_the_servers_limit_is_not_asked_for_again(connect, server):
    server.queue("max_tokens is too large", status=400)
    server.queue('{"tot', ending="cut_off")
    with pytest.raises(NoAnswer, match="allows a reply of only 4,096 tokens"):
        connect()(max_tokens=8000)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("status", "text"),
    [
        (400, "prompt is too long: 250000 tokens > 200000 maximum"),
        (400, "This model's maximum context length is 8192 tokens."),
        (400, "the request exceeds the available context size, try increasing it"),
        (400, "max_tokens: 16000 > 8192, which is the maximum allowed"),
        (413, "Payload Too Large"),
    ],
)
def test_overflow_ends_only_that_request(connect, server, form, status, text):
    server.queue(text, status=status)
    ask = connect(f"{form}:small")
    with pytest.raises(NoAnswer, match="no room"):
        ask()
    assert ask().total == 4, "one's own server may have been given more context since"


def test_overflow_of_a_hosted_model_is_not_paid_for_twice(connect, server):
    server.queue(ending="model_context_window_exceeded")
    for _ in range(2):
        with pytest.raises(NoAnswer, match="no room"):
            connect("anthropic:claude-sonnet-5-5")()
    assert len(server.requests) == 1


def test_passing_troubles_are_retried(connect, server, form):
    server.queue("slow down", status=429)
    server.queue("overloaded", status=529)
    for fault in ["hang up", "torn", "ends early", "error in stream"]:
        server.queue('{"total": 1}', fault=fault)
    ask = connect(f"{form}:small")
    assert ask().total == 4
    assert (len(server.requests), len(ask.calls)) == (7, 1)


def test_retries_are_bounded_and_the_failure_is_not_cached(connect, server, form):
    server.otherwise = lambda body: server.Reply("down", status=503)
    with pytest.raises(ModelError, match="503: down"):
        connect(f"{form}:small")()
    assert len(server.requests) == connection.ATTEMPTS
    server.queue()
    assert connect(f"{form}:small")().total == 4


def test_retry_after_is_obeyed_until_close(connect, server, pool, form):
    server.queue("slow down", status=429, headers={"retry-after": "200"})
    ask = connect(f"{form}:small")
    asking = pool.submit(ask)
    assert server.wait_for(1) and not server.wait_for(2, seconds=0.2)
    ask.models.close()
    assert isinstance(asking.exception(10), ModelError)


@pytest.mark.parametrize("wait", ["86400", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_very_long_retry_after_fails_at_once(connect, server, wait):
    server.queue("daily limit", status=429, headers={"retry-after": wait})
    with pytest.raises(ModelError, match="asks for a wait"):
        connect()()


def test_a_reply_may_take_far_longer_than_a_connection(connect, server, pool, form, monkeypatch):
    monkeypatch.setattr(http_model, "CONNECT_SECONDS", 0.1)
    monkeypatch.setattr(http_model, "VENDOR_SILENCE_SECONDS", 0.1)
    server.queue('{"total": 7}', gate=(gate := threading.Event()))
    asking = pool.submit(connect(f"{form}:small"))
    assert server.wait_for(1) and not server.wait_for(2, seconds=0.3)
    gate.set()
    assert asking.result(10).total == 7


def test_a_vendor_that_falls_silent_is_asked_again(connect, server, keys, form, monkeypatch):
    monkeypatch.setattr(http_model, "VENDOR_SILENCE_SECONDS", 0.3)
    server.queue(fault="hang up", gate=(gate := threading.Event()))
    assert connect(f"{form}:small", base_url=None)().total == 4
    gate.set()


def test_missing_key(connect, server, form):
    with pytest.raises(ModelError, match=r"needs a key: set (ANTHROPIC|OPENAI)_API_KEY"):
        connect(f"{form}:small", base_url=None)()
    assert not server.requests


def test_a_key_pasted_with_curly_quotes(connect, monkeypatch):
    monkeypatch.setenv("SPECLOOP_API_KEY", f"“{KEY}”")
    with pytest.raises(ModelError, match="copy the key again"):
        connect()()


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"status": 401, "text": f"Incorrect API key: {KEY[:12]}***"}, "rejected the key .* set .*_API_KEY"),
        ({"status": 403, "text": f"{KEY} may not"}, "forbidden"),
        ({"status": 404, "text": "no such model"}, "does not serve .*small.* check the name"),
        ({"status": 429, "text": "insufficient_quota"}, "out of credit"),
        ({"status": 400, "text": "Your credit balance is too low"}, "out of credit"),
        ({"fault": "web page"}, "check --base-url"),
    ],
)
def test_a_lasting_failure_is_reported_once_for_all(connect, server, keys, form, reply, message):
    server.queue(**reply)
    ask = connect(f"{form}:small")
    with pytest.raises(ModelError, match=message) as first:
        ask("one")
    with pytest.raises(ModelError) as second:
        ask("two")
    assert str(first.value) == str(second.value) and KEY[:12] not in str(first.value)
    assert len(server.requests) == 1 and not ask.calls


def test_unreachable(connect, dead_url, form):
    with pytest.raises(ModelError, match=f"cannot reach {form}:small at {dead_url}") as error:
        connect(f"{form}:small", base_url=dead_url.replace("//", "//me:hunter2@"))()
    assert "hunter2" not in str(error.value)


def test_text_that_utf8_cannot_hold(connect, server, form):
    server.queue('\ud83d {"total": 4}')
    assert connect(f"{form}:small")("output: \udcff").total == 4
