"""Each shipped view, and a fold, on a fleet's record: python benchmarks/store.py [HOME]

It holds ten million test results and a million verdicts. The peer is a count by run and outcome over all
the test results. A HOME that is given is filled once and kept.
"""

# pyright: reportMissingImports=false

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from specloop.storage import database

PROJECTS, RUNS, REQUIREMENTS, RESULTS = 100, 200, 50, 10
REVISIONS = 100

# Every run has a commit of its own, and every other commit rewords one requirement.
FILL = f"""
CREATE TEMP MACRO sha(p, n) AS md5(p || ' ' || n);
CREATE TEMP MACRO day(n) AS TIMESTAMPTZ '2026-01-01 00:00:00+00' + to_days(n::INTEGER);
CREATE TEMP TABLE r AS
    SELECT md5('run' || p || ' ' || n)::UUID::TEXT AS run_id, 'git.example.com/team/' || p AS project, p, n,
        sha(p, n) AS commit_sha, day(n) AS t
    FROM range({RUNS}) b(n), range({PROJECTS}) a(p) ORDER BY n, p;
CREATE TEMP TABLE q AS
    SELECT i, 'spec.md' AS spec, 'R' || i AS requirement_id, 'spec.md#R' || i AS lineage
    FROM range({REQUIREMENTS}) a(i);
INSERT INTO runs BY NAME
    SELECT run_id, project, commit_sha, 'verify' AS command, t AS started_at, 'finished' AS status,
        t + INTERVAL 1 MINUTE AS finished_at, 0 AS exit_status, 8 AS model_calls, 20 AS sandbox_runs,
        24000 AS tokens, 0.08 AS cost_usd FROM r;
INSERT INTO requirements BY NAME
    SELECT DISTINCT project, spec, sha(p, n // 2) AS revision, requirement_id, lineage,
        md5(lineage) AS fingerprint, 'The system does thing ' || i AS text, 'active' AS status FROM r, q;
INSERT INTO verdicts BY NAME
    SELECT run_id, project, commit_sha, t AS decided_at, spec, sha(p, n // 2) AS revision, requirement_id,
        lineage, md5(lineage) AS fingerprint, 3 AS mutants, 3 AS mutants_killed, 'as its tests show' AS why,
        CASE hash(p, n, i) % 20 WHEN 0 THEN 'violated' WHEN 1 THEN 'passing' ELSE 'verified' END AS verdict
    FROM r, q ORDER BY n, p, i;
INSERT INTO tests BY NAME
    SELECT run_id, spec, requirement_id, 'tests/spec/test_r' || i || '.py::test_rule' AS test_id,
        'generated' AS origin, 'sound' AS trust, 'passed' AS outcome FROM r, q ORDER BY n, p, i;
INSERT INTO variants BY NAME
    SELECT run_id, 'm' || k AS variant_id, 'mutant' AS kind, 'model' AS origin, 'spec.md' AS spec,
        'R' || n % {REQUIREMENTS} AS requirement_id, 1 AS clause, true AS confirmed FROM r, range(3) a(k);
INSERT INTO model_calls BY NAME
    SELECT run_id, 'c' || k AS call_key, 'tester' AS role, 'write_tests' AS step, 'spec.md' AS spec,
        'R' || n % {REQUIREMENTS} AS requirement_id, 'a-model' AS model, 'ok' AS outcome,
        2000 AS input_tokens, 1000 AS output_tokens, 0.01 AS cost_usd, t AS started_at, 9.0 AS seconds
    FROM r, range(8) a(k);
INSERT INTO stages BY NAME
    SELECT run_id || i AS stage_id, run_id, 'decide' AS stage, spec, requirement_id, true AS cached,
        t AS started_at, 0.01 AS seconds FROM r, q ORDER BY n, p, i;
INSERT INTO test_results BY NAME
    SELECT md5(run_id || i || ' ' || k)::UUID AS result_id, run_id,
        if(k < 7, 'project', 'm' || k - 7) AS variant_id,
        'tests/spec/test_r' || i || '.py::test_rule[' || k || ']' AS test_id,
        if(k >= 7 OR hash(p, n, i, k) % 200 = 0, 'failed', 'passed') AS outcome,
        hash(p, n, i, k) % 1000 / 1e4 AS seconds
    FROM r, q, range({RESULTS}) a(k) ORDER BY n, p, i;
INSERT INTO spec_revisions SELECT DISTINCT project, spec, revision, 'markdown', 'A spec' FROM requirements;
INSERT INTO agent_iterations BY NAME
    SELECT run_id, k AS iteration, 47 + k AS passing, 3 - k AS failing, started_at, 30.0 AS seconds
    FROM runs, range(1, 4) a(k) WHERE hash(run_id) % 10 = 0;
UPDATE runs SET command = 'implement', agent_status = 'success' WHERE hash(run_id) % 10 = 0;
UPDATE tests SET trust = 'flaky' WHERE hash(run_id, test_id) % 1000 = 0;
CREATE TEMP TABLE h AS SELECT *, commit_sha AS revision_key FROM r WHERE n % {RUNS // REVISIONS} = 0;
CREATE TEMP TABLE changed AS SELECT * FROM h, q WHERE n = 0 OR i = n // 2 % {REQUIREMENTS};
INSERT INTO history_revisions SELECT project, revision_key, commit_sha, t, n FROM h;
INSERT INTO history_loads BY NAME
    SELECT project, day({RUNS}) AS loaded_at, arg_max(commit_sha, n) AS commit_sha, true AS is_complete,
        list(commit_sha ORDER BY n) FILTER (n % {RUNS // REVISIONS} = 0) AS revision_keys,
        list(commit_sha ORDER BY n) AS commits, list(commit_sha ORDER BY n DESC) AS first_parents
    FROM r GROUP BY project;
INSERT INTO history_changes BY NAME
    SELECT project, revision_key, lineage, spec, requirement_id, if(n = 0, 'added', 'changed') AS change,
        'before' AS old_text, 'after' AS new_text FROM changed;
INSERT INTO history_standings BY NAME
    SELECT project, revision_key, lineage, spec, requirement_id, 'active' AS status, t AS since, 1 AS tests,
        if(n % 3 = 1, 'stale', 'current') AS state, (n % 3 = 1)::INTEGER AS revisions_behind FROM changed;
INSERT INTO history_targets
    SELECT DISTINCT project, lineage, day({RUNS}), ['code' || i % 10 || '.py'] FROM r, q;
INSERT INTO history_code_changes SELECT project, 'code' || n % 10 || '.py', commit_sha, t FROM r;
CHECKPOINT;
"""

