CREATE OR REPLACE VIEW branch_runs AS
WITH tested AS (
    SELECT DISTINCT project, run_id, commit_sha, coalesce(head_sha, commit_sha) AS head_sha, branch, files_digest
    FROM verdicts
), parents AS (
    SELECT project, unnest(first_parents) AS commit_sha, generate_subscripts(first_parents, 1) AS distance
    FROM history_loads
), committed AS (
    SELECT project, files_digest, min(distance) AS distance
    FROM parents JOIN history_heads USING (project, commit_sha)
    GROUP BY ALL
), placed AS (
    SELECT tested.project, run_id, CASE
        -- No history says which branch is checked out.
        WHEN today.first_parents IS NULL THEN 1
        WHEN tested.commit_sha IS NOT NULL THEN coalesce(
            parents.distance,
            -- A shallow clone lacks the earlier commits, which leaves the name of the branch to go by.
            if(NOT today.is_complete AND tested.branch = today.branch, len(today.first_parents) + 1, NULL)
        )
        -- The rest are runs on edits. These were made on another branch.
        WHEN tested.head_sha IS NOT NULL AND parents.distance IS NULL THEN NULL
        WHEN tested.files_digest = today.edits_digest THEN 0
        -- Editing has gone on, in the same place.
        WHEN today.edits_digest IS NOT NULL
            AND (tested.head_sha, tested.branch) IS NOT DISTINCT FROM (today.commit_sha, today.branch) THEN 1
        ELSE committed.distance
    END AS distance
    FROM tested
    LEFT JOIN history_loads AS today ON today.project = tested.project
    LEFT JOIN parents ON (parents.project, parents.commit_sha) = (tested.project, tested.head_sha)
    LEFT JOIN committed ON (committed.project, committed.files_digest) = (tested.project, tested.files_digest)
)
SELECT project, run_id, min(distance) AS distance FROM placed WHERE distance IS NOT NULL GROUP BY ALL;
COMMENT ON VIEW branch_runs IS 'The runs whose verdicts count for the branch on which the history of each project was last loaded.';
COMMENT ON COLUMN branch_runs.distance IS '0 for the present uncommitted edits, 1 for HEAD, 2 for its first parent, and so on. The nearest run is the latest.';
