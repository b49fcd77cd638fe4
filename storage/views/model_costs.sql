CREATE OR REPLACE VIEW model_costs AS
SELECT
    project, make_timestamp(epoch_us(model_calls.started_at))::DATE AS day, role, model,
    count(*) AS calls,
    count(*) FILTER (outcome <> 'ok') AS unusable_calls,
    count(*) FILTER (model_calls.cost_usd IS NULL) AS unpriced_calls,
    sum(input_tokens)::BIGINT AS input_tokens,
    sum(cache_read_tokens)::BIGINT AS cache_read_tokens,
    sum(output_tokens)::BIGINT AS output_tokens,
    sum(model_calls.cost_usd) AS cost_usd,
    sum(seconds) AS seconds
FROM model_calls JOIN runs USING (run_id)
GROUP BY ALL;
COMMENT ON VIEW model_costs IS 'Calls, tokens and dollars by project, day, role and model.';
COMMENT ON COLUMN model_costs.day IS 'In UTC.';
COMMENT ON COLUMN model_costs.unusable_calls IS 'Malformed, cut off, too long or refused.';
COMMENT ON COLUMN model_costs.unpriced_calls IS 'Calls whose price is unknown, and missing from cost_usd.';
COMMENT ON COLUMN model_costs.cache_read_tokens IS 'The part of input_tokens that came from the prompt cache of the vendor.';
COMMENT ON COLUMN model_costs.cost_usd IS 'NULL if no call has a known price.';
