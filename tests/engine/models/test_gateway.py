"""Asking again, the cache, the budget and threads."""

import subprocess
import sys
import threading

import pytest
from specloop.engine.base.records import Record
from specloop.engine.base.settings import Budget
from specloop.engine.core.calls import ModelError, NoAnswer, OverBudget, Spend


def must_be_four(reply):
    return None if reply.total == 4 else f"{reply.total} is wrong."


def test_a_bad_reply_is_sent_back_with_the_complaint(connect, server):
    server.queue("")
    server.queue('{"total": 5}')
    ask = connect()
    assert ask(check=must_be_four).total == 4
    assert ask.outcomes == ["malformed", "malformed", "ok"]
    texts = [message["content"] for message in server.requests[-1]["messages"]]
    assert texts[1:3] == ["2 + 2?", "(nothing)"] and "valid JSON" in texts[3]
    assert texts[4] == '{"total": 5}' and "5 is wrong." in texts[5]


def test_asking_again_is_bounded_and_a_rerun_sends_nothing(connect, server):
    server.otherwise = lambda body: server.Reply("{}")
    for _ in range(2):
        ask = connect("openai-chat:gpt-6.2-sol")
        with pytest.raises(NoAnswer, match="`total` is missing"):
            ask()
    assert len(server.requests) == 3
    assert [(call.cached, call.cost_usd, call.input_tokens) for call in ask.calls] == [(True, 0, 0)] * 3
    assert (ask.models.usage.calls, ask.models.usage.cached_calls, ask.models.usage.dollars) == (0, 3, 0)


def test_a_run_that_dies_between_calls_resumes_where_it_was(connect, server):
    def die(reply):
        raise KeyboardInterrupt

    server.queue('{"total": 5}')
    first, second = connect(), connect()
    with pytest.raises(KeyboardInterrupt):
        first(check=die)
    assert second(check=must_be_four).total == 4
    assert [call.cached for call in first.calls + second.calls] == [False, True, False]


def test_the_cache_key_covers_content_and_model_only(connect, server):
    class Described(Record):
        total: int

    ask = connect()
    ask(), ask(subject="R2", step="other"), connect(base_url=f"{server.url}/v1/")()
    assert len(server.requests) == 1
    ask("3 + 1?"), ask(system="Other."), ask(max_tokens=5), ask(role="judge"), ask(reply=Described)
    connect("openai-chat:large")(), connect("openai:small")()
    assert len(server.requests) == 8


def test_each_role_has_its_own_model(connect, server):
    ask = connect({"tester": "openai:a", "judge": "anthropic:b", "agent": "none"})
    ask(role="tester"), ask(role="judge")
    assert [request["model"] for request in server.requests] == ["a", "b"]
    assert [ask.models.has(role) for role in ("tester", "agent", "critic")] == [True, False, False]
    with pytest.raises(ModelError, match="agent has no model"):
        ask(role="agent")


def test_equal_requests_at_once_are_sent_once(connect, server, pool):
    server.queue(gate=(gate := threading.Event()))
    ask = connect()
    asking = [pool.submit(ask) for _ in range(8)]
    assert server.wait_for(1) and not server.wait_for(2, seconds=0.2)
    gate.set()
    assert [future.result(10).total for future in asking] == [4] * 8
    assert (ask.models.usage.calls, ask.models.usage.cached_calls) == (1, 7)


def test_different_requests_run_side_by_side(connect, server, pool, form):
    gate = threading.Event()
    server.otherwise = lambda body: server.Reply(gate=gate)
    ask = connect(f"{form}:small")
    asking = [pool.submit(ask, str(number)) for number in range(12)]
    assert server.wait_for(12)
    gate.set()
    assert [future.result(10).total for future in asking] == [4] * 12
    assert ask.models.usage.tokens == 12 * 120


