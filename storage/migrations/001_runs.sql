CREATE TABLE schema_state (
    version INTEGER,
    views_digest TEXT
);
COMMENT ON TABLE schema_state IS 'The last migration applied to this database.';
COMMENT ON COLUMN schema_state.version IS 'Number of the migration.';
COMMENT ON COLUMN schema_state.views_digest IS 'Hash of the views as they were made.';
INSERT INTO schema_state VALUES (0, '');

CREATE TABLE runs (
    run_id TEXT,
    project TEXT,
    command TEXT,
    commit_sha TEXT,
    tree_digest TEXT,
    flow_run_id TEXT,
    started_at TIMESTAMPTZ,
    finished_at TIMESTAMPTZ,
    status TEXT,
    exit_status INTEGER,
    error TEXT,
    sandbox TEXT,
    model_calls INTEGER,
    sandbox_runs INTEGER,
    tokens BIGINT,
    cost_usd DOUBLE,
    agent_status TEXT,
    patch_hash TEXT,
    PRIMARY KEY (run_id)
);
COMMENT ON TABLE runs IS 'One row per run of verify or implement.';
COMMENT ON COLUMN runs.project IS 'The configured name, else the remote or path, plus the sub-folder.';
COMMENT ON COLUMN runs.commit_sha IS 'HEAD when the run began; the work tree may have differed.';
COMMENT ON COLUMN runs.tree_digest IS 'Hash of the files that were tested.';
COMMENT ON COLUMN runs.flow_run_id IS 'The run in Prefect.';
COMMENT ON COLUMN runs.finished_at IS 'NULL while it runs, and if it was killed.';
COMMENT ON COLUMN runs.status IS 'running, finished or failed.';
COMMENT ON COLUMN runs.model_calls IS 'Calls sent; those answered from the cache are not counted.';
COMMENT ON COLUMN runs.sandbox_runs IS 'Sandbox jobs started.';
COMMENT ON COLUMN runs.cost_usd IS 'NULL where a model has no known price.';
COMMENT ON COLUMN runs.agent_status IS 'How the agent loop ended.';
COMMENT ON COLUMN runs.patch_hash IS 'The final patch, in artifacts.';

CREATE TABLE artifacts (
    hash TEXT,
    kind TEXT,
    content TEXT,
    PRIMARY KEY (hash)
);
COMMENT ON TABLE artifacts IS 'Every prompt, reply, spec, test, variant, patch and stage result, stored once.';
COMMENT ON COLUMN artifacts.hash IS 'SHA-256 of the content.';

CREATE TABLE spec_revisions (
    project TEXT,
    spec TEXT,
    revision TEXT,
    format TEXT,
    title TEXT,
    PRIMARY KEY (project, spec, revision)
);
COMMENT ON TABLE spec_revisions IS 'Each distinct text of a spec that a run has read.';
COMMENT ON COLUMN spec_revisions.spec IS 'Path from the root of the project.';
COMMENT ON COLUMN spec_revisions.revision IS 'Hash of the text, in artifacts.';

CREATE TABLE requirements (
    project TEXT,
    spec TEXT,
    revision TEXT,
    requirement_id TEXT,
    lineage TEXT,
    fingerprint TEXT,
    line INTEGER,
    end_line INTEGER,
    text TEXT,
    status TEXT,
    PRIMARY KEY (project, spec, revision, requirement_id)
);
COMMENT ON TABLE requirements IS 'The requirements of each spec revision.';
COMMENT ON COLUMN requirements.requirement_id IS 'The label of the author, else a slug.';
COMMENT ON COLUMN requirements.lineage IS 'Stays the same through rewording, renumbering and moves.';
COMMENT ON COLUMN requirements.fingerprint IS 'Changes with the wording and examples.';
COMMENT ON COLUMN requirements.status IS 'active, planned or retired.';

CREATE TABLE stages (
    stage_id TEXT,
    run_id TEXT,
    stage TEXT,
    spec TEXT,
    requirement_id TEXT,
    cached BOOLEAN,
    started_at TIMESTAMPTZ,
    seconds DOUBLE,
    result_hash TEXT,
    PRIMARY KEY (stage_id)
);
COMMENT ON TABLE stages IS 'The timing and result of each task of a run.';
COMMENT ON COLUMN stages.requirement_id IS 'NULL for a stage that serves a whole spec.';
COMMENT ON COLUMN stages.cached IS 'Taken from the task cache.';
COMMENT ON COLUMN stages.result_hash IS 'Its result as JSON, in artifacts.';

CREATE TABLE model_calls (
    run_id TEXT,
    call_key TEXT,
    role TEXT,
    step TEXT,
    spec TEXT,
    requirement_id TEXT,
    model TEXT,
    system_hash TEXT,
    prompt_hash TEXT,
    reply_hash TEXT,
    outcome TEXT,
    input_tokens BIGINT,
    output_tokens BIGINT,
    cache_read_tokens BIGINT,
    cache_write_tokens BIGINT,
    cost_usd DOUBLE,
    started_at TIMESTAMPTZ,
    seconds DOUBLE,
    PRIMARY KEY (run_id, call_key)
);
COMMENT ON TABLE model_calls IS 'Each request sent to a model, and its reply.';
COMMENT ON COLUMN model_calls.call_key IS 'Hash of the request.';
COMMENT ON COLUMN model_calls.system_hash IS 'The shared part of the prompt, in artifacts.';
COMMENT ON COLUMN model_calls.prompt_hash IS 'The rest of the prompt, in artifacts.';
COMMENT ON COLUMN model_calls.reply_hash IS 'The reply, in artifacts.';
COMMENT ON COLUMN model_calls.outcome IS 'ok, malformed, cut_off, too_long or refused.';
COMMENT ON COLUMN model_calls.input_tokens IS 'Those of the prompt cache included.';
COMMENT ON COLUMN model_calls.cost_usd IS 'NULL where the price is unknown.';

