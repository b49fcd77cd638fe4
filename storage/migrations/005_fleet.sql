ALTER TABLE schema_state ADD COLUMN written_by TEXT;
COMMENT ON COLUMN schema_state.written_by IS 'The version of specloop that last changed the schema.';

ALTER TABLE runs ADD COLUMN reused_run_id TEXT;
COMMENT ON COLUMN runs.reused_run_id IS 'Where nothing had changed: the run whose verdicts this one repeats.';

ALTER TABLE runs ADD COLUMN fleet TEXT;
COMMENT ON COLUMN runs.fleet IS 'The fleet that it ran in; NULL for a run from the command line.';
