import json
import shutil

import duckdb
import pytest
from specloop.cli.main import main
from specloop.engine.base.errors import InfrastructureError
from specloop.storage import database, schema
from specloop.storage.journal import Journal

CONTRACT = {
    *(
        "runs",
        "spec_revisions",
        "requirements",
        "artifacts",
        "model_calls",
        "tests",
        "variants",
        "test_results",
    ),
    *("verdicts", "agent_iterations", "spec_drift", "test_lag", "code_lag", "regressions"),
}


def statuses(home):
    return database.query(home, "SELECT run_id, status FROM runs ORDER BY run_id").rows


def add_run(home, run_id, status="finished"):
    Journal(home).append({"runs": [{"run_id": run_id, "status": status}]})


def test_every_table_and_view_is_documented(tmp_path):
    described = "SELECT table_name, comment FROM duckdb_tables() UNION SELECT view_name, comment FROM duckdb_views() WHERE NOT internal"
    comments = dict(database.query(tmp_path, described).rows)
    assert set(comments) >= CONTRACT
    assert [name for name, comment in comments.items() if not comment] == []


def test_the_later_row_wins_and_folding_twice_changes_nothing(tmp_path):
    add_run(tmp_path, "a", "running")
    add_run(tmp_path, "a", "it's \ud800 done")
    shutil.copytree(tmp_path / "journal", tmp_path / "again")
    assert statuses(tmp_path) == [("a", "it's \\ud800 done")]
    shutil.copytree(tmp_path / "again", tmp_path / "journal", dirs_exist_ok=True)
    assert statuses(tmp_path) == [("a", "it's \\ud800 done")]
    assert Journal(tmp_path).segments() == []


def test_a_torn_segment_is_kept_aside_and_blocks_no_other(tmp_path):
    for run_id in "abc":
        add_run(tmp_path, run_id)
    torn = Journal(tmp_path).segments()[1]
    torn.write_bytes(torn.read_bytes()[:-20])
    assert [run_id for run_id, _ in statuses(tmp_path)] == ["a", "c"]
    assert (tmp_path / "journal" / "unreadable" / torn.name).exists()


def test_an_older_database_is_backed_up_and_migrated_whole(tmp_path, monkeypatch):
    first = tmp_path / "first"
    first.mkdir()
    shutil.copy(min(schema.MIGRATIONS.iterdir()), first)
    with monkeypatch.context() as older:
        older.setattr(schema, "MIGRATIONS", first)
        older.setattr(schema, "VIEWS", tmp_path / "none")
        add_run(tmp_path, "a")
        database.fold(tmp_path)
    assert statuses(tmp_path) == [("a", "finished")]
    assert database.query(tmp_path, "SELECT count(*) FROM spec_drift").rows == [(0,)]
    assert duckdb.read_parquet(str(tmp_path / "backups/schema-1/runs.parquet")).select(
        "run_id"
    ).fetchall() == [("a",)]


def test_a_newer_database_is_refused_untouched(tmp_path):
    database.fold(tmp_path)
    with duckdb.connect(tmp_path / database.DATABASE_FILE) as connection:
        connection.execute("UPDATE schema_state SET version = 999, written_by = '9.0'")
    before = (tmp_path / database.DATABASE_FILE).read_bytes()
    add_run(tmp_path, "a")
    with pytest.raises(
        InfrastructureError, match=r"history.duckdb has schema 999, from a newer specloop \(9.0\)"
    ):
        statuses(tmp_path)
    assert (tmp_path / database.DATABASE_FILE).read_bytes() == before
    assert len(Journal(tmp_path).segments()) == 1


@pytest.fixture
def sql(tmp_path_factory, monkeypatch, capsys):
    monkeypatch.setenv("SPECLOOP_HOME", str(tmp_path_factory.getbasetemp() / "queried"))
    return lambda *arguments: (main(["sql", *arguments]), *capsys.readouterr())


def test_text_stays_text_in_every_format(sql):
    query = "SELECT '=1+1' AS a, '[red]' || chr(27) || '[2J' AS b, -1.5 AS c, DATE '2026-01-02' AS d"
    assert sql(query, "--format", "csv")[1] == '"a","b","c","d"\n"\'=1+1","[red]\x1b[2J",-1.5,"2026-01-02"\n'
    assert "[red]\\x1b[2J" in sql(query)[1]
    assert json.loads(sql(query, "--format", "json")[1]) == [
        {"a": "=1+1", "b": "[red]\x1b[2J", "c": -1.5, "d": "2026-01-02"}
    ]


def test_rows_too_wide_for_a_table_are_listed_column_by_column(sql):
    def lines(columns):
        cells = ", ".join(f"'value_' || n || '_of_{each}' AS column_{each}" for each in range(columns))
        return [line.split() for line in sql(f"SELECT {cells} FROM range(2) rows(n)")[1].splitlines()]

    assert lines(2)[2:] == [["value_0_of_0", "value_0_of_1"], ["value_1_of_0", "value_1_of_1"]]
    first, second = ([[f"column_{each}", f"value_{n}_of_{each}"] for each in range(20)] for n in (0, 1))
    assert lines(20)[2:] == [*first, [], *second]


@pytest.mark.parametrize(
    ("query", "said"), [("DELETE FROM runs", "read-only"), ("SELEC 1", "syntax error"), (" ", "empty")]
)
def test_a_query_that_writes_or_does_not_parse_is_bad_input(sql, query, said):
    status, out, err = sql(query)
    assert (status, out) == (2, "")
    assert said in err


@pytest.mark.parametrize(
    "query",
    [
        "COPY runs TO '{}'",
        "SELECT 1; COPY runs TO '{}'",
        "EXPLAIN ANALYZE COPY runs TO '{}'",
        "ATTACH '{}' AS other (READ_WRITE)",
        "EXPORT DATABASE '{}'",
        "PRAGMA enable_profiling = 'json'; PRAGMA profiling_output = '{}'; FROM runs",
    ],
)
def test_a_query_writes_no_file_either(sql, tmp_path, query):
    assert sql(query.format(tmp_path / "out"))[0] == 2
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "query",
    [
        "SHOW TABLES",
        "DESCRIBE runs",
        "SUMMARIZE runs",
        "EXPLAIN FROM test_lag",
        "PRAGMA table_info(runs)",
        "PIVOT runs ON status",
        "FROM runs;",
    ],
)
def test_every_way_of_reading_is_allowed(sql, query):
    assert sql(query)[0] == 0
