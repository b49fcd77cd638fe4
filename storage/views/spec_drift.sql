CREATE OR REPLACE VIEW spec_drift AS
SELECT
    project, spec, commit_sha, changed_at, lineage, requirement_id, change, old_text, new_text,
    old_spec, old_requirement_id, position
FROM (SELECT project, unnest(revision_keys) AS revision_key FROM history_loads)
JOIN history_revisions USING (project, revision_key)
JOIN history_changes USING (project, revision_key);
COMMENT ON VIEW spec_drift IS 'A row per requirement per revision in which it was added, changed, moved or removed.';
COMMENT ON COLUMN spec_drift.commit_sha IS 'NULL for edits that are not committed.';
COMMENT ON COLUMN spec_drift.changed_at IS 'The author date.';
COMMENT ON COLUMN spec_drift.lineage IS 'Stays the same through rewording, renumbering and moves.';
COMMENT ON COLUMN spec_drift.change IS 'added, changed, moved (same words, new label or file) or removed.';
COMMENT ON COLUMN spec_drift.new_text IS 'Like old_text, it includes the examples where those changed.';
COMMENT ON COLUMN spec_drift.position IS 'Orders the revisions, oldest first.';
