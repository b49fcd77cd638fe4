import re
from pathlib import Path

import pytest
from specloop.storage import database

COOKBOOK = (Path(__file__).parents[2] / "docs" / "queries.md").read_text()
RECIPES = dict(re.findall(r"^## (.*)\n(?:(?!## ).*\n)*?```sql\n((?:.*\n)*?)```", COOKBOOK, re.MULTILINE))
TESTS = "tests/test_a.py::"


def answers(good, bad):
    """What the cookbook must say of the project that conftest.py calls cart, less the project's name."""
    return {
        "Where does each project stand?": [(3, 0, 1, 1, 1)],
        "What broke, and between which commits?": [("R2", good, bad, "test_breaks fails")],
        "Which requirements change most?": [("R1", 2, 2, "A discount is at most 40%.")],
        "How long from a change of the spec to verified?": [(2, 48, 1)],
        "Which tests lag furthest behind?": [("spec.md", "R1", 2, pytest.approx(17.5, abs=0.5))],
        "Which tests are flaky?": [(f"{TESTS}test_coin", 1, 1, 0), (f"{TESTS}test_flips", 2, 0, 1)],
        "Which tests are slow?": [("t::slow", 9)],
        "Where does the money go?": [
            ("tester", "m:large", 3, 0, 1.75),
            ("judge", "m:large", 1, 0, 0.25),
            ("agent", "m:new", 1, 1, None),
        ],
        "What do the caches save?": [(3, 1.5, 0.25)],
        "How many attempts does the agent need?": [(1, 1, 2)],
    }


@pytest.mark.requirement("OUT-1")
def test_every_query_of_the_cookbook_gives_the_right_answer(record):
    commits = record.rows("SELECT commit_sha[:8] FROM runs WHERE project = 'cart' ORDER BY started_at")
    found = {
        title: [row[1:] for row in record.rows(sql) if row[0] == "cart"] for title, sql in RECIPES.items()
    }
    assert len(RECIPES) == COOKBOOK.count("```sql")
    assert found == answers(commits[0][0], commits[-1][0])


@pytest.mark.requirement("OUT-2")
def test_a_verdict_does_not_outlive_its_wording(record):
    sql = "SELECT requirement_id, verdict, last_verdict FROM current_status WHERE project = 'cart' ORDER BY 1"
    assert record.rows(sql) == [
        ("R1", None, "verified"),
        ("R2", "violated", "violated"),
        ("R3", "ambiguous", "ambiguous"),
    ]


def test_current_lag_is_the_latest_of_test_lag(record):
    columns = "project, spec, lineage, requirement_id, status, state, tests, revisions_behind, days_behind"
    latest = record.rows(f"SELECT {columns} FROM test_lag WHERE is_latest ORDER BY ALL")
    assert len(latest) == 4
    assert record.rows(f"SELECT {columns} FROM current_lag ORDER BY ALL") == latest


def test_a_verdict_follows_a_renumbering_and_leaves_with_its_spec(project):
    other = {"specs/other.md": "- **N1**: Notes are kept for a year.\n"}
    project.commit(0, other, R1="Refunds take three days.", R2="Coupons expire at midnight.")
    project.run(1, {"R1": "verified", "R2": "passing", "N1": "violated"})
    (project.root / "specs/other.md").unlink()
    project.commit(2, R1=None, R7="Refunds take three days.")
    project.run(3, {"R2": "violated"})
    sql = "SELECT requirement_id, verdict FROM current_status ORDER BY 1"
    assert database.query(project.home, sql).rows == [("R2", "violated"), ("R7", "verified")]


@pytest.mark.requirement("OUT-2")
def test_history_alone_brings_the_status_up_to_date(project):
    def status_with(text):
        project.edit(R1=text)
        project.load_history()
        return database.query(project.home, "SELECT text, verdict FROM current_status").rows

    project.commit(0, R1="The cap is 30%.")
    project.run(1, {"R1": "verified"})
    assert status_with("The cap is 35%.") == [("The cap is 35%.", None)]
    assert status_with("The cap is 30%.") == [("The cap is 30%.", "verified")]


def test_each_wording_is_credited_with_its_own_verification(project):
    project.commit(0, R1="The cap is 30%.")
    project.edit(R1="The cap is 35%.")
    project.run(1, {"R1": "verified"})
    project.commit(2)
    project.commit(3, R1="The cap is 40%.")
    project.commit(4, R1="The cap is 35%.")
    project.run(7, {"R1": "verified"})
    sql = "SELECT hours_to_verified FROM time_to_verified ORDER BY changed_at"
    assert database.query(project.home, sql).rows == [(None,), (0,), (None,), (72,)]
