"""Following what verify says to do next gets somewhere."""

import re
import shlex

import pytest

FILE = "tests/spec/test_r2.py"


@pytest.mark.usefixtures("shared_trials")
def test_a_generated_test_is_taken_over_and_rejected_without_a_model(one_rule, script):
    project = one_rule("R2")

    def follow():
        said = project.call("verify", project.root, "--model", "none").out
        command = shlex.split(re.search(r"Next: .*`specloop (ack .*?)`", said)[1])
        assert project.call(*command, "--path", project.root).status == 0
        assert project.call("check", project.root).status == 0
        return command[1:]

    assert project.verify(*script.flags).verdicts == {"R2": "verified"}
    project.edit(FILE, "def test_cap", "def test_wrong():\n    assert fee(19) == 510\n\n\ndef test_cap")
    assert follow() == ["--test", FILE]
    assert follow() == ["--reject", f"{FILE}::test_wrong"]
    assert project.verify("--model", "none").verdicts == {"R2": "verified"}

    assert project.call("ack", "--reject", FILE, "--path", project.root).status == 0
    assert project.verify(*script.flags).verdicts == {"R2": "no_test"}
    assert not (project.root / FILE).exists()
