"""What the HTML report asks of the record, for the projects in $1. Times are milliseconds since 1970."""

MOST_REVISIONS = 60
MOST_RUNS = 200
MOST_WORDINGS = 10

PROJECTS = "SELECT project FROM current_specs UNION SELECT project FROM runs WHERE project IS NOT NULL"

HISTORY = "SELECT project, commit_sha AS commit, branch, is_complete FROM history_loads WHERE project IN $1"

SPECS = """
SELECT project, spec, title, content FROM current_specs LEFT JOIN artifacts ON hash = revision
WHERE project IN $1 ORDER BY spec"""

# The verdict of each current requirement that has one, under the name that it had in that run.
_TODAY = """
WITH today AS (
    SELECT
        status.*, coalesce(status.lineage, status.spec || '#' || status.requirement_id) AS key,
        decided.spec AS spec_then, decided.requirement_id AS id_then,
        input, expected, actual, mutants, mutants_killed
    FROM current_status AS status
    LEFT JOIN verdicts AS decided ON status.verdict IS NOT NULL AND decided.run_id = status.run_id
        AND coalesce(decided.lineage, decided.spec || '#' || decided.requirement_id)
            = coalesce(status.lineage, status.spec || '#' || status.requirement_id)
    WHERE status.project IN $1
)"""

REQUIREMENTS = f"""{_TODAY}
SELECT
    today.project, key, today.spec, today.requirement_id AS id, line, end_line, text, status,
    verdict, reason, today.why, last_verdict, epoch_ms(decided_at) AS decided_at, commit_sha AS commit,
    input, expected, actual, mutants, mutants_killed, test_state, revisions_behind, days_behind,
    if(verdict = 'violated', previous_verdict, NULL) AS regressed_from, good_commit_sha AS good_commit
FROM today LEFT JOIN regressions
    ON (today.project, spec_then, id_then)
        = (regressions.project, regressions.spec, regressions.requirement_id)
ORDER BY today.spec, line, id"""

TESTS = f"""{_TODAY}
SELECT project, key, test_id AS id, origin, trust, tests.why, outcome, content AS source
FROM today
JOIN tests ON (today.run_id, spec_then, id_then) = (tests.run_id, tests.spec, tests.requirement_id)
LEFT JOIN artifacts ON hash = source_hash
ORDER BY trust <> 'sound', outcome = 'passed', test_id"""

# The runs that decided on today's wording. One that took its evidence from the lock has no proof's stages.
_ALIKE = f"""{_TODAY}, alike AS (
    SELECT today.project, key, earlier.run_id, earlier.spec, earlier.requirement_id, earlier.decided_at
    FROM today
    JOIN verdicts AS earlier ON (today.project, today.fingerprint) = (earlier.project, earlier.fingerprint)
        AND key = coalesce(earlier.lineage, earlier.spec || '#' || earlier.requirement_id)
    WHERE today.verdict IS NOT NULL AND earlier.decided_at <= today.decided_at
        AND earlier.run_id IN (SELECT run_id FROM branch_runs)
)"""

# implement decides twice, and the verdicts on record may be those from before its patch.
DECISIONS = f"""{_ALIKE}
SELECT project, key, content AS result
FROM (
    SELECT project, key, arg_max(result_hash, started_at) AS hash
    FROM alike JOIN stages USING (run_id, spec, requirement_id)
    WHERE stage = 'decide' AND started_at <= decided_at
    GROUP BY ALL
)
JOIN artifacts USING (hash)"""

PROOFS = f"""{_ALIKE}
SELECT project, key, stage, content AS result
FROM (
    SELECT * FROM alike JOIN stages USING (run_id, spec, requirement_id)
    WHERE stage = 'validate with mutants'
        OR stage IN ('split', 'validate', 'aim mutants', 'aim fresh mutants', 'run mutants')
    QUALIFY rank() OVER (PARTITION BY project, key ORDER BY decided_at DESC) = 1
)
JOIN artifacts ON hash = result_hash
ORDER BY started_at"""

# From any run, since a later one takes its replies from the cache.
MUTATOR_REPLIES = """
SELECT project, content AS reply
FROM model_calls JOIN runs USING (run_id) JOIN artifacts ON hash = reply_hash
WHERE project IN $1 AND step = 'write_mutants'
ORDER BY model_calls.started_at DESC"""

