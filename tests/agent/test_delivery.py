import shutil

import pytest
from specloop.engine.agent.delivery import deliver
from specloop.engine.agent.records import AgentResult
from specloop.engine.options import Options
from specloop.engine.subject import Subject

CHANGES = {"a.py": "new\n", "pkg/b.py": "new\n"}


@pytest.mark.parametrize(
    ("status", "meanwhile", "applied"),
    [
        ("success", "other.py", True),
        ("success", "a.py", False),
        ("success", "pkg/b.py", False),
        ("success", "pkg", False),
        ("stuck", "other.py", False),
    ],
)
def test_a_patch_is_applied_whole_on_success_and_over_no_work_of_the_users(
    tmp_path, status, meanwhile, applied
):
    root = tmp_path / "project"
    root.mkdir()
    (root / "spec.md").write_text("- **R1**: It works.\n")
    (root / "a.py").write_text("old\n")
    tree = shutil.copytree(root, tmp_path / "tree")
    subject = Subject.load(root, Options(), tmp_path / "home")
    (root / meanwhile).parent.mkdir(exist_ok=True)
    (root / meanwhile).write_text("mine\n")

    result = deliver(
        subject, tree, "run", AgentResult(status=status, why="", iterations=1), CHANGES, apply=True
    )

    assert result.applied == applied == ((root / "a.py").read_text() == "new\n")
    assert (root / meanwhile).read_text() == "mine\n"
    assert bool(subject.problems) == (status == "success" and not applied)
    assert (tmp_path / "home/patches/run.patch").read_text() == result.patch != ""
