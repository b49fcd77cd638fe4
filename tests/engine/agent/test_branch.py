import shutil
import subprocess

import pytest
from specloop.engine.agent.branch import commit_on_branch, vet_branch
from specloop.engine.base.errors import InputError


@pytest.fixture
def git(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no settings"))
    root = tmp_path / "repository" / "sub folder"
    root.mkdir(parents=True)

    def git(*arguments):
        who = ["-c", "user.name=specloop tests", "-c", "user.email=tests@specloop.invalid"]
        return subprocess.run(
            ["git", *who, *arguments], cwd=root, check=True, capture_output=True
        ).stdout.decode()

    def commit(changes, name="fix"):
        commit_on_branch(root, shutil.copytree(root, tmp_path / "tree"), changes, name, "Fix\n")

    git("init", "--initial-branch=main", "..")
    for name in ("run.py", "old.py", "mine.py"):
        (root / name).write_text("one\n")
    (root / "run.py").chmod(0o755)
    git("add", ".")
    git("commit", "-m", "Start")
    git.root, git.commit = root, commit
    return git


def test_the_branch_gets_the_patch_and_the_users_work_stays_where_it_is(git):
    (git.root / "mine.py").write_text("staged\n")
    git("add", "mine.py")
    (git.root / "mine.py").write_text("not staged\n")
    hook = git.root.parent / ".git/hooks/reference-transaction"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    before = git("status", "--short", "--branch"), git("diff"), git("diff", "--cached")

    git.commit({"run.py": "two\n", "old.py": None, "new/é.py": "three\n"})

    assert (git("status", "--short", "--branch"), git("diff"), git("diff", "--cached")) == before
    assert (
        git("diff", "--name-status", "--relative", "-z", "main", "fix")
        == "A\0new/é.py\0D\0old.py\0M\0run.py\0"
    )
    assert git("show", "fix:./run.py") == "two\n"
    assert git("ls-tree", "fix", "run.py").startswith("100755")


def test_a_file_with_uncommitted_work_is_not_committed(git):
    (git.root / "run.py").write_text("one\nmine\n")
    with pytest.raises(InputError, match=r"run\.py has changes that are not committed"):
        git.commit({"run.py": "two\nmine\n"})
    assert git("branch") == "* main\n"


def test_line_ends_that_git_converts_are_no_change(git):
    (git.root / "run.py").write_bytes(b"one\r\n")
    git.commit({"run.py": "two\r\n"})
    assert git("show", "fix:./run.py") == "two\n"


@pytest.mark.parametrize("name", ["main", "main/fix", "-D", "a..b", "HEAD", "", "a\0"])
def test_a_name_that_is_taken_or_not_allowed(git, name):
    with pytest.raises(InputError, match="--branch"):
        vet_branch(git.root, name)


def test_a_folder_without_git(tmp_path):
    with pytest.raises(InputError, match="not in a git repository"):
        vet_branch(tmp_path, "fix")
