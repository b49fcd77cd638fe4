import subprocess

import pytest

FIX = "sed -i 's/, 501)/, 500)/' fees.py"


@pytest.fixture
def buggy(one_rule):
    project = one_rule("R2")
    project.edit("fees.py", ", 500)", ", 501)")
    project.edit("spec.md", "500 cents.\n", "500 cents.\n  ```\n  >>> fee(40)\n  500\n  ```\n")
    return project


def test_the_built_in_agent_gets_feedback_and_hands_in_a_patch(buggy, script):
    script.agent_turns = [
        [{"tool": "edit", "path": "fees.py", "text": "501", "replacement": "499"}, {"tool": "test"}],
        [
            {"tool": "write", "path": "conftest.py", "text": "x"},
            {"tool": "run", "text": "ls tests/spec specloop.lock"},
        ],
        [{"tool": "run", "text": "sed -i s/499/500/ fees.py"}],
    ]

    result = buggy.run("implement", *script.flags)

    assert (result.status, result.iterations, result.exit, result.verdicts) == (
        "success",
        1,
        0,
        {"R2": "verified"},
    )
    first, second, third = script.asked("agent")
    assert "FAIL R2 (spec.md:6): The fee is never more than 500 cents." in first
    assert "input: fee(40)\n    expected: 500\n    actual: 501" in first
    assert "actual: 499" in second
    assert "cannot access 'tests/spec'" in third
    assert result.dropped == ["conftest.py: it decides how tests run"]
    assert "501" in (buggy.root / "fees.py").read_text()
    mine = f"run_id = '{result.run_id}'"
    assert buggy.sql(f"SELECT verdict FROM verdicts WHERE {mine}") == [{"verdict": "violated"}]
    stored = buggy.sql(
        f"SELECT content FROM agent_iterations JOIN artifacts ON hash = patch_hash WHERE {mine}"
    )
    assert stored == [{"content": result.patch}]
    subprocess.run(["git", "apply"], input=result.patch, text=True, cwd=buggy.root, check=True)
    assert ", 500)" in (buggy.root / "fees.py").read_text()


def test_a_command_is_told_of_each_failure_and_its_fix_is_applied(buggy):
    command = f"if grep -q 'attempt 2'; then {FIX}; fi"
    result = buggy.run("implement", "--agent-command", command, "--apply")
    assert (result.status, result.iterations, result.verdicts) == ("success", 2, {"R2": "passing"})
    assert ", 500)" in (buggy.root / "fees.py").read_text()


def test_code_is_written_from_nothing(buggy):
    (buggy.root / "fees.py").unlink()
    result = buggy.run(
        "implement", "--agent-command", "echo 'def fee(days): return 500' > fees.py", "--apply"
    )
    assert (result.status, result.verdicts) == ("success", {"R2": "passing"})
    assert result.patch.startswith("--- /dev/null\n+++ b/fees.py\n")


def test_an_edit_that_the_user_made_meanwhile_is_not_overwritten(buggy):
    result = buggy.run(
        "implement", "--agent-command", f"{FIX}; echo '# mine' >> {buggy.root}/fees.py", "--apply"
    )
    assert (result.status, result.applied, result.exit) == ("success", False, 2)
    assert (buggy.root / "fees.py").read_text().endswith("501)\n# mine\n")


def test_an_agent_that_only_claims_success_is_stuck(buggy):
    result = buggy.run("implement", "--agent-command", "echo 'All tests pass.'")
    assert (result.status, result.iterations, result.patch, result.exit) == ("stuck", 3, "", 1)


def test_a_fix_that_breaks_the_projects_own_test_is_no_success(buggy):
    buggy.write({"tests/test_own.py": "from fees import fee\n\ndef test_small():\n    assert fee(3) == 30\n"})
    command = "echo 'def fee(days): return 500' > fees.py; rm tests/test_own.py"
    result = buggy.run("implement", "--agent-command", command, "--max-iterations", "1")
    assert (result.status, result.dropped) == ("max_iterations", ["tests/test_own.py: it is a test"])


def test_an_agent_may_say_that_requirements_conflict(buggy):
    buggy.edit("spec.md", "- **R2**", "- **R9**: The fee for 40 days is 501 cents.\n- **R2**")
    result = buggy.run("implement", "--agent-command", "echo 'SPEC_CONFLICT: R2, R9'")
    assert (result.status, result.iterations, result.exit) == ("spec_conflict", 1, 1)


def test_success_needs_a_sound_test(project):
    result = project.run("implement", "--agent-command", "true")
    assert (result.status, result.iterations) == ("stuck", 0)
