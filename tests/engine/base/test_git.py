import subprocess

import pytest
from specloop.engine.base.git import NoRepository, run_git

AUTHOR = ("-c", "user.name=A", "-c", "user.email=a@example.com")


@pytest.fixture
def repository(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "repository"], check=True)
    (tmp_path / "repository" / "a.txt").write_text("a")
    return tmp_path / "repository"


def test_no_hook_filter_or_monitor_runs(repository, tmp_path):
    script = repository / ".git" / "hooks" / "pre-commit"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    script.chmod(0o755)
    (repository / ".gitattributes").write_text("* filter=o.w=n\n")
    for name in ("core.fsmonitor", "filter.o.w=n.clean", "filter.o.w=n.smudge"):
        subprocess.run(["git", "config", name, script], cwd=repository, check=True)
    assert run_git(repository, "add", "--all").returncode == 0
    assert run_git(repository, *AUTHOR, "commit", "-m", "One").returncode == 0
    (repository / "a.txt").write_text("b")
    assert run_git(repository, "status", "--short").stdout == b" M a.txt\n"
    assert run_git(repository, "checkout", "--force").returncode == 0
    assert not (tmp_path / "ran").exists()
    subprocess.run(["git", "hash-object", "a.txt"], cwd=repository, check=True, capture_output=True)
    assert (tmp_path / "ran").exists()


def test_it_reaches_a_remote_only_if_it_may_fetch(repository):
    assert run_git(repository, "ls-remote", repository.as_uri()).returncode != 0
    assert run_git(repository, "ls-remote", repository.as_uri(), may_fetch=True).returncode == 0


def test_a_hooks_variables_do_not_lead_it_elsewhere(repository, monkeypatch):
    monkeypatch.setenv("GIT_DIR", "elsewhere")
    assert run_git(repository, "rev-parse", "--git-dir").stdout == b".git\n"


def test_a_missing_git_is_named(repository, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(NoRepository, match="not installed"):
        run_git(repository, "version")
