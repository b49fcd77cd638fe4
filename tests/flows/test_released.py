"""What version 0.1.0 stored (schema 7, lock 1) opens whole.

That version made released_home.tar.xz from the shop: history, verify and audit are in its database, and a run
of implement, on a second commit with a bug, waits in its journal. tables.json has the columns of each table,
with the count and hash of the rows that 0.1.0 itself read from that home.
"""

import hashlib
import json
import shutil
import subprocess
import tarfile
from datetime import datetime
from pathlib import Path

import pytest
from specloop.storage import database, schema
from specloop.storage.journal import Journal
from specloop.storage.page import read_projects

SHOP = Path(__file__).resolve().parents[3] / "shared" / "cases" / "released-shop"


@pytest.fixture
def released_home(tmp_path):
    with tarfile.open(Path(__file__).with_name("released_home.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "released")
    return tmp_path / "released" / "home"


def plain(value):
    return value.timestamp() if isinstance(value, datetime) else str(value)


def test_every_row_is_kept_and_every_view_answers(released_home):
    assert Journal(released_home).segments()
    with database.reading(released_home) as record:
        for table, stored in json.loads((released_home.parent / "tables.json").read_text()).items():
            columns = ", ".join(f'"{each}"' for each in stored["columns"])
            rows = record.execute(f"SELECT {columns} FROM {table}").fetchall()
            text = "\n".join(sorted(json.dumps(row, default=plain) for row in rows))
            found = len(rows), hashlib.sha256(text.encode()).hexdigest()
            assert found == (stored["rows"], stored["sha256"]), table
        views = {
            each.stem: record.execute(f"FROM {each.stem}").fetchall() for each in schema.VIEWS.glob("*.sql")
        }
    counts = {"current_status": 5, "regressions": 1, "agent_attempts": 1, "spec_drift": 5, "code_lag": 5}
    assert {name: len(views[name]) for name in counts} == counts
    (page,) = read_projects(released_home, ["example.com/shop"])
    assert [each["cells"] for each in page["requirements"]] == ["vv", "vv", "vx", "vv", "vv"]


@pytest.mark.skipif(
    not SHOP.is_dir(), reason="the shop is not part of the project; put it in ../shared/cases"
)
def test_the_released_shop_is_verified_without_a_model(empty_project, released_home, monkeypatch):
    shop = empty_project
    shutil.copytree(SHOP, shop.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for step in ("init", "remote add origin https://example.com/shop.git", "add .", "commit -m First"):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *identity, *step.split()], cwd=shop.root, check=True, capture_output=True)
    monkeypatch.setenv("SPECLOOP_HOME", str(released_home))

    assert shop.call("check", shop.root).status == 0
    run = shop.verify("--model", "none")

    assert (list(run.verdicts.values()), run.model_calls, run.exit) == (["verified"] * 5, 0, 0)
    assert shop.call("check", shop.root).status == 0
    assert shop.sql("SELECT count(*) AS runs FROM runs") == [{"runs": 4}]
    assert run.commit
    assert shop.sql("SELECT DISTINCT verdict, commit_sha FROM current_status") == [
        {"verdict": "verified", "commit_sha": run.commit}
    ]
