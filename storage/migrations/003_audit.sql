COMMENT ON TABLE runs IS 'One row per run of verify, implement or audit.';

CREATE TABLE operator_mutants (
    run_id TEXT,
    mutant_id TEXT,
    path TEXT,
    line INTEGER,
    symbol TEXT,
    operator TEXT,
    original TEXT,
    mutated TEXT,
    status TEXT,
    test_id TEXT,
    why TEXT,
    PRIMARY KEY (run_id, mutant_id)
);
COMMENT ON TABLE operator_mutants IS 'What became of each operator mutant in a run.';
COMMENT ON COLUMN operator_mutants.mutant_id IS 'The same from run to run while the line and the name of its function stay the same.';
COMMENT ON COLUMN operator_mutants.symbol IS 'The function or class that holds the line; NULL at the top of a module.';
COMMENT ON COLUMN operator_mutants.original IS 'The line as the project has it.';
COMMENT ON COLUMN operator_mutants.mutated IS 'The line as the mutant has it.';
COMMENT ON COLUMN operator_mutants.status IS 'killed, survived, timeout, not_covered or error.';
COMMENT ON COLUMN operator_mutants.test_id IS 'The test that killed it, or in which it ran out of time or crashed.';
