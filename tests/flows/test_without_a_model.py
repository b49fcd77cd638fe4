import doctest
import json
import re
import subprocess
import sys
import textwrap

import pytest


def add_example(project, rule_ends, example):
    block = textwrap.indent(f"```python\n{example}\n```\n", "  ")
    project.edit("spec.md", f"{rule_ends}\n", f"{rule_ends}\n{block}")


def test_examples_give_verdicts_and_known_bad_code_makes_them_strong(project):
    add_example(project, "first 2.", ">>> fee(3)\n30")
    add_example(project, "500 cents.", ">>> days = 40\n>>> fee(days)\n499")
    add_example(
        project, "`ValueError`.", ">>> fee(-1)\nTraceback (most recent call last):\nValueError: other words"
    )
    project.edit("spec.md", "targets:", "known_bad: {R1: [bad/early.py], R3: [bad/early.py]}\ntargets:")
    project.write({"bad/early.py": (project.root / "fees.py").read_text().replace("- 2", "- 1")})

    first = project.verify("--model", "none")

    assert (first.exit, first.verdicts) == (1, {"R1": "verified", "R2": "violated", "R3": "passing"})
    violation = first.by_id["R2"]["violation"]
    assert (violation["input"], violation["expected"], violation["actual"]) == ("fee(days)", "499", "500")
    second = project.verify("--model", "none", "--fail-on", "ambiguous")
    assert (second.exit, second.model_calls) == (0, 0)

    scored = project.verify("--model", "none", "--operator-mutants")
    assert scored.verdicts == first.verdicts
    rows = project.sql(f"SELECT mutated, status FROM operator_mutants WHERE run_id = '{scored.run_id}'")
    statuses = {each["mutated"].strip(): each["status"] for each in rows}
    assert (statuses["if days <= 0:"], statuses["if days >= 0:"]) == ("survived", "killed")
    assert any("They are thin at fees.py:2" in note for note in scored.notes)


def test_the_authors_own_tests_decide_only_when_sound(empty_project):
    bodies = {
        "passing": "assert fee(3) == 30",
        "violated": "assert fee(4) == 60",
        "vacuous": "assert 1 + 1 == 2",
        "broken": "assert fine(3) == 30",
        "overstrict": "with pytest.raises(ValueError, match='mine'):\n        fee(-1)",
        "flaky": "assert fee(3) == 30 and os.environ['PYTHONHASHSEED'] != '0'",
        "skipped": "pytest.skip('no database')",
        "dependency": "import absent_package",
        "exit": "fee(3); os._exit(0)",
    }
    code = "def fee(days):\n    if days < 0:\n        raise ValueError('mine')\n    return 30\n"
    tests = "".join(
        f"\n\ndef test_R{n}_{name}():\n    {body}\n" for n, (name, body) in enumerate(bodies.items(), 1)
    )
    rules = "".join(f"- **R{n}**: The {name} rule holds.\n" for n, name in enumerate(bodies, 1))
    empty_project.write(
        {
            "spec.md": f"---\ntargets: [src/fees.py]\nknown_good: [reference.py]\n---\n{rules}",
            "src/fees.py": code,
            "reference.py": code.replace("mine", "theirs").replace("30", "30 * (days - 2)"),
            "tests/test_fees.py": f"import os\nimport pytest\nfrom fees import fee\n{tests}",
            "pytest.ini": "[pytest]\naddopts = -x --cov-fail-under=100\n",
        }
    )

    result = empty_project.verify("--model", "none")

    found = [(each["reason"] or each["verdict"], each["tests"][0]["trust"]) for each in result.requirements]
    assert dict(zip(bodies, found, strict=True)) == {
        "passing": ("passing", "sound"),
        "violated": ("violated", "sound"),
        "vacuous": ("no_sound_test", "vacuous"),
        "broken": ("no_sound_test", "broken"),
        "overstrict": ("no_sound_test", "overstrict"),
        "flaky": ("unstable", "flaky"),
        "skipped": ("environment", "unvalidated"),
        "dependency": ("environment", "unvalidated"),
        "exit": ("environment", "unvalidated"),
    }


def examples_broken_by(source, spec):
    """The rules whose examples fail by the standard library's doctest."""
    names, broken = {}, set()
    exec(source, names)
    for label, block in re.findall(r"\*\*(R\d)\*\*.*\n +```python\n((?s:.*?)) +```", spec):
        test = doctest.DocTestParser().get_doctest(textwrap.dedent(block), dict(names), label, None, 0)
        if doctest.DocTestRunner().run(test, out=lambda text: None).failed:
            broken.add(label)
    return broken


