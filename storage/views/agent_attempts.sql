CREATE OR REPLACE VIEW agent_attempts AS
WITH attempts AS (
    SELECT run_id, count(*) AS attempts, arg_max(failing, iteration) AS still_failing, sum(seconds) AS seconds
    FROM agent_iterations
    GROUP BY run_id
), spent AS (
    SELECT run_id, mode(model) AS model, sum(input_tokens + output_tokens)::BIGINT AS tokens, sum(cost_usd) AS cost_usd
    FROM model_calls
    WHERE role = 'agent'
    GROUP BY run_id
)
SELECT
    project, run_id, started_at, coalesce(head_sha, commit_sha) AS commit_sha, agent_status AS status, attempts,
    if(agent_status = 'success', attempts, NULL) AS attempts_to_success,
    still_failing, seconds, model, spent.tokens, spent.cost_usd
FROM runs JOIN attempts USING (run_id) LEFT JOIN spent USING (run_id);
COMMENT ON VIEW agent_attempts IS 'Each run of implement in which the agent had work to do.';
COMMENT ON COLUMN agent_attempts.commit_sha IS 'HEAD when the agent began. The status is about its patch.';
COMMENT ON COLUMN agent_attempts.status IS 'How the loop ended; NULL if the run did not finish.';
COMMENT ON COLUMN agent_attempts.attempts_to_success IS 'NULL unless it succeeded.';
COMMENT ON COLUMN agent_attempts.still_failing IS 'Requirements that failed after the last attempt.';
COMMENT ON COLUMN agent_attempts.model IS 'NULL for an agent command, and for answers from the cache.';
COMMENT ON COLUMN agent_attempts.cost_usd IS 'Of the agent alone.';
