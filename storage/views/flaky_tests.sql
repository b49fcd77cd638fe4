CREATE OR REPLACE VIEW flaky_tests AS
WITH suspects AS (
    SELECT DISTINCT project, test_id FROM tests JOIN runs USING (run_id) WHERE trust = 'flaky' OR outcome = 'failed'
), sightings AS (
    SELECT
        project, test_id, run_id, started_at, spec, requirement_id, origin, trust, why, outcome,
        -- The tree of implement is the patched one, which the tests on record may not have seen.
        hash(if(command = 'verify', coalesce(tree_digest, run_id), run_id), source_hash) AS files
    FROM tests JOIN runs USING (run_id) SEMI JOIN suspects USING (project, test_id)
), flips AS (
    SELECT project, test_id, count(*) AS flips
    FROM (
        SELECT project, test_id FROM sightings GROUP BY project, test_id, files
        HAVING bool_or(outcome = 'passed') AND bool_or(outcome = 'failed')
    )
    GROUP BY ALL
), totals AS (
    SELECT
        project, test_id,
        arg_max(spec, started_at) AS spec,
        arg_max(requirement_id, started_at) AS requirement_id,
        arg_max(origin, started_at) AS origin,
        count(DISTINCT run_id) AS runs,
        count(DISTINCT run_id) FILTER (trust = 'flaky') AS flaky_runs,
        max(started_at) FILTER (trust = 'flaky') AS last_flaky_at,
        arg_max(why, started_at) FILTER (trust = 'flaky') AS why
    FROM sightings
    GROUP BY project, test_id
)
SELECT totals.*, coalesce(flips, 0) AS flips
FROM totals LEFT JOIN flips USING (project, test_id)
WHERE flaky_runs > 0 OR flips > 0;
COMMENT ON VIEW flaky_tests IS 'Tests that both passed and failed on the same code, within a run or between runs.';
COMMENT ON COLUMN flaky_tests.runs IS 'Runs that it was part of.';
COMMENT ON COLUMN flaky_tests.flaky_runs IS 'Those in which it was caught giving both results.';
COMMENT ON COLUMN flaky_tests.flips IS 'Versions of the files on which one run saw it pass and another saw it fail.';
