import json
import shutil
from pathlib import Path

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
    rating = {"reasoning": "", "readability": 3, "edge_cases": 4}
    ratings = {"suites": [rating | {"number": number} for number in (1, 2)]}
    script.judge = lambda asked: ratings if "<suite " in asked.text else judge(asked)


def test_arms_are_scored_on_variants_that_no_role_sees(empty_project, script):
    answer_for_the_bench_too(script)
    flags = [TASKS, "--task", "fees", "--label", "trial", *script.flags]
    fix = "sed -i 's/return \\(.*\\)/return min(\\1, 500)/' fees.py"
    (empty_project.home / "settings.toml").write_text(f"agent_command = '''{fix}'''")
    try:
        assert empty_project.call("bench", *flags, "--arm", "free").status == 0
    finally:
        (empty_project.home / "settings.toml").unlink()
    (free,) = script.asked("tester")

    done = empty_project.call("bench", *flags, "--arm", "free", "--arm", "full", "--no-agent", "--json")

    report = json.loads(done.out)
    counts = {(each["arm"], each["measure"]): (each["count"], each["n"]) for each in report["figures"]}
    assert {key: value for key, value in counts.items() if value[0] is not None} == {
        ("free", "detection"): (1, 3),
        ("free", "false_alarm"): (1, 2),
        ("free", "both_right"): (0, 3),
        ("free", "final_correct"): (1, 1),
        ("full", "detection"): (3, 3),
        ("full", "false_alarm"): (0, 2),
        ("full", "both_right"): (3, 3),
        ("full", "verified_true"): (5, 5),
        ("full", "violated_true"): (4, 4),
        ("full", "neither"): (0, 9),
    }
    means = {(each["arm"], each["measure"]): each["mean"] for each in report["figures"]}
    assert (means["full", "branch_coverage"], means["free", "edge_cases"]) == (1, 4)
    both_right = next(each for each in report["sign_tests"] if each["measure"] == "both_right")
    assert (both_right["only_first"], both_right["only_second"], both_right["p"]) == (0, 3, 0.25)
    assert [(each["arm"], each["calls"]) for each in report["spending"]] == [
        ("free", 1),
        ("full", len(script.requests) - 2),
    ]
    assert "30 cents" not in free
    for hidden in ("abs(days", "range(2, days)", "test_R1_daily_rate"):
        assert not any(hidden in text for _, text in script.requests)


def test_a_task_with_a_wrong_label_is_not_scored(empty_project, script, tmp_path):
    task = shutil.copytree(TASKS / "tags", tmp_path / "tags")
    shutil.copyfile(task / "correct" / "b.py", task / "buggy" / "R2.py")

    done = empty_project.call("bench", task, *script.flags)

    assert (done.status, script.requests) == (2, [])
    assert "no test_R2… of the oracle fails on buggy/R2.py" in done.err
