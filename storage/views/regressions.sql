CREATE OR REPLACE VIEW regressions AS
WITH decided AS (
    SELECT *, coalesce(lineage, spec || '#' || requirement_id) AS identity
    FROM verdicts
    WHERE verdict IN ('verified', 'passing', 'violated')
), marked AS (
    SELECT
        *,
        last_value(
            CASE WHEN verdict <> 'violated' THEN {'verdict': verdict, 'commit_sha': commit_sha, 'decided_at': decided_at, 'fingerprint': fingerprint} END
            IGNORE NULLS
        ) OVER (PARTITION BY project, identity ORDER BY decided_at) AS good
    FROM decided
)
SELECT
    project, spec, lineage, requirement_id,
    good.verdict AS previous_verdict,
    good.commit_sha AS good_commit_sha,
    commit_sha AS bad_commit_sha,
    good.decided_at AS good_at,
    decided_at AS violated_at,
    good.fingerprint <> fingerprint AS requirement_changed,
    why
FROM marked
WHERE verdict = 'violated' AND good IS NOT NULL
    AND (project, identity, decided_at) IN (
        SELECT (project, coalesce(lineage, spec || '#' || requirement_id), max(decided_at))
        FROM verdicts
        GROUP BY project, coalesce(lineage, spec || '#' || requirement_id)
    );
COMMENT ON VIEW regressions IS 'Requirements whose latest verdict is violated and that were verified or passing before, with the two commits.';