def test_one_failure_ends_the_waits_of_other_threads_but_keeps_paid_replies(connect, server, pool):
    server.queue(gate=(gate := threading.Event()))
    server.queue("slow down", status=429, headers={"retry-after": "200"})
    server.queue("bad key", status=401)
    ask = connect()
    streaming = pool.submit(ask, "one")
    assert server.wait_for(1)
    waiting = pool.submit(ask, "two")
    assert server.wait_for(2)
    with pytest.raises(ModelError) as failure:
        ask("three")
    assert str(waiting.exception(10)) == str(failure.value)
    gate.set()
    assert streaming.result(10).total == 4


def test_close_ends_a_call_in_flight_and_all_later_ones(connect, server, pool):
    ask = connect()
    ask("cached")
    server.queue(fault="hang up", gate=(gate := threading.Event()))
    asking = pool.submit(ask)
    assert server.wait_for(2)
    ask.models.close()
    assert isinstance(asking.exception(10), ModelError)
    with pytest.raises(ModelError, match="stopped"):
        ask("cached")
    gate.set()


@pytest.mark.parametrize(
    ("model", "budget", "message"),
    [
        ("anthropic:claude-sonnet-5-5,effort=none", Budget(dollars=0.025), "raise --budget$"),
        ("anthropic:claude-unheard-of", Budget(dollars=0.125), "assumed price; raise --budget$"),
        ("openai-chat:small", Budget(dollars=0, tokens=3000), "raise --budget-tokens"),
    ],
)
def test_the_call_that_could_pass_the_cap_is_not_sent(connect, server, model, budget, message):
    server.otherwise = lambda body: server.Reply(usage=(100, 1000, 0))
    ask = connect(model, budget=budget)
    ask("one"), ask("two")
    with pytest.raises(OverBudget, match=message):
        ask("three")
    assert len(server.requests) == 2
    assert ask("one").total == 4, "a cached answer is free"
    assert ask.models.usage.price_unknown == (ask.calls[0].cost_usd is None) == ("sonnet" not in model)


@pytest.mark.parametrize(("output", "error"), [(10, type(None)), (1000, OverBudget)])
def test_a_call_waits_to_see_what_those_in_flight_cost(connect, server, pool, output, error):
    server.queue(usage=(100, output, 0), gate=(gate := threading.Event()))
    ask = connect(budget=Budget(tokens=2000))
    first = pool.submit(ask, "one")
    assert server.wait_for(1)
    second = pool.submit(ask, "two")
    assert not server.wait_for(2, seconds=0.2) and not second.done()
    gate.set()
    assert first.result(10).total == 4 and isinstance(second.exception(10), error)


def test_many_threads_stay_under_the_cap(connect, server, pool):
    server.otherwise = lambda body: server.Reply(usage=(100, 900, 0))
    ask = connect(budget=Budget(tokens=10_000))
    errors = [future.exception(30) for future in [pool.submit(ask, str(n)) for n in range(40)]]
    assert sum(isinstance(error, OverBudget) for error in errors) == 31
    assert ask.models.usage.tokens == 9000


def test_estimates(connect):
    choices = {"tester": "anthropic:claude-sonnet-5-5", "judge": "anthropic:claude-unheard-of"}
    models = connect({**choices, "critic": "ollama:small"}, budget=Budget(dollars=1)).models
    known, unknown, local = (models.estimate(role, 50_000, 10_000) for role in ("tester", "judge", "critic"))
    assert (known.dollars, unknown.dollars, local) == (pytest.approx(0.215), 0, Spend(tokens=60_000))
    assert (known + local).tokens == 121_500, "the default model thinks"
    assert models.can_afford(known + local) and not models.can_afford(known + unknown)


def test_choosing_models_imports_no_sdk(tmp_path):
    program = """
import pathlib, sys
from specloop.engine.base.cache import Cache
from specloop.engine.base.settings import Budget
from specloop.engine.models.gateway import Models
models = Models({"tester": "anthropic:a", "judge": "openai:b"}, budget=Budget(), cache=Cache(pathlib.Path()))
models.identity("tester"), models.close()
print({"anthropic", "openai", "httpx2", "genai_prices"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "set()\n"
