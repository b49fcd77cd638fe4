CREATE OR REPLACE VIEW time_to_verified AS
WITH spans AS (
    SELECT
        *,
        lag(changed_at, 1, '-infinity') OVER in_order AS previous_change_at,
        lead(changed_at) OVER in_order AS superseded_at
    FROM spec_drift
    WHERE change <> 'moved'
    WINDOW in_order AS (PARTITION BY project, lineage ORDER BY position)
), changes AS (
    -- A wording is often verified before it is committed, and its text tells that. Edited examples
    -- follow the wording on further lines, and leave only the time to go by.
    SELECT
        *,
        lower(split_part(new_text, chr(10), 1)) AS words,
        if(contains(new_text, chr(10)), changed_at, previous_change_at) AS counts_from
    FROM spans
    WHERE change <> 'removed'
), wordings AS (
    SELECT DISTINCT project, lineage, fingerprint, lower(text) AS words FROM requirements
), own_commits AS (
    SELECT (project, unnest(first_parents)) FROM history_loads
), successes AS (
    SELECT project, lineage, position, min(decided_at) AS verified_at
    FROM changes
    JOIN wordings USING (project, lineage, words)
    JOIN verdicts USING (project, lineage, fingerprint)
    WHERE verdict = 'verified' AND decided_at >= counts_from AND decided_at < coalesce(superseded_at, 'infinity')
        AND (
            run_id IN (SELECT run_id FROM branch_runs)
            OR verdicts.commit_sha IS NULL AND decided_at <= changed_at AND (project, head_sha) IN (FROM own_commits)
        )
    GROUP BY ALL
)
SELECT
    project, spec, lineage, requirement_id, change, commit_sha, changed_at, verified_at,
    if(verified_at < changed_at, 0, (epoch(verified_at) - epoch(changed_at)) / 3600) AS hours_to_verified,
    superseded_at
FROM changes LEFT JOIN successes USING (project, lineage, position);
COMMENT ON VIEW time_to_verified IS 'Each new wording of a requirement, and when it was first verified on this branch.';
COMMENT ON COLUMN time_to_verified.change IS 'added or changed.';
COMMENT ON COLUMN time_to_verified.verified_at IS 'NULL if this wording has not been verified.';
COMMENT ON COLUMN time_to_verified.hours_to_verified IS '0 if it was verified before it was committed.';
COMMENT ON COLUMN time_to_verified.superseded_at IS 'When it was changed again or removed; NULL for the wording of today.';
