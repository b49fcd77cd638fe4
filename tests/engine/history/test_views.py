import json
import subprocess
import sys
from pathlib import Path

import pytest
from specloop.engine.history.identity import project_name
from specloop.storage.journal import Journal

CHANGED = "SELECT commit_sha, new_text[-4:] FROM spec_drift WHERE change = 'changed' ORDER BY position"
CODE = "def discount(x):\n    return min(x, 30)\n\n\ndef receipt():\n    return []\n"


def test_lag_at_each_revision(cart):
    first = cart.git("rev-parse", "HEAD")
    second = cart.edit("spec.md", "30%", "35%")
    cart.day += 9
    third = cart.edit("spec.md", "35%", "40%")
    cart.run("ack", "FR-001")
    fourth = cart.commit()
    head = cart.commit({"README.md": "Hello"})
    assert cart.run("history") == 0
    assert cart.sql(
        """SELECT commit_sha, state, revisions_behind, days_behind, is_latest FROM test_lag
        WHERE requirement_id = 'FR-001' ORDER BY position"""
    ) == [
        (first, "current", 0, 0, False),
        (second, "stale", 1, 0, False),
        (third, "stale", 2, 10, False),
        (fourth, "current", 0, 0, False),
        (head, "current", 0, 0, True),
    ]


def test_another_process_stores_the_same(cart, monkeypatch, tmp_path):
    def stored():
        return [cart.sql(f"FROM {view} ORDER BY ALL") for view in ("spec_drift", "test_lag")]

    cart.edit("spec.md", "30%", "35%")
    summary, rows = cart.json("history"), stored()
    monkeypatch.setenv("SPECLOOP_HOME", str(tmp_path / "another home"))
    command = [Path(sys.executable).with_name("specloop"), "history", "--json", cart.root]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout) == summary
    assert stored() == rows
    assert all(rows)


def test_the_latest_rows_are_what_lag_prints(cart):
    cart.edit("spec.md", "30%", "35%")
    cart.edit("spec.md", "- **FR-002**: Every receipt MUST list its lines in order.\n", "")
    cart.replace("spec.md", "- **FR-003**: A coupon that has expired MUST be refused.\n", "")
    cart.run("history")
    printed = [(row["id"], row["state"], row["days_behind"]) for row in cart.json("lag")["requirements"]]
    assert (
        cart.sql("SELECT requirement_id, state, days_behind FROM test_lag WHERE is_latest ORDER BY 1")
        == printed
    )
    assert [state for _, state, _ in printed] == ["stale", "orphaned"]


@pytest.mark.requirement("LAG-10")
def test_loading_again_leaves_no_duplicates_and_no_ghosts(cart):
    def load():
        cart.run("history")
        return cart.sql(CHANGED)

    cart.replace("spec.md", "30%", "35%")
    assert load() == load() == [(None, "35%.")]
    cart.git("restore", "spec.md")
    assert load() == []
    commit = cart.edit("spec.md", "30%", "35%")
    assert load() == [(commit, "35%.")]
    cart.git("reset", "-q", "--hard", "HEAD~")
    rewritten = cart.edit("spec.md", "30%", "40%")
    assert load() == [(rewritten, "40%.")]
    assert cart.sql("SELECT count(*), count(DISTINCT commit_sha) FROM test_lag") == [(6, 2)]


def test_projects_are_kept_apart(cart):
    cart.git("clone", "-q", ".", "../other")
    other = cart.at(cart.root.with_name("other"))
    other.write({"specloop.toml": 'name = "other"'})
    other.replace("spec.md", "30%", "35%")
    assert cart.run("history") == other.run("history") == 0
    assert cart.sql("SELECT project FROM test_lag WHERE state = 'stale'") == [("other",)]
    assert cart.sql("SELECT count(*) FROM test_lag WHERE is_latest") == [(6,)]


def test_code_lag_counts_commits_since_the_requirement_changed_or_was_verified(cart):
    def behind():
        cart.run("history")
        return cart.sql("SELECT commits_behind, since FROM code_lag ORDER BY requirement_id")

    cart.write({"specloop.toml": '[spec."spec.md"]\ntargets = ["cart.py::discount", "lib"]'})
    cart.commit({"cart.py": CODE})
    cart.edit("spec.md", "in order", "in any order")
    verified_at = cart.edit("cart.py", "30", "35")
    cart.edit("cart.py", "[]", "[1]")
    cart.edit("cart.py", "min(x, 35)", "min( x, 35 )  # capped")
    assert behind() == [(2, "changed"), (1, "changed"), (2, "changed")]

    verdict = {"run_id": "1", "project": project_name(cart.root, None), "commit_sha": verified_at}
    verdict |= {"spec": "spec.md", "requirement_id": "FR-001", "verdict": "verified"}
    Journal(cart.home).append(
        {"verdicts": [verdict | {"lineage": cart.facts().lineages["spec.md", "FR-001"]}]}
    )
    cart.commit({"lib/a.py": "A = 1", "lib/b.py": "B = 1"})
    assert behind() == [(1, "verified"), (2, "changed"), (3, "changed")]


def test_history_records_the_specs_as_they_are_today(cart):
    cart.edit("spec.md", "30%", "35%")
    cart.run("history")
    query = """
        SELECT requirements.text, change FROM requirements JOIN spec_revisions USING (project, spec, revision)
        JOIN spec_drift USING (project, lineage) WHERE change = 'changed'
    """
    assert cart.sql(query) == [("The cart MUST cap a discount at 35%.", "changed")]