OTHER_TASKS = ["cart_promo", "column_label", "parse_duration", "parse_range", "slugify"]


@pytest.mark.parametrize(
    "task", ["token_bucket", *(pytest.param(each, marks=pytest.mark.live) for each in OTHER_TASKS)]
)
def test_corpus_task(empty_project, corpus, task):
    folder = corpus / "tasks" / task
    spec = (folder / "spec.md").read_text()
    with_example = re.search(r"\*\*(R\d)\*\*.*\n +```", spec)[1]
    variants = {name: f"correct/{name}.py" for name in "abc"} | {
        "draft": "draft.py",
        "buggy": f"buggy/{with_example}.py",
    }
    for name, path in variants.items():
        module = f"{task}_{name}.py"
        empty_project.write(
            {f"specs/{name}/spec.md": spec.replace(f"{task}.py", module), module: (folder / path).read_text()}
        )

    result = empty_project.verify("--model", "none", "--no-write")

    def having(name, *verdicts):
        return {
            each["id"]
            for each in result.requirements
            if each["spec"] == f"specs/{name}/spec.md" and each["verdict"] in verdicts
        }

    expected = examples_broken_by((folder / "draft.py").read_text(), spec)
    assert expected <= set(json.loads((folder / "task.json").read_text())["draft_violates"])
    assert having("draft", "violated") == expected
    for name in "abc":
        assert len(having(name, "passing")) == spec.count(">>> ")
        assert not having(name, "violated")
    assert with_example in having("buggy", "passing")


def test_with_no_server_known_prefect_is_never_loaded_and_the_run_is_recorded(project):
    add_example(project, "first 2.", ">>> fee(3)\n30")
    program = "import sys; from specloop.cli.main import main; print(main(), 'prefect' in sys.modules)"
    command = [sys.executable, "-c", program, "verify", "--model", "none", "--id", "R1"]

    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)

    assert done.stdout.split()[-2:] == ["3", "False"], done.stderr
    stages = project.sql(
        f"SELECT stage, flow_run_id FROM stages JOIN runs USING (run_id) WHERE project = '{project.root}'"
    )
    assert {"stage": "run in the sandbox", "flow_run_id": None} in stages


def test_tests_run_every_time_and_their_gates_only_after_a_change(one_rule):
    project = one_rule("R1")
    project.write(
        {"tests/test_fees.py": "from fees import fee\n\n\ndef test_R1():\n    assert fee(3) == 30\n"}
    )

    def runs_of_the_test():
        result = project.verify("--model", "none")
        asked = f"FROM test_results WHERE run_id = '{result.run_id}' AND test_id LIKE '%::test_R1'"
        return result.verdicts["R1"], sorted(each["variant_id"] for each in project.sql(asked))

    assert runs_of_the_test() == ("passing", ["project"] * 3 + ["stub"])
    assert runs_of_the_test() == ("passing", ["project"])
    project.write({"tests/conftest.py": "import fees\n\nfees.fee = lambda days: 30\n"})
    assert runs_of_the_test()[0] == "no_sound_test"


def test_a_failing_example_of_the_whole_spec_is_reported_and_drives_the_agent(one_rule):
    project = one_rule("R1")
    add_example(project, "first 2.", ">>> fee(3)\n30")
    project.edit("spec.md", "# Late fees\n", "# Late fees\n\n```python\n>>> fee(40)\n400\n```\n\n## Rules\n")

    found = project.verify("--model", "none")
    assert (found.exit, found.verdicts) == (1, {"R1": "disputed", "examples": "violated"})
    mended = project.run("implement", "--model", "none", "--agent-command", "sed -i s/500/400/ fees.py")
    assert (mended.status, mended.verdicts) == ("success", {"R1": "passing"})
    assert "spec.md has 1 example of its own: all pass." in mended.notes


def test_a_wide_citation_decides_nothing_but_its_failure_is_not_hidden(project):
    add_example(project, "first 2.", ">>> fee(3)\n30")
    marked = "pytest.param(40, marks=pytest.mark.requirement('R2'))"
    head = "import pytest\nfrom fees import fee\n"
    project.write(
        {
            "tests/test_a.py": f'"""Validates: R1, R3"""\n{head}def test_wide():\n    assert fee(4) == 61\n',
            "tests/test_b.py": f"{head}def test_R2():\n    assert fee(50) == 500\n"
            f"@pytest.mark.parametrize('days', [{marked}])\ndef test_cap(days):\n    assert fee(days) == 499\n",
        }
    )
    assert project.verify("--model", "none").verdicts == {"R1": "disputed", "R2": "disputed", "R3": "no_test"}
