CREATE TABLE bench_scores (
    label TEXT,
    task TEXT,
    arm TEXT,
    measure TEXT,
    item TEXT,
    value DOUBLE,
    note TEXT,
    project TEXT,
    PRIMARY KEY (label, task, arm, measure, item)
);
COMMENT ON TABLE bench_scores IS 'Each observation that specloop bench made.';
COMMENT ON COLUMN bench_scores.label IS 'The name of the measurement, from --label.';
COMMENT ON COLUMN bench_scores.arm IS 'free, spec, contract, code-visible or full.';
COMMENT ON COLUMN bench_scores.measure IS 'detection, false_alarm, both_right, final_correct, verified_true, violated_true, neither, branch_coverage, or a judge''s opinion: readability, edge_cases.';
COMMENT ON COLUMN bench_scores.item IS 'The rule or variant observed; empty for the task as a whole.';
COMMENT ON COLUMN bench_scores.value IS '1 or 0; a share for branch_coverage; 1 to 5 for an opinion.';
COMMENT ON COLUMN bench_scores.note IS 'The tests, verdict or reasoning behind the value.';
COMMENT ON COLUMN bench_scores.project IS 'The project in runs whose model calls, tests and variants these are.';
