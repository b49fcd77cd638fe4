CREATE OR REPLACE VIEW test_lag AS
WITH revisions AS (
    SELECT *, position = max(position) OVER (PARTITION BY project) AS is_latest
    FROM (SELECT project, unnest(revision_keys) AS revision_key FROM history_loads)
    JOIN history_revisions USING (project, revision_key)
), spans AS (
    SELECT
        history_standings.*,
        position AS first_position,
        lead(position, 1, 2147483647) OVER (PARTITION BY project, lineage ORDER BY position) AS next_position
    FROM history_standings JOIN revisions USING (project, revision_key)
)
SELECT
    revisions.project, spec, commit_sha, lineage, requirement_id, state, revisions_behind,
    coalesce(greatest(0, floor((epoch(if(is_latest, now(), changed_at)) - epoch(since)) / 86400)), 0)::INTEGER AS days_behind,
    is_latest, changed_at, since, since_commit AS since_commit_sha, tests, status, position
FROM revisions JOIN spans
    ON spans.project = revisions.project AND position >= first_position AND position < next_position
WHERE state IS NOT NULL;
COMMENT ON VIEW test_lag IS 'A row per requirement per revision: how far its tests lag behind it.';
COMMENT ON COLUMN test_lag.commit_sha IS 'NULL for edits that are not committed.';
COMMENT ON COLUMN test_lag.spec IS 'NULL for a cited id that no spec ever had.';
COMMENT ON COLUMN test_lag.state IS 'current, stale, untested or orphaned; unknown where history is missing.';
COMMENT ON COLUMN test_lag.revisions_behind IS 'Changes that its oldest test has not seen and nobody acknowledged.';
COMMENT ON COLUMN test_lag.days_behind IS 'Whole days from the first of those to this revision; for the latest, to now.';
COMMENT ON COLUMN test_lag.since IS 'When the first of those changes was made.';
COMMENT ON COLUMN test_lag.tests IS 'How many tests are linked to it.';
COMMENT ON COLUMN test_lag.status IS 'active, planned or retired.';
COMMENT ON COLUMN test_lag.position IS 'Orders the revisions, oldest first.';