# In a process of its own, for its peak memory. A view is read whole: every column of every row.
MEASURE = """
import json, re, sys, time, uuid
from pathlib import Path
from specloop.storage import database, journal
home, query = Path(sys.argv[1]), sys.argv[2]
rows = [{"result_id": uuid.uuid4(), "run_id": "new"} for _ in range(500)]
journal.Journal(home).append({"test_results": [] if query else rows})
wall, cpu = time.perf_counter(), time.process_time()
count = database.query(home, query).rows[0][0] if query else database.fold(home) or len(rows)
peak = int(re.search("VmHWM:(.*)kB", Path("/proc/self/status").read_text())[1]) / 1000
print(json.dumps([count, time.perf_counter() - wall, time.process_time() - cpu, peak]))
"""


def measure(home: Path, query: str) -> list[float]:
    return json.loads(subprocess.check_output([sys.executable, "-c", MEASURE, home, query]))


def main(home: Path) -> None:
    with database.writing(home) as connection:
        if connection.execute("SELECT count(*) FROM runs").fetchall() == [(0,)]:
            connection.execute(FILL)
    views = database.query(home, "SELECT view_name FROM duckdb_views() WHERE NOT internal ORDER BY 1").rows
    queries = {"peer": "SELECT sum(n) FROM (SELECT count(*) n FROM test_results GROUP BY run_id, outcome)"}
    queries |= {name: f"SELECT count(*), max(hash(COLUMNS(*))) FROM {name}" for (name,) in views}
    queries |= {"fold of 500 rows": ""}
    print(f"{(home / database.DATABASE_FILE).stat().st_size / 1e6:,.0f} MB on disk\n")
    print(f"{'':24}{'rows':>12}{'wall s':>8}{'CPU s':>8}{'x peer':>8}{'peak MB':>9}")
    peer = 0.0
    for name, query in queries.items():
        rows, wall, cpu, peak = measure(home, query)
        peer = peer or cpu
        print(f"{name:24}{rows:12,}{wall:8.2f}{cpu:8.2f}{cpu / peer:8.1f}{peak:9.0f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
