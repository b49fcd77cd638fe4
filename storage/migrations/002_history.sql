CREATE TABLE history_loads (
    project TEXT,
    loaded_at TIMESTAMPTZ,
    commit_sha TEXT,
    is_complete BOOLEAN,
    revision_keys TEXT[],
    commits TEXT[],
    PRIMARY KEY (project)
);
COMMENT ON TABLE history_loads IS 'The latest reading of the git history of each project. Only the rows that it names count.';
COMMENT ON COLUMN history_loads.commit_sha IS 'HEAD at the time.';
COMMENT ON COLUMN history_loads.is_complete IS 'False for a shallow or partial clone, an ignored spec, or a folder outside git.';
COMMENT ON COLUMN history_loads.revision_keys IS 'Its rows in history_revisions, oldest first.';
COMMENT ON COLUMN history_loads.commits IS 'Every commit, parents first. Empty where no requirement has a target.';

CREATE TABLE history_revisions (
    project TEXT,
    revision_key TEXT,
    commit_sha TEXT,
    changed_at TIMESTAMPTZ,
    position INTEGER,
    PRIMARY KEY (project, revision_key)
);
COMMENT ON TABLE history_revisions IS 'Each commit that changed a spec or the lag of a test. Read it through spec_drift and test_lag.';
COMMENT ON COLUMN history_revisions.revision_key IS 'Hash of the commit and of all that led to it.';
COMMENT ON COLUMN history_revisions.commit_sha IS 'NULL for edits that are not committed.';
COMMENT ON COLUMN history_revisions.changed_at IS 'The author date.';
COMMENT ON COLUMN history_revisions.position IS 'Among all commits, parents first, from 0.';

CREATE TABLE history_changes (
    project TEXT,
    revision_key TEXT,
    lineage TEXT,
    spec TEXT,
    requirement_id TEXT,
    change TEXT,
    old_text TEXT,
    new_text TEXT,
    old_spec TEXT,
    old_requirement_id TEXT,
    PRIMARY KEY (project, revision_key, lineage)
);
COMMENT ON TABLE history_changes IS 'What each revision did to requirements. Read it through spec_drift.';
COMMENT ON COLUMN history_changes.change IS 'added, changed, moved or removed.';

CREATE TABLE history_standings (
    project TEXT,
    revision_key TEXT,
    lineage TEXT,
    spec TEXT,
    requirement_id TEXT,
    status TEXT,
    state TEXT,
    revisions_behind INTEGER,
    since TIMESTAMPTZ,
    since_commit TEXT,
    tests INTEGER,
    PRIMARY KEY (project, revision_key, lineage)
);
COMMENT ON TABLE history_standings IS 'The lag of a requirement, from this revision until its next row. Read it through test_lag.';
COMMENT ON COLUMN history_standings.state IS 'NULL once the requirement and its tests are gone.';

CREATE TABLE history_targets (
    project TEXT,
    lineage TEXT,
    loaded_at TIMESTAMPTZ,
    targets TEXT[],
    PRIMARY KEY (project, lineage)
);
COMMENT ON TABLE history_targets IS 'The code that each requirement is about. Read it through code_lag.';
COMMENT ON COLUMN history_targets.loaded_at IS 'As in history_loads, while the row counts.';
COMMENT ON COLUMN history_targets.targets IS 'Each a path, or path::Symbol.';

CREATE TABLE history_code_changes (
    project TEXT,
    target TEXT,
    commit_sha TEXT,
    changed_at TIMESTAMPTZ,
    PRIMARY KEY (project, target, commit_sha)
);
COMMENT ON TABLE history_code_changes IS 'Each commit that changed the syntax tree of a target. Read it through code_lag.';
