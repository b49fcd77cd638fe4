CREATE OR REPLACE VIEW current_status AS
WITH today AS (
    SELECT *, coalesce(lineage, spec || '#' || requirement_id) AS identity
    FROM requirements SEMI JOIN current_specs USING (project, spec, revision)
    WHERE status IS DISTINCT FROM 'retired'
), latest AS (
    SELECT verdicts.*, identity
    FROM verdicts JOIN (
        SELECT coalesce(lineage, spec || '#' || requirement_id) AS identity,
            arg_max(verdicts.rowid, (-distance, decided_at)) AS found
        FROM verdicts JOIN branch_runs USING (project, run_id)
        GROUP BY project, identity
    ) ON verdicts.rowid = found
)
SELECT
    today.project, today.spec, today.requirement_id, today.lineage, today.fingerprint,
    line, end_line, text, today.status,
    if(latest.fingerprint = today.fingerprint, verdict, NULL) AS verdict,
    if(latest.fingerprint = today.fingerprint, reason, NULL) AS reason,
    if(latest.fingerprint = today.fingerprint, why, NULL) AS why,
    verdict AS last_verdict, decided_at, commit_sha, run_id,
    state AS test_state, revisions_behind, days_behind
FROM today
LEFT JOIN latest USING (project, identity)
LEFT JOIN current_lag AS lag ON lag.project = today.project AND lag.lineage = today.lineage;
COMMENT ON VIEW current_status IS 'Each requirement of the current specs that is not retired, with its latest verdict among branch_runs and the lag of its tests.';
COMMENT ON COLUMN current_status.verdict IS 'NULL if it has none, or was reworded since. It is about the code of that run.';
COMMENT ON COLUMN current_status.last_verdict IS 'The latest verdict on any wording. The next three columns are of that run.';
COMMENT ON COLUMN current_status.commit_sha IS 'The commit that was tested; NULL for uncommitted edits.';
COMMENT ON COLUMN current_status.test_state IS 'As state in test_lag.';
