import json
import shutil
from pathlib import Path

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.bench.arms import rule_of
from specloop.engine.bench.reading import read_tasks
from specloop.engine.bench.summary import sign_test, wilson_interval
from specloop.engine.spec.project import load_project

TASKS = Path(__file__).parents[3] / "docs" / "bench-tasks"


def test_statistics_match_their_textbook_values():
    assert wilson_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert [sign_test(0, 0), sign_test(3, 3), sign_test(8, 2)] == [1, 1, 112 / 1024]


def test_a_test_names_one_rule_and_not_those_that_start_like_it():
    names = ["t.py::test_r10_cap", "test_R1", "test_R100", "test_rate"]
    assert [rule_of(name, ["R1", "R10"]) for name in names] == ["R10", "R1", None, None]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda task: (task / "buggy" / "R2.py").unlink(), "R2.py: No such file"),
        (lambda task: shutil.rmtree(task / "correct"), "holds no correct variant"),
        (lambda task: (task / "task.json").write_text('{"module": "a"}'), "rules: field required"),
        (lambda task: (task / "task.json").write_text('{"module": "../a", "rules": ["R1"]}'), "outside"),
        (lambda task: (task / "task.json").write_text('{"module": "a ", "rules": ["R1"]}'), "'a ' is not a"),
        (lambda task: (task / "task.json").unlink(), "holds no task"),
    ],
)
def test_a_damaged_task_is_named(tmp_path, damage, message):
    damage(shutil.copytree(TASKS / "tags", tmp_path / "tags"))
    with pytest.raises(InputError, match=message):
        read_tasks(tmp_path, [])


def test_a_broken_line_is_named(tmp_path):
    (tmp_path / "pack.jsonl").write_text("\n" + json.dumps({"task_id": "Python/0"}))
    with pytest.raises(InputError, match=r"pack.jsonl:2: entry_point: field required"):
        read_tasks(tmp_path / "pack.jsonl", [])


def test_each_problem_of_humanevalpack_is_one_requirement(corpus, tmp_path):
    tasks = read_tasks(corpus / "humanevalpack.jsonl", [])
    assert len(tasks) == 82
    for task in tasks:
        (tmp_path / "spec.md").write_text(task.spec)
        (spec,) = load_project(tmp_path).specs
        assert [each.id for each in spec.requirements] == ["R1"], task.name
        assert task.spec.count("```") == 4
        compile(task.reference + task.oracle, task.name, "exec")
