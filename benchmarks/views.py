"""Times each view on a record with ten million test results, beside one plain pass over those results.

python benchmarks/views.py [FOLDER]     FOLDER keeps the record for next time
"""
# pyright: reportMissingImports=false

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import pyarrow  # noqa: F401 (not to be imported while a query is timed)
from specloop.storage import database

TURNS = 3
PEER = "SELECT test_id, outcome, avg(seconds) FROM test_results GROUP BY ALL"

# 20 projects of 100 requirements, each run 100 times: 200,000 verdicts, with 5 tests of 10 results each.
_FILL = """
CREATE TEMP TABLE r AS SELECT 'project-' || p AS project, n, md5(p || ':' || n) AS run_id, md5('c' || p || ':' || n) AS commit_sha,
    now() - to_days((100 - n)::INTEGER) AS started_at FROM range(20) a(p), range(100) b(n);
CREATE TEMP TABLE q AS SELECT *, 'spec.md' AS spec, 'R' || i AS requirement_id, md5(project || i)[:20] AS lineage,
    n = 0 OR (n + i) % 20 = 0 AS is_new, 'Rule ' || i || ' in wording ' || (n + i) // 20 || repeat(' and so on', 10) AS text,
    md5(text)[:16] AS fingerprint, commit_sha AS revision FROM r, range(100) c(i);
INSERT INTO runs BY NAME SELECT * EXCLUDE (n), if(n % 10 = 0, 'implement', 'verify') AS command, 'finished' AS status,
    commit_sha AS tree_digest, if(n % 10 = 0, 'success', NULL) AS agent_status FROM r;
INSERT INTO spec_revisions BY NAME SELECT project, 'spec.md' AS spec, commit_sha AS revision FROM r;
INSERT INTO requirements BY NAME SELECT project, spec, revision, requirement_id, lineage, fingerprint, text, i AS line,
    'active' AS status FROM q;
INSERT INTO verdicts BY NAME SELECT run_id, project, commit_sha, started_at AS decided_at, spec, revision, requirement_id,
    lineage, fingerprint, if(hash(run_id, i) % 20 = 0, 'violated', 'verified') AS verdict, '5 tests pass' AS why FROM q;
INSERT INTO tests BY NAME SELECT run_id, spec, requirement_id, 'tests/spec/test_r' || i || '.py::test_' || lineage || t AS test_id,
    'generated' AS origin, if(hash(run_id, i, t) % 1000 = 0, 'flaky', 'sound') AS trust,
    if(hash(run_id, i) % 20 = 0 AND t = 0, 'failed', 'passed') AS outcome, md5(text) AS source_hash FROM q, range(5) d(t);
INSERT INTO test_results BY NAME SELECT printf('%032x', tests.rowid * 10 + v)::UUID AS result_id, run_id, test_id, outcome,
    if(v = 0, 'project', 'mutant-' || v) AS variant_id, v / 100 AS seconds FROM tests, range(10) e(v);
INSERT INTO stages BY NAME SELECT md5(run_id || i || s) AS stage_id, run_id, spec, requirement_id, NOT is_new AS cached,
    started_at FROM q, range(2) f(s);
INSERT INTO model_calls BY NAME SELECT run_id, md5(i || ':' || k) AS call_key, ['tester', 'judge', 'agent'][k % 3 + 1] AS role,
    spec, requirement_id, 'model' AS model, 'ok' AS outcome, 2000 AS input_tokens, 500 AS output_tokens,
    1000 AS cache_read_tokens, 0.01 AS cost_usd, started_at FROM q, range(9) g(k) WHERE is_new;
INSERT INTO agent_iterations BY NAME SELECT run_id, k AS iteration, 3 - k AS failing FROM r, range(1, 4) g(k) WHERE n % 10 = 0;
INSERT INTO history_loads BY NAME SELECT project, '2026-01-01' AS loaded_at, list(commit_sha ORDER BY n) AS revision_keys,
    revision_keys AS commits FROM r GROUP BY project;
INSERT INTO history_revisions BY NAME SELECT project, commit_sha AS revision_key, commit_sha, n AS position,
    started_at - INTERVAL 1 HOUR AS changed_at FROM r;
INSERT INTO history_changes BY NAME SELECT project, commit_sha AS revision_key, lineage, spec, requirement_id,
    if(n = 0, 'added', 'changed') AS change, text AS new_text FROM q WHERE is_new;
INSERT INTO history_standings BY NAME SELECT project, commit_sha AS revision_key, lineage, spec, requirement_id,
    if(n % 3 = 0, 'stale', 'current') AS state, started_at AS since FROM q WHERE is_new;
INSERT INTO history_targets BY NAME SELECT project, lineage, '2026-01-01' AS loaded_at, ['a' || i % 10 || '.py'] AS targets
    FROM q WHERE n = 0;
INSERT INTO history_code_changes BY NAME SELECT project, 'a' || n % 10 || '.py' AS target, commit_sha,
    started_at AS changed_at FROM r;
"""


def measure(file: str, sql: str) -> None:
    """In a process of its own, so that the peak of memory is this query's."""
    with duckdb.connect(file, read_only=True) as connection:
        wall, processor = time.perf_counter(), time.process_time()
        rows = connection.sql(sql).to_arrow_table().num_rows
        seconds = [time.perf_counter() - wall, time.process_time() - processor]
    print(json.dumps([*seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, rows]))


def medians(file: Path, sql: str) -> list[float]:
    command = [sys.executable, __file__, "--measure", str(file), sql]
    turns = [json.loads(subprocess.check_output(command)) for _ in range(TURNS)]
    return [statistics.median(each) for each in zip(*turns, strict=True)]


def main(home: Path) -> None:
    file = home / database.DATABASE_FILE
    is_new = not file.exists()
    views = database.query(home, "SELECT view_name FROM duckdb_views() WHERE NOT internal ORDER BY 1").rows
    if is_new:
        subprocess.run([sys.executable, __file__, "--fill", str(file)], check=True)
    peer = medians(file, PEER)
    print("| Query | Rows | Wall s | CPU s | CPU to peer | Peak MB |\n|---|---|---|---|---|---|")
    for name, sql in [("peer", PEER), *((name, f"FROM {name}") for (name,) in views)]:
        wall, processor, megabytes, rows = peer if sql == PEER else medians(file, sql)
        figures = f"{wall:.2f} | {processor:.2f} | {processor / peer[1]:.2f} | {megabytes:.0f}"
        print(f"| `{name}` | {rows:,.0f} | {figures} |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--measure", file, sql]:
            measure(file, sql)
        case ["--fill", file]:
            duckdb.connect(file).execute(_FILL).close()
        case [folder]:
            main(Path(folder))
        case _:
            with tempfile.TemporaryDirectory() as folder:
                main(Path(folder))
