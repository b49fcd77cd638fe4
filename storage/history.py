"""A project's git history, as rows.

Each revision's key covers all that led to it, and a project's one row in history_loads lists the keys that
count. So loading again changes nothing, and what was rewritten, reverted or since committed drops out.
"""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from ..engine.base.records import Record, digest
from ..engine.history import notes
from ..engine.history.code import code_history, targets_by_lineage
from ..engine.history.identity import project_name
from ..engine.history.ledger import Revision
from ..engine.history.timeline import Timeline, open_timeline
from ..engine.history.today import lineages_of
from ..engine.history.work_tree import first_parents, read_work_tree
from ..engine.spec.project import ProjectSpecs
from .journal import Journal, Row, Rows
from .recorder import Recorder, content_hash


class HistorySummary(Record):
    project: str
    commits: int
    new_commits: int
    """Those that were not in the cache."""
    revisions: int
    """Commits that changed a spec or a lag, and the work tree if it does."""
    changes: int
    requirements: int
    uncommitted: bool
    notes: list[str]


def record_history(project: ProjectSpecs, home: Path) -> HistorySummary:
    name = project_name(project.root, project.settings.name)
    with open_timeline(project, home) as timeline:
        revisions = timeline.revisions()
        rows = _rows(name, project, timeline, revisions)
        summary = HistorySummary(
            project=name,
            commits=timeline.checkpoint.commits,
            new_commits=timeline.commits_read,
            revisions=len(revisions),
            changes=sum(len(each.changes) for each in revisions),
            requirements=len(timeline.state.requirements.threads),
            uncommitted=timeline.uncommitted is not None,
            notes=[*notes.gaps(timeline), *notes.about_citations(timeline)],
        )
        lineages = lineages_of(timeline)
    Journal(home).append(rows)
    Recorder(home, name, timeline.head).specs(project.specs, lineages)
    return summary


def _rows(project: str, today: ProjectSpecs, timeline: Timeline, revisions: list[Revision]) -> Rows:
    rows: dict[str, list[Row]] = defaultdict(list)
    keys = [digest(timeline.rules, timeline.lock) if timeline.leans_on_lock else timeline.rules]
    for revision in _up_to_head(revisions, timeline):
        content = revision.commit or (revision.changes, revision.standings, revision.dropped)
        keys.append(digest(keys[-1], content)[:24])
        own = {"project": project, "revision_key": keys[-1]}
        place = {
            "commit_sha": revision.commit,
            "changed_at": _time(revision.time),
            "position": revision.position,
        }
        rows["history_revisions"].append(own | place)
        rows["history_changes"] += [own | each._asdict() for each in revision.changes]
        rows["history_standings"] += [
            own | each._asdict() | {"since": _time(each.since)} for each in revision.standings
        ]
        rows["history_standings"] += [own | {"lineage": lineage} for lineage in revision.dropped]

    load = {"project": project, "loaded_at": datetime.now(UTC)}
    targets = targets_by_lineage(timeline)
    code = code_history(timeline, {target for each in targets.values() for target in each})
    rows["history_targets"] = [
        load | {"lineage": lineage, "targets": each} for lineage, each in targets.items() if each
    ]
    rows["history_code_changes"] = [
        {"project": project, "target": each.target, "commit_sha": each.commit, "changed_at": _time(each.time)}
        for each in code.changes
    ]
    is_complete = not any(notes.gaps(timeline))
    tree = read_work_tree(today.root)
    if tree.head:
        rows["history_heads"] = [
            {"project": project, "commit_sha": tree.head, "files_digest": tree.head_digest}
        ]
    rows["history_loads"] = [
        load
        | {
            "commit_sha": timeline.head,
            "is_complete": is_complete,
            "revision_keys": keys[1:],
            "commits": code.commits,
            "branch": tree.branch,
            "edits_digest": None if tree.commit else tree.files_digest,
            "first_parents": first_parents(today.root, tree.head),
            "spec_revisions": [content_hash(spec.text) for spec in today.specs],
        }
    ]
    return rows


def _up_to_head(revisions: list[Revision], timeline: Timeline) -> list[Revision]:
    """The latest lag is HEAD's, even if HEAD changed nothing."""
    checkpoint = timeline.checkpoint
    if timeline.uncommitted or not checkpoint.head or (revisions and revisions[-1].commit == checkpoint.head):
        return revisions
    return [*revisions, Revision(checkpoint.head, checkpoint.time, checkpoint.commits - 1, [], [], [])]


def _time(seconds: int | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat()
