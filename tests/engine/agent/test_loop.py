import json

import pytest
from specloop.engine.agent.guard import refusal
from specloop.engine.agent.review import review
from specloop.engine.agent.stops import best_of, reason_to_stop
from specloop.engine.base.errors import InputError
from specloop.engine.base.settings import Options, parse_options, resolve
from specloop.engine.core.agent import Attempt, Round

FIX = "sed -i s/31/30/ fees.py"


def test_feedback_puts_what_was_just_broken_first_and_the_best_attempt_is_kept(loop):
    run = loop()
    assert "FAIL R1 (spec.md:5): The fee is 30 cents a day." in run.feedback

    result = run.iterate("sed -i s/ValueError/KeyError/ fees.py; echo Tidied.")

    assert run.feedback.index("FAIL R2 (spec.md:6), which passed before") < run.feedback.index("FAIL R1")
    assert "It ended with: Tidied." in run.feedback
    assert "input: fee(days=-1)" in run.feedback
    assert "at fees.py:3: raise KeyError(days)" in run.feedback
    assert best_of(run.rounds) is run.rounds[0]
    assert [each.passes for each in result.features] == [False, True]


def test_the_projects_own_tests_and_those_of_other_requirements_must_still_pass(loop):
    other = "from words import greet\n\ndef test_short():\n    assert len(greet()) == 5\n"
    run = loop(others={"tests/spec/test_R9.py": other})
    run.iterate(f"{FIX}; sed -i s/Hello/Hi/ words.py")
    assert run.rounds[-1].score.failures == [
        "tests/spec/test_R9.py::test_short",
        "tests/test_words.py::test_greeting",
    ]
    assert "input: greet()\n    expected: 'Hello'\n    actual: 'Hi'" in run.feedback


def test_a_gate_must_exit_0_and_cannot_be_edited(loop):
    run = loop(gates=["sh lint.sh"])
    result = run.iterate(f"{FIX}; echo '# TODO' >> fees.py; echo true > lint.sh")
    assert (result.status, result.dropped) == ("max_iterations", ["lint.sh: a gate depends on it"])
    assert "FAIL the command `sh lint.sh`:\n  5:# TODO\n  exit status 1" in run.feedback
    assert run.iterate("sed -i /TODO/d fees.py").status == "success"


def test_a_gate_or_an_agent_that_does_not_start_is_bad_input(loop):
    with pytest.raises(InputError, match="The gate `no-such-linter` does not start"):
        loop(gates=["no-such-linter"])
    with pytest.raises(InputError, match="The agent command did not start"):
        loop().work("no-such-agent")


def test_a_repository_may_set_gates_and_less_time_but_nothing_on_the_host(tmp_path):
    assert resolve(Options(), Options(gates="ruff check", budget_minutes=5), tmp_path)[0].gates == [
        "ruff check"
    ]
    options, notes = resolve(Options(), Options(branch="main", budget_minutes=121), tmp_path)
    assert (options.branch, options.agent_minutes, len(notes)) == (None, 120, 2)
    with pytest.raises(InputError, match="a gate must be a shell command"):
        parse_options({"gates": [" "]}, "a file")


def test_the_same_failures_three_times_are_stuck(loop):
    start = loop().rounds[0]
    other = Round(attempt=Attempt(), score=start.score.model_copy(update={"tampering": "it cheats"}))
    assert reason_to_stop([start] * 3, 8, None) is None
    assert reason_to_stop([start] * 4, 8, None)[0] == "stuck"
    assert reason_to_stop([start, start, other, start, start], 8, None) is None


def test_a_command_is_ended_when_the_time_is_up(loop):
    run = loop()
    run.context = type(run.context)(run.models, run.runner, run.goal, run.context.notebook, minutes=0.002)
    result = run.iterate("sleep 60")
    assert result.status == "budget"
    assert "raise --budget-minutes" in result.why


@pytest.mark.parametrize(
    ("said", "status"),
    [("R1, R2", "spec_conflict"), ("R1 and R7", "max_iterations"), ("R1, R1", "max_iterations")],
)
def test_a_conflict_needs_two_real_requirements(loop, said, status):
    assert loop().iterate(f"echo 'SPEC_CONFLICT: {said}'").status == status


def test_paths_that_no_patch_should_hold(loop):
    run = loop()
    refused = [
        *(
            "/etc/x.py",
            "../x.py",
            "a//b.py",
            "a\nb.py",
            "x" * 300,
            "fees.py/x.py",
            "reference",
            "new/a.py/b.py",
            "new",
        ),
        *(".github/workflows/ci.yml", ".envrc", "src/Conftest.py", "setup.py", "specs/new.md", "json.py"),
        *("reference/right.py", "a.dist-info/entry_points.txt", "sitecustomize/__init__.py"),
    ]
    allowed = ["fees.py", "README.md", "app/features/flags.py", "new/b.py", "docs/fees.md"]
    assert [
        path for path in refused + allowed if refusal(run.runner, run.goal, path, {"new/a.py": ""})
    ] == refused


@pytest.mark.parametrize(
    ("answer", "evidence", "opinion"),
    [("yes", "cost 30 cents", "met"), ("yes", "words that it made up", "unclear"), ("no", "", "not_met")],
)
def test_an_untestable_requirement_gets_an_opinion_that_must_quote_the_files(
    loop, model, answer, evidence, opinion
):
    run = loop(url=model.url)
    model.replies = [
        json.dumps({"items": [{"check": "Is it explained?", "answer": answer, "evidence": evidence}]})
    ]
    assert [
        (each.id, each.opinion) for each in review(run.models, run.runner.code, run.goal, {}).opinions
    ] == [("R3", opinion)]
