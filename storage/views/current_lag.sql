CREATE OR REPLACE VIEW current_lag AS
SELECT
    project, spec, lineage, requirement_id, status, state, tests, revisions_behind,
    coalesce(greatest(0, floor((epoch(now()) - epoch(since)) / 86400)), 0)::INTEGER AS days_behind
FROM (SELECT project, unnest(revision_keys) AS revision_key FROM history_loads)
JOIN history_revisions USING (project, revision_key)
JOIN history_standings USING (project, revision_key)
QUALIFY row_number() OVER (PARTITION BY project, lineage ORDER BY position DESC) = 1 AND state IS NOT NULL;
COMMENT ON VIEW current_lag IS 'The latest rows of test_lag.';