CREATE TABLE tests (
    run_id TEXT,
    spec TEXT,
    requirement_id TEXT,
    test_id TEXT,
    origin TEXT,
    trust TEXT,
    why TEXT,
    outcome TEXT,
    source_hash TEXT,
    PRIMARY KEY (run_id, spec, requirement_id, test_id)
);
COMMENT ON TABLE tests IS 'The tests of each requirement in each run, and how far they are trusted.';
COMMENT ON COLUMN tests.test_id IS 'The pytest node id.';
COMMENT ON COLUMN tests.origin IS 'generated, example or cited.';
COMMENT ON COLUMN tests.trust IS 'sound, broken, vacuous, flaky, overstrict, stale or unvalidated.';
COMMENT ON COLUMN tests.why IS 'Why it is not sound.';
COMMENT ON COLUMN tests.outcome IS 'On the code of the project.';
COMMENT ON COLUMN tests.source_hash IS 'Its file, in artifacts.';

CREATE TABLE variants (
    run_id TEXT,
    variant_id TEXT,
    kind TEXT,
    origin TEXT,
    spec TEXT,
    requirement_id TEXT,
    clause INTEGER,
    description TEXT,
    confirmed BOOLEAN,
    source_hash TEXT,
    PRIMARY KEY (run_id, variant_id)
);
COMMENT ON TABLE variants IS 'Known-good and known-bad code that tests were run against.';
COMMENT ON COLUMN variants.variant_id IS 'Hash of its files.';
COMMENT ON COLUMN variants.kind IS 'mutant or alternative.';
COMMENT ON COLUMN variants.origin IS 'model or user.';
COMMENT ON COLUMN variants.requirement_id IS 'What a mutant is aimed at.';
COMMENT ON COLUMN variants.clause IS 'The clause that a mutant is aimed at, from 1.';
COMMENT ON COLUMN variants.confirmed IS 'Whether its witness showed a difference that judges called a violation.';
COMMENT ON COLUMN variants.source_hash IS 'Its files, in artifacts.';

CREATE TABLE test_results (
    result_id UUID,
    run_id TEXT,
    variant_id TEXT,
    test_id TEXT,
    outcome TEXT,
    seconds DOUBLE,
    message TEXT,
    PRIMARY KEY (result_id)
);
COMMENT ON TABLE test_results IS 'Each test case executed in a sandbox. Results taken from the cache are not repeated.';
COMMENT ON COLUMN test_results.variant_id IS 'As in variants, or project, stub or attempt (of the agent).';
COMMENT ON COLUMN test_results.test_id IS 'The pytest node id, with parameters.';
COMMENT ON COLUMN test_results.outcome IS 'passed, failed, error, skipped or timeout.';

CREATE TABLE verdicts (
    run_id TEXT,
    project TEXT,
    commit_sha TEXT,
    decided_at TIMESTAMPTZ,
    spec TEXT,
    revision TEXT,
    requirement_id TEXT,
    lineage TEXT,
    fingerprint TEXT,
    verdict TEXT,
    reason TEXT,
    why TEXT,
    input TEXT,
    expected TEXT,
    actual TEXT,
    mutants INTEGER,
    mutants_killed INTEGER,
    PRIMARY KEY (run_id, spec, requirement_id)
);
COMMENT ON TABLE verdicts IS 'The verdict on each requirement in each run.';
COMMENT ON COLUMN verdicts.revision IS 'As in spec_revisions.';
COMMENT ON COLUMN verdicts.verdict IS 'violated, ambiguous, untestable, unproven, passing or verified.';
COMMENT ON COLUMN verdicts.reason IS 'Why it is unproven.';
COMMENT ON COLUMN verdicts.why IS 'In words.';
COMMENT ON COLUMN verdicts.input IS 'Of a violation.';
COMMENT ON COLUMN verdicts.mutants IS 'Aimed mutants that count as evidence.';

CREATE TABLE agent_iterations (
    run_id TEXT,
    iteration INTEGER,
    passing INTEGER,
    failing INTEGER,
    summary TEXT,
    feedback_hash TEXT,
    patch_hash TEXT,
    started_at TIMESTAMPTZ,
    seconds DOUBLE,
    PRIMARY KEY (run_id, iteration)
);
COMMENT ON TABLE agent_iterations IS 'Each attempt of the coding agent, as the harness judged it.';
COMMENT ON COLUMN agent_iterations.passing IS 'Requirements whose tests pass.';
COMMENT ON COLUMN agent_iterations.summary IS 'What the agent said it did.';
COMMENT ON COLUMN agent_iterations.feedback_hash IS 'What it was told beforehand, in artifacts.';
COMMENT ON COLUMN agent_iterations.patch_hash IS 'All its changes so far, in artifacts.';