WORDINGS = f"""
SELECT project, lineage AS key, change, epoch_ms(changed_at) AS at, commit_sha AS commit, old_text, new_text,
    old_requirement_id AS old_id
FROM spec_drift
WHERE project IN $1
QUALIFY row_number() OVER (PARTITION BY project, lineage ORDER BY position DESC) <= {MOST_WORDINGS}
ORDER BY position DESC"""

# A revision is a series of runs of this branch on the same commit and the same files.
_REVISIONS = f"""
WITH decisive AS (
    SELECT
        project, run_id, started_at, commit_sha, distance,
        (commit_sha, tree_digest) IS DISTINCT FROM lag((commit_sha, tree_digest)) OVER in_order
            OR tree_digest IS NULL AS is_new
    FROM (SELECT run_id, started_at, tree_digest FROM runs)
    JOIN branch_runs USING (run_id)
    JOIN (SELECT run_id, arg_max_null(commit_sha, decided_at) AS commit_sha FROM verdicts GROUP BY ALL)
        USING (run_id)
    WHERE project IN $1
    WINDOW in_order AS (PARTITION BY project ORDER BY distance DESC, started_at)
), numbered AS (
    SELECT *,
        sum(is_new::INTEGER) OVER (PARTITION BY project ORDER BY distance DESC, started_at)::INTEGER AS number
    FROM decisive
), recent AS (
    SELECT * FROM numbered QUALIFY number > max(number) OVER (PARTITION BY project) - {MOST_REVISIONS}
), cells AS (
    SELECT
        recent.project, number, coalesce(lineage, spec || '#' || requirement_id) AS key,
        arg_max(verdict, decided_at) AS verdict, arg_max(fingerprint, decided_at) AS fingerprint
    FROM recent JOIN verdicts USING (run_id)
    GROUP BY ALL
)"""

REVISIONS = f"""{_REVISIONS}
SELECT project, number, commit, "at", tally
FROM (
    SELECT project, number, any_value(commit_sha) AS commit, epoch_ms(max(started_at)) AS "at"
    FROM recent GROUP BY ALL
)
JOIN (SELECT project, number, histogram(verdict) AS tally FROM cells GROUP BY ALL) USING (project, number)
ORDER BY number"""

CELLS = f"""{_REVISIONS}
SELECT project, key, list(number ORDER BY number) AS numbers, list(verdict ORDER BY number) AS verdicts,
    list(fingerprint ORDER BY number) AS fingerprints
FROM cells
GROUP BY ALL"""

DRIFT = """
SELECT project, epoch_ms(changed_at) AS at, change, count(*) AS count
FROM spec_drift WHERE project IN $1 GROUP BY ALL ORDER BY "at"
"""

LAG = """
SELECT project, epoch_ms(any_value(changed_at)) AS at, histogram(state) AS tally
FROM test_lag WHERE project IN $1 AND (status IS DISTINCT FROM 'retired' OR state = 'orphaned')
GROUP BY project, position ORDER BY position"""

SPENDING = """
SELECT
    project, epoch_ms(runs.started_at) AS at, role, sum(model_calls.cost_usd) AS dollars,
    sum(input_tokens + output_tokens)::BIGINT AS tokens,
    count(*) FILTER (model_calls.cost_usd IS NULL) AS unpriced
FROM model_calls JOIN runs USING (run_id) WHERE project IN $1 GROUP BY ALL ORDER BY "at"
"""

RUNS = f"""
SELECT
    project, command, commit_sha AS commit, branch, epoch_ms(started_at) AS at,
    epoch(finished_at) - epoch(started_at) AS seconds, status, exit_status, error, model_calls, tokens,
    cost_usd AS dollars, agent_status, attempts, content AS patch,
    run_id IN (SELECT run_id FROM branch_runs) AS is_on_branch
FROM runs
LEFT JOIN (SELECT run_id, attempts FROM agent_attempts) USING (run_id)
LEFT JOIN artifacts ON hash = patch_hash
WHERE project IN $1
QUALIFY row_number() OVER (PARTITION BY project ORDER BY started_at DESC) <= {MOST_RUNS}
ORDER BY started_at DESC"""
