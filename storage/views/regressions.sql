CREATE OR REPLACE VIEW regressions AS
WITH wordings AS (
    SELECT
        project, coalesce(lineage, spec || '#' || requirement_id) AS identity,
        max((-distance, decided_at)) AS recency,
        arg_max(verdicts.rowid, (-distance, decided_at)) AS bad_row,
        arg_max(verdicts.rowid, (-distance, decided_at)) FILTER (verdict IN ('verified', 'passing')) AS good_row
    FROM verdicts JOIN branch_runs USING (project, run_id)
    GROUP BY project, identity, fingerprint
), latest AS (
    SELECT * FROM wordings QUALIFY row_number() OVER (PARTITION BY project, identity ORDER BY recency DESC) = 1
)
SELECT
    bad.project, bad.spec, bad.lineage, bad.requirement_id,
    good.verdict AS previous_verdict,
    good.commit_sha AS good_commit_sha,
    bad.commit_sha AS bad_commit_sha,
    good.decided_at AS good_at,
    bad.decided_at AS violated_at,
    false AS requirement_changed,
    bad.why
FROM latest
JOIN verdicts AS bad ON bad.rowid = bad_row
JOIN verdicts AS good ON good.rowid = good_row
WHERE bad.verdict = 'violated';
COMMENT ON VIEW regressions IS 'Requirements whose latest verdict among branch_runs is violated, and that were verified or passing before in the same words.';
COMMENT ON COLUMN regressions.good_commit_sha IS 'NULL for uncommitted edits, as is bad_commit_sha.';
COMMENT ON COLUMN regressions.requirement_changed IS 'Always false: a rewording is not a regression.';
