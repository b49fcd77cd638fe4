"""What makes `verified` true, and what makes it cheap."""

from types import SimpleNamespace

import pytest
from specloop.engine.stages.trials import Trials

pytestmark = pytest.mark.usefixtures("shared_trials")

GENERATOR = """\
from hypothesis import strategies as st
from fees import fee

inputs = st.integers(0, 300)

def run(days):
    return {"fee": fee(days)}
"""


def test_a_bug_that_the_tests_miss_is_found_against_the_alternatives(one_rule, script):
    project, script.generator = one_rule("R2"), GENERATOR
    project.edit("fees.py", "500)", "500) + (days > 40 and days % 9 == 0)")
    on_probes = script.on_probes
    script.on_probes = lambda asked: on_probes(SimpleNamespace(text=asked.text.replace("fee(days=", "fee(")))

    result = project.verify(*script.flags).by_id["R2"]

    assert (result["verdict"], result["mutants_killed"]) == ("violated", 1)
    assert result["violation"]["actual"] == "501"
    assert "Two other implementations" in result["violation"]["cause"]
    assert not any("implementations of the spec agree" in text for _, text in script.requests)
    assert project.verify(*script.flags).model_calls == 0


def test_verified_outlasts_a_change_only_if_the_tests_run_every_changed_line(one_rule, script):
    project = one_rule("R2")
    assert project.verify(*script.flags).verdicts == {"R2": "verified"}
    assert (
        "no test of the spec takes\n  fees.py:3: raise ValueError("
        in project.call("explain", "R2", project.root).out
    )

    project.edit("fees.py", "    return", "    days = int(days)\n    return")
    assert project.verify("--model", "none").verdicts == {"R2": "verified"}
    project.edit("fees.py", "    return", "    if days == 77:\n        return 999\n    return")
    changed = project.verify("--model", "none").by_id["R2"]
    assert (changed["verdict"], changed["why"].rpartition(": ")[2]) == ("passing", "fees.py:6")
    assert project.verify(*script.flags).verdicts == {"R2": "verified"}  # read, and nothing was suspected


def test_where_the_projects_own_tests_kill_the_mutants_nothing_is_written(one_rule, script):
    project = one_rule("R2")
    project.write(
        {
            "tests/test_own.py": 'from fees import fee\n\ndef test_cap():\n    """R2"""\n    assert fee(19) == 500\n'
        }
    )

    assert project.verify(*script.flags).verdicts == {"R2": "verified"}

    assert script.asked("tester") == script.asked("alternative") == []
    assert not (project.root / "tests/spec").exists()
    assert project.verify("--model", "none").verdicts == {"R2": "verified"}


def test_nothing_is_written_while_one_of_the_projects_own_tests_times_out(one_rule, script, monkeypatch):
    project, usual = one_rule("R2"), Trials.trial
    monkeypatch.setattr(Trials, "trial", lambda *given, **rest: usual(*given, **rest | {"test_seconds": 1}))
    project.write({"tests/test_own.py": 'import time\n\ndef test_cap():\n    """R2"""\n    time.sleep(9)\n'})

    assert project.verify(*script.flags).verdicts == {"R2": "environment"}
    assert script.asked("tester") == script.asked("alternative") == script.asked("mutator") == []


def test_tests_that_miss_an_unplugged_feature_are_not_enough(one_rule, script):
    project = one_rule("R2")
    project.write(
        {
            "cap.py": "def capped(cents):\n    return min(cents, 500)\n",
            "fees.py": "from cap import capped\n\ndef fee(days):\n    return capped(max(days - 2, 0) * 30)\n",
            "tests/test_own.py": 'import fees\n\ndef test_cap():\n    """R2"""\n    assert fees.capped(600) + fees.fee(0) == 500\n',
        }
    )
    script.readings = {"R2": {"helpers": ["cap.py::capped"]}}
    witness = "from fees import fee\ndef observe():\n    return fee(19)"
    edits = [("cap.py", "500", "510"), ("fees.py", "return capped(", "return (")]
    bugs = [
        {
            "requirement": "R2",
            "clause": n,
            "description": "",
            "path": path,
            "find": old,
            "replace": new,
            "witness": witness,
        }
        for n, (path, old, new) in enumerate(edits, 1)
    ]
    script.mutator = lambda asked: {"shared": "", "mutants": bugs}

    result = project.verify(*script.flags).by_id["R2"]

    assert (result["verdict"], result["mutants_killed"]) == ("verified", 2)
    assert "2. All this takes effect for a caller of `fee`." in script.asked("tester")[0]
    assert not any("min(cents" in text for text in script.asked("alternative"))
