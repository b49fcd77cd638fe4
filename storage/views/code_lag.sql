CREATE OR REPLACE VIEW code_lag AS
WITH commits AS (
    SELECT project, unnest(commits) AS commit_sha, generate_subscripts(commits, 1) - 1 AS position
    FROM history_loads
), changes AS (
    SELECT *
    FROM (SELECT project, unnest(revision_keys) AS revision_key FROM history_loads)
    JOIN history_revisions USING (project, revision_key)
    JOIN history_changes USING (project, revision_key)
), names AS (
    SELECT project, lineage, arg_max(spec, position) AS spec, arg_max(requirement_id, position) AS requirement_id
    FROM changes
    GROUP BY ALL
), events AS (
    SELECT project, lineage, position, commit_sha, 'changed' AS since FROM changes WHERE change IN ('added', 'changed')
    UNION ALL
    SELECT project, lineage, max(position), arg_max(commit_sha, position), 'verified'
    FROM verdicts JOIN commits USING (project, commit_sha)
    WHERE verdict = 'verified'
    GROUP BY project, lineage
), baselines AS (
    SELECT * FROM events
    QUALIFY row_number() OVER (PARTITION BY project, lineage ORDER BY position DESC, since DESC) = 1
), targets AS (
    SELECT project, lineage, targets FROM history_targets JOIN history_loads USING (project, loaded_at)
), later AS (
    SELECT project, lineage, count(DISTINCT history_code_changes.commit_sha) AS commits_behind,
        min(changed_at) AS first_changed_at, max(changed_at) AS last_changed_at
    FROM (SELECT project, lineage, unnest(targets) AS target FROM targets)
    JOIN history_code_changes USING (project, target)
    JOIN commits USING (project, commit_sha)
    JOIN baselines USING (project, lineage)
    WHERE commits.position > baselines.position
    GROUP BY ALL
)
SELECT
    project, spec, lineage, requirement_id, targets, since, commit_sha AS since_commit_sha,
    coalesce(commits_behind, 0) AS commits_behind,
    coalesce(greatest(0, floor((epoch(now()) - epoch(first_changed_at)) / 86400)), 0)::INTEGER AS days_behind,
    first_changed_at, last_changed_at
FROM targets
JOIN names USING (project, lineage)
JOIN baselines USING (project, lineage)
LEFT JOIN later USING (project, lineage);
COMMENT ON VIEW code_lag IS 'For each requirement with targets, how much they changed since it last changed or was verified.';
COMMENT ON COLUMN code_lag.since IS 'changed or verified, whichever came last.';
COMMENT ON COLUMN code_lag.commits_behind IS 'Commits since then that changed a target, formatting and comments aside.';
COMMENT ON COLUMN code_lag.days_behind IS 'Whole days from the first of those commits to now.';
