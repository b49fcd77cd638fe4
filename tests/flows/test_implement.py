"""The whole flow. What the judge catches is tested in tests/agent, where it costs less."""

import signal
import subprocess
import time

import pytest

FIX = "sed -i 's/, 501)/, 500)/' fees.py"


@pytest.fixture
def buggy(one_rule):
    project = one_rule("R2")
    project.edit("fees.py", ", 500)", ", 501)")
    project.edit("spec.md", "500 cents.\n", "500 cents.\n  ```\n  >>> fee(40)\n  500\n  ```\n")
    return project


def git(project, *arguments, **options):
    who = ["-c", "user.name=specloop tests", "-c", "user.email=tests@specloop.invalid"]
    done = subprocess.run(
        ["git", *who, *arguments], cwd=project.root, check=True, capture_output=True, text=True, **options
    )
    return done.stdout


def test_a_model_without_tools_gets_feedback_and_its_patch_goes_on_a_branch(buggy, script):
    replies = [
        "I have no tools.",
        {"actions": [{"tool": "run", "command": "ls tests/spec specloop.lock"}]},
        {"actions": [{"tool": "run", "command": FIX}, {"tool": "finish", "summary": "Fixed."}]},
    ]
    script.agent = lambda asked: replies.pop(0)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(buggy, *arguments)

    result = buggy.run(
        "implement", *script.flags[:2], "--role-model=agent=openai-chat:agent", "--branch", "cap"
    )

    assert (result.status, result.iterations, result.exit, result.verdicts) == (
        "success",
        1,
        3,
        {"R2": "passing"},
    )
    _, first, second = script.asked("agent")
    assert "FAIL R2 (spec.md:6): The fee is never more than 500 cents." in first
    assert "input: fee(40)\n    expected: 500\n    actual: 501" in first
    assert "cannot access 'tests/spec'" in second
    mine = f"run_id = '{result.run_id}'"
    assert buggy.sql(
        f"""SELECT (SELECT verdict FROM verdicts WHERE {mine}) AS verdict,
        (SELECT list(tool ORDER BY step) FROM agent_steps WHERE {mine}) AS steps,
        (SELECT list(passes ORDER BY iteration) FROM agent_features WHERE {mine}) AS passes,
        (SELECT content FROM agent_iterations JOIN artifacts ON hash = patch_hash WHERE {mine}) AS patch"""
    ) == [
        {
            "verdict": "violated",
            "steps": ["run", "run", "finish"],
            "passes": [False, True],
            "patch": result.patch,
        }
    ]
    assert "501" in (buggy.root / "fees.py").read_text()
    git(buggy, "apply", input=result.patch)
    assert git(buggy, "show", "cap:fees.py") == (buggy.root / "fees.py").read_text()
    assert git(buggy, "log", "-1", "--format=%s", "cap") == "Implement R2\n"


def test_code_is_written_from_nothing_and_applied(buggy):
    (buggy.root / "fees.py").unlink()
    command = "if grep -q 'attempt 2'; then echo 'def fee(days): return 500' > fees.py; fi"
    done = buggy.call("implement", buggy.root, "--agent-command", command, "--apply")
    assert done.status == 3  # the example passes, but no mutant has proved it
    assert "Attempt 1: PASS 0 of 1; FAIL R2 (1 attempt)" in done.err
    assert "--- /dev/null\n+++ b/fees.py\n" in done.out
    assert "Agent: success after 2 attempts" in done.out
    assert (buggy.root / "fees.py").read_text() == "def fee(days): return 500\n"


def test_success_needs_a_sound_test(project):
    result = project.run("implement", "--agent-command", "true")
    assert (result.status, result.iterations, result.exit) == ("stuck", 0, 1)


@pytest.mark.live
def test_a_killed_run_takes_up_its_finished_attempts(buggy, tmp_path):
    log, go_on = tmp_path / "attempts", tmp_path / "go on"
    command = f"""grep -o 'is attempt [0-9]' >> {log}
        if ! grep -q first fees.py; then echo '# first' >> fees.py
        else until [ -e '{go_on}' ]; do sleep 0.1; done; {FIX}; fi"""
    process = buggy.start("implement", buggy.root, "--agent-command", command)
    try:
        while process.poll() is None and not (log.exists() and "2" in log.read_text()):
            time.sleep(0.1)
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
        go_on.touch()
    assert buggy.sql(
        "SELECT iteration FROM agent_steps JOIN runs USING (run_id) WHERE status = 'running'"
    ) == [{"iteration": 1}]

    result = buggy.run("implement", "--agent-command", command)

    assert (result.status, result.iterations, "+# first" in result.patch) == ("success", 2, True)
    assert log.read_text().split("\n") == ["is attempt 1", "is attempt 2", "is attempt 2", ""]


@pytest.mark.live
def test_generated_tests_a_gate_and_an_opinion_together(one_rule, script):
    project = one_rule("R1")
    project.edit("fees.py", "* 30", "* 31")
    project.edit("spec.md", "- **R1**", "- **R7**: The README is kind.\n- **R1**")
    project.write({"specloop.toml": 'gates = ["test -f README.md"]'})
    split, judge = script.splitter, script.judge

    def splitter(asked):
        taste = {"clauses": [], "untestable": "It is a matter of taste."}
        return {
            "requirements": [
                each | taste if each["id"] == "R7" else each for each in split(asked)["requirements"]
            ]
        }

    def reviewer(asked):
        if "<to_review" in asked.text:
            return {"items": [{"check": "Is it kind?", "answer": "yes", "evidence": "Thank you"}]}
        return (
            {"explanation": "", "a_test_can_decide": False}
            if "a_test_can_decide" in asked.system
            else judge(asked)
        )

    script.splitter, script.judge = splitter, reviewer
    command = "sed -i s/31/30/ fees.py; if grep -q 'attempt 2'; then echo 'Thank you.' > README.md; fi"

    result = project.run("implement", *script.flags, "--agent-command", command)

    assert (result.status, result.iterations, result.exit) == ("success", 2, 0)
    assert result.verdicts == {"R1": "verified", "R7": "untestable"}
    stored = project.sql(
        f"SELECT requirement_id, opinion FROM agent_opinions WHERE run_id = '{result.run_id}'"
    )
    assert stored == [{"requirement_id": "R7", "opinion": "met"}]
