CREATE OR REPLACE VIEW volatility AS
SELECT
    project, lineage,
    arg_max(spec, position) AS spec,
    arg_max(requirement_id, position) AS requirement_id,
    arg_max(coalesce(new_text, old_text), position) AS text,
    count(*) FILTER (change = 'changed') AS changes,
    count(*) FILTER (change = 'changed' AND epoch(now()) - epoch(changed_at) < 90 * 86400) AS changes_in_90_days,
    count(*) FILTER (change = 'moved') AS moves,
    min(changed_at) AS added_at,
    max(changed_at) FILTER (change = 'changed') AS last_changed_at,
    arg_max(change, position) = 'removed' AS is_removed
FROM spec_drift
GROUP BY project, lineage;
COMMENT ON VIEW volatility IS 'How often each requirement was reworded.';
COMMENT ON COLUMN volatility.changes IS 'Revisions that changed its wording or examples.';
COMMENT ON COLUMN volatility.moves IS 'Revisions that only gave it another label or file.';
