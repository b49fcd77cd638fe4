"""A verify of an unchanged project repeats the last one's verdicts, and nothing else ever does."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
from specloop.engine.choice import Selection
from specloop.engine.options import Options
from specloop.engine.subject import Subject
from specloop.flows import precedent
from specloop.flows.precedent import Precedents

EXAMPLE = "first 2.\n  ```\n  >>> fee(3)\n  30\n  ```\n"
WITHOUT_PREFECT = (
    "import sys; from specloop.cli.main import main; main(sys.argv[1:]); assert 'prefect' not in sys.modules"
)


def git(project, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", "-C", project.root, *identity, *arguments], check=True, capture_output=True)


def is_reused(project, selection=None, write=True, **options):
    subject = Subject.load(project.root, Options(**options), project.home, selection)
    return Precedents("verify", subject, selection, write=write).reuse() is not None


@contextmanager
def changed(path, text):
    before = path.read_bytes() if path.exists() else None
    path.unlink() if text is None else path.write_text(text)
    yield
    path.unlink() if before is None else path.write_bytes(before)


def test_an_unchanged_project_is_answered_and_recorded_without_prefect_until_anything_changes(project):
    project.edit("spec.md", "first 2.\n", EXAMPLE)
    project.write({".gitignore": "data/\n", "data/rates.csv": "30", "specloop.toml": 'data = ["data"]\n'})
    for step in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(project, *step)
    first = project.verify()

    command = [sys.executable, "-c", WITHOUT_PREFECT, "verify", project.root, "--json"]
    second = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    assert second["requirements"] == first.requirements
    assert project.sql(
        f"""SELECT reused_run_id, status, exit_status, count(*) AS verdicts FROM runs JOIN verdicts USING (run_id)
        WHERE run_id = '{second["run_id"]}' GROUP BY ALL"""
    ) == [{"reused_run_id": first.run_id, "status": "finished", "exit_status": first.exit, "verdicts": 3}]

    (written,) = (project.root / "tests" / "spec").glob("test_*.py")
    lock = json.loads((project.root / "specloop.lock").read_text())
    for path, text in {
        project.root / "fees.py": "def fee(days):\n    return 0\n",
        project.root / "conftest.py": "",
        project.root / "spec.md": (project.root / "spec.md").read_text().replace("500", "501"),
        project.root / "data" / "rates.csv": "31",
        project.root / "specloop.lock": json.dumps(lock | {"approved_tests": {"a::b": "c"}}),
        written: None,
        project.home / "settings.toml": "budget = 1\n",
    }.items():
        with changed(path, text):
            assert not is_reused(project), path.name
    assert not is_reused(project, model="openai-chat:other")
    assert not is_reused(project, Selection(ids=["R1"]))
    assert not is_reused(project, write=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(precedent, "engine_digest", lambda: "a later release")
        assert not is_reused(project)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("specloop.engine.sandbox.installing.Installed.contents", "another pytest")
        assert not is_reused(project)
    assert is_reused(project)

    (project.root / ".git" / "shallow").write_text(
        (project.root / ".git" / "logs" / "HEAD").read_text().split()[1]
    )
    assert not is_reused(project)
    (project.root / ".git" / "shallow").unlink()
    git(project, "commit", "--amend", "-m", "The same files, another history")
    assert not is_reused(project)


def test_a_run_that_was_stopped_by_its_budget_is_not_reused(one_rule, script):
    project, flags = one_rule("R2"), [*script.flags, "--budget-tokens", "10"]
    assert project.verify(*flags).verdicts == {"R2": "budget"}
    again = project.verify(*flags)
    assert project.sql(f"SELECT reused_run_id FROM runs WHERE run_id = '{again.run_id}'") == [
        {"reused_run_id": None}
    ]


@pytest.mark.parametrize("trouble", ["a time-out", "an edit of the lock meanwhile"])
def test_a_run_that_may_have_missed_something_is_not_reused(project, monkeypatch, trouble):
    from specloop.engine.validation import examine

    def troubled(*arguments):
        if trouble != "a time-out":
            project.write({"specloop.lock": json.dumps({"approved_tests": {"a::b": "c"}})})
        return real(*arguments).model_copy(update={"provisional": trouble == "a time-out"})

    real = examine.examine
    monkeypatch.setattr(examine, "examine", troubled)
    project.verify()
    assert not is_reused(project)
