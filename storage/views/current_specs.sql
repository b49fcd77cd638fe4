CREATE OR REPLACE VIEW current_specs AS
WITH decided AS (
    SELECT project, spec, revision, max(decided_at) AS decided_at FROM verdicts GROUP BY ALL
), living AS (
    SELECT DISTINCT project, spec FROM current_lag WHERE state <> 'orphaned'
)
SELECT project, spec, revision, format, title
FROM spec_revisions
LEFT JOIN decided USING (project, spec, revision)
WHERE (project, spec) IN (SELECT (project, spec) FROM living) OR project NOT IN (SELECT project FROM living)
QUALIFY row_number() OVER (
    PARTITION BY project, spec ORDER BY decided_at DESC NULLS LAST, spec_revisions.rowid DESC
) = 1;
COMMENT ON VIEW current_specs IS 'The revision of each spec that was read last. Specs that are gone are left out.';
COMMENT ON COLUMN current_specs.revision IS 'Hash of the text, in artifacts.';
