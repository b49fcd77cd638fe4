import json
import shutil

import pytest
from specloop.engine.agent import builtin
from specloop.engine.base.settings import Budget
from specloop.engine.core.calls import ModelError

FIX = ("edit", {"path": "./fees.py", "old": "31", "new": "30"})
FINISH = ("finish", {"summary": "Done."})


def run(command):
    return ("run", {"command": command})


def results(attempt):
    return [step.result for step in attempt.steps]


def test_each_tool(loop, model):
    calls = [
        (("list", {"path": "tests/"}), "tests/test_fees.py\ntests/test_words.py"),
        (("search", {"text": "days *"}), "fees.py:4: return days * 31"),
        (("read", {"path": "README.md", "line": 2}), "Pay at the context.\n"),
        (("read", {"path": "reference/right.py"}), "error: there is no file reference/right.py"),
        (
            ("edit", {"path": "fees.py", "old": "days", "new": "n"}),
            "error: `old` occurs 4 times in fees.py, not once",
        ),
        (("edit", {"path": "README.md", "old": "day.\nPay", "new": "day.\n\nPay"}), "changed README.md"),
        (
            ("write", {"path": "conftest.py", "text": "x"}),
            "error: conftest.py may not be changed: it decides how tests run",
        ),
        (("write", {"path": "app/rates.py", "text": "DAILY = 30\n"}), "changed app/rates.py"),
        (
            run("cat app/rates.py; mv words.py app"),
            "DAILY = 30\nexit status 0\nchanged app/words.py\nremoved words.py",
        ),
        (FINISH, "error: an earlier call of this reply failed, so the attempt goes on"),
    ]
    model.replies = [[call for call, _ in calls], [("test", {})], "I give up."]

    made = loop(url=model.url).work()

    assert results(made)[:-1] == [result for _, result in calls]
    assert "FAIL R1" in results(made)[-1]
    assert made.changes["README.md"] == "Late books cost 30 cents a day.\r\n\r\nPay at the context.\r\n"
    assert (made.summary, made.dropped) == ("I give up.", ["conftest.py: it decides how tests run"])
    opening = model.requests[0]["messages"][1]["content"]
    assert '<file path="fees.py">\ndef fee' in opening
    assert "tests/test_words.py" in opening


def test_output_holds_no_timing_address_or_temporary_path(loop, model, tmp_path):
    command = "pwd; python -m pytest tests/test_words.py; python -c 'print(object())'"
    model.replies = [[run(command), ("test", {})], [FINISH]] * 2
    output = results(loop(url=model.url).work())[0]
    assert output.startswith("/sandbox/project\n")
    assert output.endswith("=\n<object object>\nexit status 0")
    assert "= 1 passed =" in output
    assert "Python" not in output

    for kept in ("calls", "notebook"):
        shutil.rmtree(tmp_path / kept)
    loop(url=model.url).work()
    assert model.requests[:2] == model.requests[2:]


def test_a_run_that_broke_off_resumes_at_its_last_step(loop, model):
    model.replies = [[run("date +%N")], Exception("unknown model")]
    with pytest.raises(ModelError):
        loop(url=model.url).work()
    model.replies = [[FIX, FINISH]]

    assert loop(url=model.url).iterate().status == "success"

    assert len(model.requests) == 3
    assert model.requests[1] == model.requests[2]


def test_a_long_attempt_keeps_to_its_room_and_to_its_turns(loop, model, monkeypatch):
    monkeypatch.setattr(builtin, "ROOM", 6000)
    big = "".join(f"line {number}\n" for number in range(3000))
    reads = [[("read", {"path": "big.txt", "line": number})] for number in range(1, builtin.MAX_TURNS)]
    model.replies = [[FIX, ("write", {"path": "big.txt", "text": big})], *reads]

    made = loop(url=model.url).work()

    assert made.summary == f"stopped after {builtin.MAX_TURNS} turns"
    assert results(made)[2].endswith("line 122\n[the file goes on at line 124 of 3000]\n")
    assert sum(map(len, results(made))) > 35_000
    assert max(len(json.dumps(each["messages"])) for each in model.requests) < 20_000
    recap = model.requests[1]["messages"][1]["content"]
    assert "return days * 30" in recap
    assert "changed big.txt" in recap


def test_a_small_context_gets_a_smaller_request(loop, model):
    model.replies = [Exception("This model's maximum context length is 8192 tokens")] * 2 + [[FINISH]]
    assert loop(url=model.url).work().summary == "Done."
    assert [each["max_tokens"] for each in model.requests] == [16_000, 8000, 4000]


def test_the_budget_stops_the_agent_and_its_work_is_kept(loop, model, tmp_path):
    model.replies = [[("write", {"path": "notes.md", "text": "n" * 9000})]]
    looping = loop(url=model.url, budget=Budget(tokens=21_000))
    made = looping.work()
    assert (made.cut_short, list(made.changes)) == (True, ["notes.md"])
    assert "raise --budget-tokens" in made.summary

    shutil.rmtree(tmp_path / "calls")
    assert loop(url=model.url, minutes=1e-9).iterate().status == "budget"
    assert len(model.requests) == 1


def test_a_conflict_must_name_real_requirements(loop, model):
    model.replies = [
        [("finish", {"summary": "They clash.", "conflict": ids})] for ids in (["R1"], ["R2", "R1"])
    ]
    result = loop(url=model.url).iterate()
    assert (result.status, result.why) == (
        "spec_conflict",
        "the agent says that R1 and R2 conflict: They clash.",
    )
