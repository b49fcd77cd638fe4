CREATE OR REPLACE VIEW regressions AS
WITH latest AS (
    SELECT
        arg_max(rowid, decided_at) AS bad_row,
        arg_max(rowid, decided_at) FILTER (verdict IN ('verified', 'passing')) AS good_row
    FROM verdicts
    GROUP BY project, coalesce(lineage, spec || '#' || requirement_id)
)
SELECT
    bad.project, bad.spec, bad.lineage, bad.requirement_id,
    good.verdict AS previous_verdict,
    good.commit_sha AS good_commit_sha,
    bad.commit_sha AS bad_commit_sha,
    good.decided_at AS good_at,
    bad.decided_at AS violated_at,
    good.fingerprint <> bad.fingerprint AS requirement_changed,
    bad.why
FROM latest
JOIN verdicts AS bad ON bad.rowid = bad_row
JOIN verdicts AS good ON good.rowid = good_row
WHERE bad.verdict = 'violated';
COMMENT ON VIEW regressions IS 'Requirements whose latest verdict is violated and that were verified or passing before, with the two commits.';
