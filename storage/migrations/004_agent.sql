COMMENT ON COLUMN model_calls.outcome IS 'ok, malformed, cut_off, too_long, refused or no_tools.';

CREATE TABLE agent_steps (
    run_id TEXT,
    iteration INTEGER,
    step INTEGER,
    tool TEXT,
    arguments TEXT,
    result TEXT,
    said TEXT,
    started_at TIMESTAMPTZ,
    seconds DOUBLE,
    PRIMARY KEY (run_id, iteration, step)
);
COMMENT ON TABLE agent_steps IS 'Each action of the coding agent, written as it ends.';
COMMENT ON COLUMN agent_steps.tool IS 'list, search, read, edit, write, run, test or finish; agent_command for a whole run of one.';
COMMENT ON COLUMN agent_steps.arguments IS 'JSON, unless the model wrote something else.';
COMMENT ON COLUMN agent_steps.result IS 'As the agent saw it.';
COMMENT ON COLUMN agent_steps.said IS 'The words of the model before the call.';
COMMENT ON COLUMN agent_steps.started_at IS 'Before the start of the run, for an attempt taken up from an earlier one.';

CREATE TABLE agent_features (
    run_id TEXT,
    iteration INTEGER,
    spec TEXT,
    requirement_id TEXT,
    passes BOOLEAN,
    attempts INTEGER,
    PRIMARY KEY (run_id, iteration, spec, requirement_id)
);
COMMENT ON TABLE agent_features IS 'The feature list after each attempt of the coding agent.';
COMMENT ON COLUMN agent_features.iteration IS '0 is the code of the project, before any attempt.';
COMMENT ON COLUMN agent_features.passes IS 'All its sound tests passed, in an attempt that was not void.';
COMMENT ON COLUMN agent_features.attempts IS 'Attempts so far that began with it failing.';

CREATE TABLE agent_opinions (
    run_id TEXT,
    spec TEXT,
    requirement_id TEXT,
    opinion TEXT,
    checklist TEXT,
    PRIMARY KEY (run_id, spec, requirement_id)
);
COMMENT ON TABLE agent_opinions IS 'The review by a model of each untestable requirement. It is opinion, and no verdict.';
COMMENT ON COLUMN agent_opinions.opinion IS 'met, not_met or unclear.';
COMMENT ON COLUMN agent_opinions.checklist IS 'JSON: each check, with its answer and evidence.';
