ALTER TABLE runs ADD COLUMN head_sha TEXT;
ALTER TABLE runs ADD COLUMN branch TEXT;
COMMENT ON COLUMN runs.commit_sha IS 'The commit that its result is about. NULL for uncommitted edits, and for the patch of an agent.';
COMMENT ON COLUMN runs.head_sha IS 'HEAD when the run began. Before schema 8 this was in commit_sha, whatever the edits.';
COMMENT ON COLUMN runs.branch IS 'NULL on a detached HEAD, as in a fleet.';
COMMENT ON COLUMN runs.reused_run_id IS 'Only before schema 8: the run whose verdicts this one repeated.';

ALTER TABLE verdicts ADD COLUMN head_sha TEXT;
ALTER TABLE verdicts ADD COLUMN branch TEXT;
ALTER TABLE verdicts ADD COLUMN files_digest TEXT;
COMMENT ON COLUMN verdicts.commit_sha IS 'The commit that was tested. NULL for uncommitted edits, an applied patch among them.';
COMMENT ON COLUMN verdicts.head_sha IS 'As in runs.';
COMMENT ON COLUMN verdicts.branch IS 'As in runs.';
COMMENT ON COLUMN verdicts.files_digest IS 'Hash of the files of the repository, less the lock and generated tests. NULL if unknown.';

ALTER TABLE history_loads ADD COLUMN branch TEXT;
ALTER TABLE history_loads ADD COLUMN edits_digest TEXT;
ALTER TABLE history_loads ADD COLUMN first_parents TEXT[];
ALTER TABLE history_loads ADD COLUMN spec_revisions TEXT[];
COMMENT ON COLUMN history_loads.branch IS 'The branch at the time; NULL on a detached HEAD.';
COMMENT ON COLUMN history_loads.edits_digest IS 'As files_digest in verdicts, if there were uncommitted edits; else NULL.';
COMMENT ON COLUMN history_loads.first_parents IS 'HEAD, its first parent, and so on, up to 10,000 commits.';
COMMENT ON COLUMN history_loads.spec_revisions IS 'The specs at the time, as revision in spec_revisions.';

CREATE TABLE history_heads (
    project TEXT,
    commit_sha TEXT,
    files_digest TEXT,
    PRIMARY KEY (project, commit_sha)
);
COMMENT ON TABLE history_heads IS 'Each commit that was HEAD when history was loaded. It shows which tested edits were later committed.';
COMMENT ON COLUMN history_heads.files_digest IS 'As in verdicts, for the files of the commit.';
