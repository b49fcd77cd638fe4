import shutil
import subprocess

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.fleet.mirror import Checkout, GitFailed, Mirror, project_of
from specloop.engine.fleet.records import Repository
from specloop.engine.history.identity import project_name


def test_a_token_opens_the_repository_and_is_kept_nowhere(origin, forge, tmp_path):
    head, home = origin("shop").commit({"a.py": ""}), tmp_path / "home"
    with pytest.raises(GitFailed, match="Authentication failed") as error:
        Mirror(home, forge.url("shop", "wr0ng")).fetch(None)
    assert "wr0ng" not in str(error.value)

    mirror = Mirror(home, forge.url("shop"))
    assert mirror.fetch(None) == head
    Checkout(home, mirror, "shop").reset(head)
    assert [each for each in home.rglob("*") if each.is_file() and b"s3cr3t" in each.read_bytes()] == []
    assert (
        project_of(Repository(name="shop", url="", folder="api"), forge.url("shop")) == "127.0.0.1/shop/api"
    )


@pytest.mark.parametrize("was_tried_as_sha1", [False, True])
def test_a_sha256_repository_is_fetched(tmp_path, was_tried_as_sha1):
    def git(*arguments):
        author = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        return subprocess.check_output(["git", *author, *arguments], cwd=tmp_path, text=True).strip()

    git("init", "-q", "--object-format=sha256", "shop")
    git("-C", "shop", "commit", "-q", "--allow-empty", "-m", "First")
    mirror = Mirror(tmp_path / "home", str(tmp_path / "shop"))
    if was_tried_as_sha1:
        git("init", "-q", "--bare", "--object-format=sha1", mirror.folder)
    assert mirror.fetch(None) == mirror.fetch(None) == git("-C", "shop", "rev-parse", "HEAD")


def test_a_ref_is_followed_through_a_force_push_and_its_removal(origin, tmp_path):
    shop = origin("shop")
    first = shop.commit({"a.py": "1"})
    shop.git("tag", "-a", "-m", "One", "1.0")
    shop.git("branch", "next")
    second, mirror = shop.commit({"a.py": "2"}), Mirror(tmp_path / "home", str(shop.root))
    assert [mirror.fetch(ref) for ref in (None, "1.0", "next", second[:9])] == [second, first, first, second]

    shop.git("commit", "--amend", "-qm", "Rewritten")
    shop.git("branch", "-D", "next")
    assert mirror.fetch("main") == shop.git("rev-parse", "HEAD") != second
    with pytest.raises(InputError, match="no branch, tag or commit next"):
        mirror.fetch("next")


def test_a_checkout_is_clean_whatever_a_killed_run_or_a_prune_left(origin, tmp_path):
    shop, home = origin("shop"), tmp_path / "home"
    (shop.root / "out").symlink_to(tmp_path)
    head = shop.commit({"api/a.py": "1\n", ".gitignore": "*.lock\n"})
    mirror = Mirror(home, str(shop.root))
    checkout = Checkout(home, mirror, "shop")
    checkout.reset(mirror.fetch(None))
    (checkout.folder / "api" / "specloop.lock").write_text("{}\n")
    assert b"+++ b/api/specloop.lock" in checkout.changes()
    with pytest.raises(InputError, match="no folder out"):
        checkout.root("out")

    def killed_in_git():
        for name in (f"worktrees/{checkout.folder.name}/index.lock", "refs/heads/main.lock"):
            (mirror.folder / name).touch()

    for mishap in (lambda: None, killed_in_git, lambda: shutil.rmtree(mirror.folder)):
        (checkout.folder / "api" / "a.py").write_text("edited")
        mishap()
        head = shop.commit({"api/a.py": head})
        checkout.reset(mirror.fetch(None))
        assert checkout.changes() == b""
        assert (checkout.root("api") / "a.py").read_text() == (shop.root / "api" / "a.py").read_text()


def test_a_repository_on_disk_has_the_name_that_a_run_in_it_would_have(origin):
    shop = origin("shop")
    shop.commit({"api/a.py": ""})
    entry = Repository(name="shop", url=str(shop.root), folder="api")
    assert project_of(entry, entry.url) == project_name(shop.root / "api", None)
    shop.git("remote", "add", "origin", "git@h.example:acme/shop.git")
    assert project_of(entry, entry.url) == project_name(shop.root / "api", None) == "h.example/acme/shop/api"
