CREATE OR REPLACE VIEW current_specs AS
WITH decided AS (
    SELECT project, spec, revision, max(decided_at) AS decided_at
    FROM verdicts SEMI JOIN branch_runs USING (run_id)
    GROUP BY ALL
), loaded AS (
    SELECT DISTINCT project, unnest(spec_revisions) AS revision, true AS is_loaded FROM history_loads
), living AS (
    SELECT DISTINCT project, spec FROM current_lag WHERE state <> 'orphaned'
), loaded_later AS (
    -- A loading from before schema 8 names no revisions. If it followed the last run, it is matched by its wordings.
    SELECT project, unnest(revision_keys) AS revision_key
    FROM history_loads
    LEFT JOIN (SELECT project, max(finished_at) AS ran_at FROM runs SEMI JOIN verdicts USING (run_id) GROUP BY ALL)
        USING (project)
    WHERE spec_revisions IS NULL AND loaded_at > coalesce(ran_at, '-infinity')
), wordings AS (
    SELECT project, lineage, requirement_id, split_part(new_text, chr(10), 1) AS text, true AS is_current
    FROM loaded_later
    JOIN history_revisions USING (project, revision_key)
    JOIN history_changes USING (project, revision_key)
    QUALIFY row_number() OVER (PARTITION BY project, lineage ORDER BY position DESC) = 1
), matched AS (
    SELECT project, spec, revision, sum(if(is_current, 1, -1)) AS likeness
    FROM requirements
    SEMI JOIN loaded_later USING (project)
    LEFT JOIN wordings USING (project, lineage, requirement_id, text)
    GROUP BY ALL
)
SELECT project, spec, revision, format, title
FROM spec_revisions
LEFT JOIN loaded USING (project, revision)
LEFT JOIN decided USING (project, spec, revision)
LEFT JOIN matched USING (project, spec, revision)
WHERE (project, spec) IN (SELECT (project, spec) FROM living) OR project NOT IN (SELECT project FROM living)
QUALIFY row_number() OVER (
    PARTITION BY project, spec
    ORDER BY is_loaded, likeness DESC, if(likeness IS NULL, decided_at, NULL) DESC NULLS LAST, spec_revisions.rowid DESC
) = 1;
COMMENT ON VIEW current_specs IS 'Each spec as the latest run or loading of history found it. Specs that are gone are left out.';
COMMENT ON COLUMN current_specs.revision IS 'Hash of the text, in artifacts.';
