import json
import os
import time
from datetime import UTC, datetime, timedelta

import duckdb
import pytest
from filelock import FileLock
from specloop.cli.main import main
from specloop.storage import database
from specloop.storage.journal import Journal

DAY = 24 * 3600


def add_run(home, run_id, *, days_ago=0, reply="a reply"):
    when = datetime.now(UTC) - timedelta(days=days_ago)
    Journal(home).append(
        {
            "runs": [{"run_id": run_id, "started_at": when, "finished_at": when}],
            "artifacts": [{"hash": reply, "kind": "reply", "content": reply}],
            "model_calls": [{"run_id": run_id, "call_key": "k", "reply_hash": reply}],
        }
    )


def test_an_export_holds_the_waiting_rows_too_and_opens_by_itself(home, analyst, tmp_path):
    add_run(home, "folded")
    database.fold(home)
    with analyst(read_only=True):
        add_run(home, "waiting")
        assert main(["export", str(tmp_path / "it's.duckdb")]) == 0
        assert main(["export", "--output", str(tmp_path / "files"), "--format", "parquet"]) == 0
    both = [("folded",), ("waiting",)]
    with duckdb.connect(tmp_path / "it's.duckdb") as copy:
        assert (
            copy.execute("SELECT run_id FROM runs JOIN model_calls USING (run_id) ORDER BY 1").fetchall()
            == both
        )
        assert copy.execute("SELECT count(*) FROM test_lag").fetchall() == [(0,)]
    assert (
        sorted(duckdb.read_parquet(str(tmp_path / "files/runs.parquet")).select("run_id").fetchall()) == both
    )
    assert (tmp_path / "files" / "spec_drift.parquet").exists()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["files", "home", "it's.duckdb"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["notes/mine.txt"], "exists"),
        (["notes", "--force"], "holds other files"),
        (["home/history.duckdb", "--force"], "the record itself"),
        (["home/journal", "--format", "parquet", "--force"], "the record itself"),
        (["notes/mine.txt/below.duckdb"], "cannot be written"),
    ],
)
def test_an_export_overwrites_nothing_unasked(home, tmp_path, monkeypatch, capsys, arguments, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").write_text("mine")
    assert main(["export", *arguments]) == 2
    assert said in capsys.readouterr().err
    assert (tmp_path / "notes" / "mine.txt").read_text() == "mine"


def place(home, name, days_ago):
    path, then = home / name, time.time() - days_ago * DAY
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("12345")
    for each in (path, path.parent):
        os.utime(each, (then, then))
    return path


def test_prune_removes_what_is_old_and_unused_and_never_evidence(home, capsys):
    old = ["cache/tasks/a", "cache/projects/p/calls/ab/a.json", "cache/environments/a/installed.json"]
    old = [place(home, name, 40) for name in old]
    kept = [
        place(home, name, 40) for name in ("cache/projects/p/proofs/ab/a.json", "cache/mirrors/busy/HEAD")
    ]
    kept += [place(home, "cache/tasks/new", 2), read := place(home, "cache/tasks/read", 40)]
    os.utime(read, (time.time(), read.stat().st_mtime))
    add_run(home, "old", days_ago=40, reply="only old")
    add_run(home, "old too", days_ago=40, reply="shared")
    add_run(home, "new", reply="shared")

    with FileLock(home / "cache/mirrors/busy.lock"):
        assert main(["prune", "--dry-run", "--json"]) == 0
        assert {"what": "prompts, replies and stage results", "items": 1, "size": 8} in json.loads(
            capsys.readouterr().out
        )["removed"]
        assert all(each.exists() for each in old)
        assert main(["prune"]) == 0

    assert [each for each in old + kept if each.exists()] == kept
    assert database.query(home, "SELECT content FROM artifacts").rows == [("shared",)]
    assert database.query(home, "SELECT count(*) FROM model_calls").rows == [(3,)]


def test_prune_spares_what_a_run_may_be_using_and_refuses_a_bad_age(home, capsys):
    tree, result = place(home, "cache/trees/t/a.py", 0.5), place(home, "cache/tasks/a", 0.5)
    assert main(["prune", "--older-than", "soon"]) == 2
    assert "'soon' is not a length of time" in capsys.readouterr().err
    assert main(["prune", "--older-than", "0"]) == 0
    assert (tree.exists(), result.exists()) == (True, False)


def test_prune_frees_an_old_copy_that_shares_files_with_one_in_use(home):
    old, new = home / "cache/trees/old", home / "cache/trees/new"
    for folder in (old, new):
        folder.mkdir(parents=True)
    (new / "shared").write_text("in use")
    (old / "shared").hardlink_to(new / "shared")
    os.utime(old, (0, 0))
    assert main(["prune"]) == 0
    assert (old.exists(), (new / "shared").read_text()) == (False, "in use")
