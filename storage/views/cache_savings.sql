CREATE OR REPLACE VIEW cache_savings AS
WITH spent AS (
    SELECT
        run_id, spec, requirement_id,
        count(*) AS calls, sum(input_tokens + output_tokens) AS tokens, sum(cost_usd) AS cost_usd
    FROM model_calls
    GROUP BY ALL
), first_spent AS (
    SELECT project, lineage, fingerprint, decided_at AS paid_at, calls, tokens, cost_usd
    FROM spent JOIN verdicts USING (run_id, spec, requirement_id)
    QUALIFY row_number() OVER (PARTITION BY project, lineage, fingerprint ORDER BY decided_at) = 1
), saved AS (
    SELECT
        run_id, count(*) AS reused_requirements,
        sum(calls) AS saved_calls, sum(tokens) AS saved_tokens, sum(cost_usd) AS saved_usd
    FROM verdicts
    ANTI JOIN spent USING (run_id, spec, requirement_id)
    JOIN first_spent USING (project, lineage, fingerprint)
    WHERE decided_at > paid_at AND verdict <> 'unproven'
    GROUP BY run_id
), tasks AS (
    SELECT run_id, count(*) AS tasks, count(*) FILTER (cached) AS cached_tasks FROM stages GROUP BY run_id
), prompts AS (
    SELECT run_id, sum(cache_read_tokens) / nullif(sum(input_tokens), 0) AS prompt_cache_share
    FROM model_calls
    GROUP BY run_id
)
SELECT
    project, run_id, started_at, model_calls, tokens, cost_usd,
    coalesce(reused_requirements, 0) AS reused_requirements,
    coalesce(saved_calls, 0)::BIGINT AS saved_calls,
    coalesce(saved_tokens, 0)::BIGINT AS saved_tokens,
    if(reused_requirements IS NULL, 0, saved_usd) AS saved_usd,
    coalesce(tasks, 0) AS tasks,
    coalesce(cached_tasks, 0) AS cached_tasks,
    prompt_cache_share
FROM runs
LEFT JOIN saved USING (run_id)
LEFT JOIN tasks USING (run_id)
LEFT JOIN prompts USING (run_id)
WHERE command IN ('verify', 'implement');
COMMENT ON VIEW cache_savings IS 'For each run, what it spent and what it was spared by earlier runs.';
COMMENT ON COLUMN cache_savings.reused_requirements IS 'Decided with no model call, on a wording that an earlier run paid for.';
COMMENT ON COLUMN cache_savings.saved_calls IS 'What those took the first time. Calls that serve a whole spec are not counted.';
COMMENT ON COLUMN cache_savings.saved_usd IS 'NULL where the price is unknown.';
COMMENT ON COLUMN cache_savings.cached_tasks IS 'Tasks whose result came from the task cache.';
COMMENT ON COLUMN cache_savings.prompt_cache_share IS 'Of its input tokens, the share that came from the prompt cache of the vendor.';
