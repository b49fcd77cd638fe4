import json
import shutil
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest

TASKS = Path(__file__).parents[2] / "docs" / "bench-tasks"
GUESSING = """\
import pytest
from fees import fee

def test_cap():
    assert fee(19) == 500

def test_message():
    with pytest.raises(ValueError, match="negative"):
        fee(-5)
"""


def answer_for_the_bench_too(script):
    tester, judge = script.tester, script.judge
    script.tester = lambda asked: {"source": GUESSING} if "<ticket>" in asked.system else tester(asked)
    rating = {"explanation": "", "readability": 3, "edge_cases": 4}
    ratings = {"suites": [rating | {"number": number} for number in (1, 2)]}
    script.judge = lambda asked: ratings if "<suite " in asked.text else judge(asked)


def counts_in(report):
    return {each["measure"]: (each["count"], each["n"]) for each in report if each["count"] is not None}


def test_tests_from_the_ticket_are_scored_and_drive_an_agent(empty_project, script, monkeypatch):
    answer_for_the_bench_too(script)
    monkeypatch.setenv("SPECLOOP_AGENT_COMMAND", "sed -i 's/return \\(.*\\)/return min(\\1, 500)/' fees.py")

    done = empty_project.call("bench", TASKS, "--task", "fees", "--arm", "free", "--json", *script.flags)

    assert counts_in(json.loads(done.out)["figures"]) == {
        "detection": (1, 3),
        "false_alarm": (1, 2),
        "both_right": (0, 3),
        "final_correct": (1, 1),
    }
    assert ["30 cents" in text for _, text in script.requests] == [False]


def test_a_bench_that_is_told_to_end_asks_for_nothing_more_and_scores_nothing(empty_project, script):
    answer_for_the_bench_too(script)
    asked, answer = threading.Event(), threading.Event()
    script.before_answering = lambda role, text: (asked.set(), answer.wait(120))
    flags = ["--task", "fees", "--label", "ended", *script.flags]
    with empty_project.start("bench", TASKS, *flags) as process:
        try:
            assert asked.wait(120)
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            answer.set()
            assert process.wait(60) != 0
        finally:
            process.kill()
            answer.set()
    assert len(script.requests) == 1
    assert empty_project.sql("FROM bench_scores WHERE label = 'ended'") == []


@pytest.mark.live
def test_the_full_arm_is_added_to_a_label_and_sees_no_variant(empty_project, script):
    answer_for_the_bench_too(script)
    flags = [TASKS, "--task", "fees", "--label", "trial", "--no-agent", "--arm", "free", *script.flags]
    assert "1/3 (6-79%)" in empty_project.call("bench", *flags).out

    report = json.loads(empty_project.call("bench", *flags, "--arm", "full", "--json").out)

    assert counts_in(each for each in report["figures"] if each["arm"] == "full") == {
        "detection": (3, 3),
        "false_alarm": (0, 2),
        "both_right": (3, 3),
        "verified_true": (5, 5),
        "violated_true": (4, 4),
        "neither": (0, 9),
    }
    means = {(each["arm"], each["measure"]): each["mean"] for each in report["figures"]}
    assert (means["full", "branch_coverage"], means["free", "edge_cases"]) == (1, 4)
    both_right = next(each for each in report["sign_tests"] if each["measure"] == "both_right")
    assert (both_right["only_first"], both_right["only_second"], both_right["p"]) == (0, 3, 0.25)
    spent = [(each["arm"], each["calls"]) for each in report["spending"]]
    assert spent == [("free", 1), ("full", len(script.requests) - 2)]
    for hidden in ("abs(days", "range(2, days)", "test_R1_daily_rate"):
        assert not any(hidden in text for _, text in script.requests)


def test_a_task_with_a_wrong_label_is_not_scored(empty_project, script, tmp_path):
    task = shutil.copytree(TASKS / "tags", tmp_path / "tags")
    shutil.copyfile(task / "correct" / "b.py", task / "buggy" / "R2.py")

    done = empty_project.call("bench", task, *script.flags)

    assert (done.status, script.requests) == (2, [])
    assert "no test_R2… of the oracle fails on buggy/R2.py" in done.err
