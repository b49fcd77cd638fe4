"""With the corpus's own variants as evidence and its oracles as cited tests, no model is needed."""

import json

import pytest

TASKS = """cart_promo column_label lru_ttl_cache merge_intervals parse_duration parse_range retry_schedule
search_api slugify split_money token_bucket wordfreq_cli"""


def verdicts_on(project, task, code):
    """A buggy variant that is the project is left out of known_bad."""
    about = json.loads((task / "task.json").read_text())
    bad = {rule: [f"buggy/{rule}.py"] for rule in about["rules"] if code != f"buggy/{rule}.py"}
    good = [f"correct/{name}.py" for name in "abc"]
    settings = f"known_good: {json.dumps(good)}\nknown_bad: {json.dumps(bad)}\ntargets:"
    project.write(
        {
            path: (task / path).read_text()
            for path in [*good, *(f"buggy/{rule}.py" for rule in about["rules"])]
        }
        | {
            "spec.md": (task / "spec.md").read_text().replace("targets:", settings, 1),
            f"{about['module']}.py": (task / code).read_text(),
            "tests/test_oracle.py": (task / "oracle.py").read_text(),
        }
    )
    return project.verify("--model", "none", "--no-write").verdicts


@pytest.mark.parametrize(
    ("name", "bugs"),
    [("merge_intervals", 1), *(pytest.param(name, None, marks=pytest.mark.live) for name in TASKS.split())],
)
def test_correct_code_is_verified_and_a_bug_violates_its_rule_alone(empty_project, corpus, name, bugs):
    task = corpus / "tasks" / name
    verified = dict.fromkeys(json.loads((task / "task.json").read_text())["rules"], "verified")

    assert verdicts_on(empty_project, task, "correct/a.py") == verified
    for rule in list(verified)[:bugs]:
        assert verdicts_on(empty_project, task, f"buggy/{rule}.py") == verified | {rule: "violated"}
