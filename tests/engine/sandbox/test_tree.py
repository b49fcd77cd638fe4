import os
import time

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.sandbox import tree as trees
from specloop.engine.sandbox.tree import list_files, snapshot

LITTER = dict.fromkeys(
    [
        *(
            "__pycache__/a.pyc",
            ".pytest_cache/x",
            "a/.hypothesis/x",
            "a.egg-info/PKG-INFO",
            ".env",
            "a/.env.local",
        ),
        *("any-name/pyvenv.cfg", "any-name/lib/x.py", "state/history.duckdb", "held/back.py", "one.py"),
    ],
    "",
)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.mark.parametrize("in_git", [True, False])
def test_secrets_tools_and_exclusions_are_left_out(write, git, store, monkeypatch, in_git):
    root = write({"a/ü ber.py": "", **LITTER})
    monkeypatch.setenv("SPECLOOP_HOME", str(root / "state"))
    os.mkfifo(root / "pipe")
    if in_git:
        git(root, "init")
    assert list_files(snapshot(root, store, exclude=["held", "one.py"])) == ["a/ü ber.py"]


def test_a_folder_is_not_taken_for_a_file_of_secrets(write, store):
    assert list_files(snapshot(write({"gym.env/a.py": ""}), store)) == ["gym.env/a.py"]


def test_git_decides_in_a_sub_folder_and_in_a_nested_repository(write, git, store):
    names = ["tracked.log", "ignored.log", "new.py", "gone.py", ".env.example"]
    root = write({".gitignore": "*.log", "other/x.py": "", **{f"app/{name}": "" for name in names}})
    git(root, "init")
    git(root, "add", "-f", "app/tracked.log", "app/gone.py", "app/.env.example")
    (root / "app/gone.py").unlink()
    git(write({".gitignore": "*.tmp", "in.py": "", "out.tmp": ""}, root / "app/nested"), "init")
    expected = [".env.example", "nested/.gitignore", "nested/in.py", "new.py", "tracked.log"]
    assert list_files(snapshot(root / "app", store)) == expected


def test_a_project_that_an_enclosing_repository_ignores_is_walked(write, git, store):
    root = write({".gitignore": "scratch/", "scratch/app/a.py": ""})
    git(root, "init")
    assert list_files(snapshot(root / "scratch", store)) == ["app/a.py"]
    assert list_files(snapshot(root / "scratch/app", store)) == ["a.py"]


def test_links_are_kept_only_inside_the_project(write, git, store, tmp_path):
    root, outside = write({"a.py": "mine", "was/b.py": ""}), write({"b.py": "theirs"}, tmp_path / "outside")
    git(root, "init")
    git(root, "add", ".")
    (root / "was").rename(tmp_path / "moved")
    for name, target in {
        "was": outside,
        "out": "../outside/b.py",
        "in": root / "a.py",
        "loop": "loop",
    }.items():
        (root / name).symlink_to(target)
    tree = snapshot(root, store)
    assert sorted(path.name for path in tree.folder.iterdir()) == ["a.py", "in"]
    assert (tree.folder / "in").resolve() == tree.folder / "a.py"


def test_the_digest_covers_paths_content_and_the_exec_bit_alone(write, store, tmp_path):
    root = write({"a": "1"})
    first = snapshot(root, store)
    assert snapshot(write({"a": "1"}, tmp_path / "elsewhere"), store) == first
    digests = {first.digest}
    for change in (
        lambda: write({"a": "2"}),
        lambda: (root / "a").chmod(0o755),
        lambda: (root / "a").rename(root / "b"),
    ):
        change()
        digests.add(snapshot(root, store).digest)
    assert len(digests) == 4
    assert (first.folder / "a").read_text() == "1"


def test_the_repositorys_config_runs_nothing(write, git, store, tmp_path):
    root, mark = write({"a.py": "", ".gitattributes": "* filter=spy"}), tmp_path / "ran"
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "first")
    git(root, "tag", "v1.2")
    for setting in ("core.fsmonitor", "filter.spy.clean", "core.pager"):
        git(root, "config", setting, f"touch {mark}; cat")
    write({"a.py": "changed"})
    assert snapshot(root, store).release == "v1.2"
    assert not mark.exists()
    git(root, "ls-files")
    assert mark.exists()


def test_a_project_past_the_limit_is_refused_before_it_is_read(write, store):
    root = write({"data.bin": ""})
    os.truncate(root / "data.bin", trees.MAX_BYTES + 1)
    with pytest.raises(InputError, match=r"1,000 MB.*data\.bin"):
        snapshot(root, store)
    assert not store.exists()


def test_trees_that_are_no_longer_used_are_removed(write, store):
    old, recent = snapshot(write({"a": "1"}), store), snapshot(write({"a": "2"}), store)
    os.utime(old.folder, (0, time.time() - trees.KEPT_SECONDS - 1))
    newest = snapshot(write({"a": "3"}), store)
    assert set(store.iterdir()) == {recent.folder, newest.folder}


def test_copies_share_unchanged_files_with_each_other_and_not_with_the_project(write, store):
    root = write({"big/asset": "same", "lib.py": "a = 1", "run": "echo"})
    first = snapshot(root, store).folder
    (root / "lib.py").write_text("a = 2")
    (root / "run").chmod(0o755)
    second = snapshot(root, store).folder
    assert [path for path in ("big/asset", "lib.py", "run") if (first / path).samefile(second / path)] == [
        "big/asset"
    ]
    assert (root / "big/asset").stat().st_nlink == 1
    assert [(each / "lib.py").read_text() for each in (first, second)] == ["a = 1", "a = 2"]

    os.utime(first, (0, 0))
    (root / "lib.py").write_text("a = 3")
    snapshot(root, store)
    assert not first.exists()
    assert (second / "big/asset").stat().st_nlink == 2
