import shutil

import pytest
from specloop.engine.history.identity import head_commit, project_name


def clone(repo, name, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *options, repo.root.as_uri(), repo.root.with_name(name))
    return repo.at(repo.root.with_name(name))


@pytest.mark.parametrize(
    "url",
    [
        "https://user:s3cret@example.com/team/shop.git",
        "https://user:p@ss/word@example.com/team/shop",
        "https://example.com/team/shop/?token=s3cret",
        "git@Example.com:team/shop.git",
        "ssh://git@example.com:2222/team/shop.git",
    ],
)
def test_a_project_is_named_after_its_remote_without_credentials(repo, url):
    repo.git("remote", "add", "origin", url)
    (repo.root / "api").mkdir()
    assert project_name(repo.root, None) == "example.com/team/shop"
    assert project_name(repo.root / "api", None) == "example.com/team/shop/api"
    assert project_name(repo.root, "shop") == "shop"


def test_outside_git(folder, rules):
    folder.write({"spec.md": folder.spec(rules), "test_it.py": "def test_fr001(): ..."})
    assert (project_name(folder.root, None), head_commit(folder.root)) == (str(folder.root), None)
    assert [each.stale for each in folder.facts().cited] == [False]
    assert folder.lag() == {"FR-001": "unknown"}
    assert "not in a git repository" in folder.err
    assert (folder.run("check"), folder.run("drift", "HEAD"), folder.run("history")) == (3, 2, 0)


def test_without_git_installed(cart, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert cart.run("check") == 3
    assert "git is not installed" in cart.err


def test_before_the_first_commit(repo, rules):
    repo.write({"spec.md": repo.spec(rules), "test_it.py": "def test_fr001(): ..."})
    assert head_commit(repo.root) is None
    assert repo.run("check") == repo.run("history") == 0


@pytest.mark.requirement("LAG-7")
def test_a_shallow_clone_says_what_it_cannot_know(cart):
    cart.edit("spec.md", "30%", "35%")
    cart.commit()
    shallow = clone(cart, "shallow", "--depth", "1")
    assert shallow.lag() == {"FR-001": "unknown", "FR-002": "unknown"}
    assert shallow.run("check") == 3
    assert "--unshallow" in shallow.err
    shallow.replace("spec.md", "in order", "in any order")
    assert shallow.run("check") == 1
    assert shallow.drift("HEAD") == [("changed", "FR-002")]
    shallow.git("fetch", "-q", "--unshallow")
    assert shallow.lag() == {"FR-001": ("stale", 1), "FR-002": ("stale", 1)}


def test_a_partial_clone_fetches_nothing_and_says_so(cart):
    cart.edit("spec.md", "30%", "35%")
    partial = clone(cart, "partial", "--filter=blob:none")
    objects = partial.git("count-objects", "-v")
    assert partial.run("check") == partial.run("check") == 3
    assert "lacks old revisions" in partial.err
    assert partial.git("count-objects", "-v") == objects


def test_an_ignored_spec_has_no_past(repo, rules):
    repo.commit(
        {".gitignore": "specs/", "specs/cart.md": repo.spec(rules), "test_it.py": "def test_fr001(): ..."}
    )
    assert repo.lag() == {"FR-001": "unknown"}
    assert "no history of specs/cart.md" in repo.err


def test_a_project_in_an_ignored_folder_is_outside_git(repo, rules):
    repo.commit(
        {
            ".gitignore": "scratch/",
            "scratch/spec.md": repo.spec(rules),
            "scratch/test_it.py": "def test_fr001(): ...",
        }
    )
    assert repo.at(repo.root / "scratch").lag() == {"FR-001": "unknown"}


def test_a_project_in_a_sub_folder(repo, rules, monkeypatch):
    for name in ("api", "wéb [app]"):
        files = {
            "pyproject.toml": "",
            "spec.md": repo.spec(rules),
            "tests/test_it.py": "def test_fr001(): ...",
        }
        repo.commit({f"{name}/{path}": text for path, text in files.items()})
    repo.edit("wéb [app]/spec.md", "30%", "35%")
    monkeypatch.setenv("GIT_DIR", ".git")  # as in a hook
    assert repo.at(repo.root / "api").lag() == {"FR-001": "current"}
    assert repo.at(repo.root / "wéb [app]").lag() == {"FR-001": ("stale", 1)}


def test_a_project_whose_folder_was_renamed_keeps_its_past(cart):
    cart.edit("spec.md", "30%", "35%")
    (cart.root / "shop").mkdir()
    cart.git("mv", "spec.md", "tests", "shop")
    cart.commit({"shop/pyproject.toml": ""})
    cart.git("mv", "shop", "store")
    cart.commit()
    store = cart.at(cart.root / "store")
    assert store.lag() == {"FR-001": ("stale", 1), "FR-002": "current"}
    assert len(store.drift()) == 4


def test_a_linked_work_tree_with_sha256_objects(folder, rules):
    folder.git("init", "-q", "--object-format=sha256")
    folder.commit({"spec.md": folder.spec(rules), "test_it.py": "def test_fr001(): ..."})
    folder.edit("spec.md", "30%", "35%")
    folder.git("worktree", "add", "-q", "../linked")
    assert folder.at(folder.root.with_name("linked")).lag() == {"FR-001": ("stale", 1)}


@pytest.mark.requirement("LAG-9")
def test_nothing_of_the_repositorys_is_run_or_written(cart, tmp_path):
    cart.commit({".gitattributes": "* diff=own filter=own\n", "conftest.py": f"open('{tmp_path}/ran', 'w')"})
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    script.chmod(0o755)
    for name in ("core.fsmonitor", "core.pager", "diff.external", "diff.own.textconv", "filter.own.clean"):
        cart.git("config", name, script)
    cart.replace("spec.md", "30%", "35%")

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in cart.root.rglob("*")}

    before = snapshot()
    assert [cart.run(*words) for words in (["history"], ["check"], ["drift", "HEAD~"])] == [0, 1, 0]
    assert snapshot() == before
    assert not (tmp_path / "ran").exists()
    cart.git("status")
    assert (tmp_path / "ran").exists()


def test_the_cache_changes_no_answer(cart):
    cart.facts()
    cart.edit("spec.md", "30%", "35%")
    assert cart.json("history")["new_commits"] == 1
    expected = cart.json("lag"), cart.json("drift")
    (memo,) = (cart.home / "cache" / "history").glob("*/*")
    memo.write_bytes(memo.read_bytes()[:5000])
    assert (cart.json("lag"), cart.json("drift")) == expected
    shutil.rmtree(cart.home / "cache")
    (cart.home / "cache").write_text("not a folder")
    assert (cart.json("lag"), cart.json("drift")) == expected
