"""What is new about a project since it was last reported on."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..base.records import Record, digest
from ..core.verdict import Verdict
from ..history.lag import Lag
from ..history.replay import Revision
from ..history.state import Change
from ..history.timeline import Timeline
from ..history.today import lineages_of


class Heard(Record):
    violated: list[str] = []
    stale: list[str] = []
    changes: list[str] = []


class Drift(NamedTuple):
    revision: Revision
    change: Change
    is_new: bool


class News(NamedTuple):
    violations: list[Verdict]
    stale: list[Lag]
    drift: list[Drift]
    """All of it, newest first."""
    heard: Heard


def find_news(timeline: Timeline, verdicts: Sequence[Verdict], before: Heard | None) -> News:
    """On a first look, what is violated or stale is news, and the history is not."""
    earlier, lineages = before or Heard(), lineages_of(timeline)
    by_lineage = {
        lineages.get(name := (each.requirement.spec, each.requirement.id), "#".join(name)): each
        for each in verdicts
    }
    violated = {lineage: each for lineage, each in by_lineage.items() if each.verdict == "violated"}
    # A violation that is out of sight for a run, as after a time-out, has not been repaired.
    repaired = {lineage for lineage, each in by_lineage.items() if each.verdict in ("passing", "verified")}
    stale = {
        f"{each.lineage} {each.revisions_behind}": each
        for each in timeline.all_lags.values()
        if each.state == "stale"
    }
    # Keyed by words and not by commit, so that a rebase is no drift.
    unseen, drift, keys = Counter(earlier.changes), [], []
    for revision in timeline.revisions:
        for change in revision.changes:
            keys.append(key := digest(change._replace(lineage=""))[:12])
            drift.append(Drift(revision, change, is_new=before is not None and unseen[key] <= 0))
            unseen[key] -= 1
    return News(
        violations=[each for lineage, each in violated.items() if lineage not in earlier.violated],
        stale=[each for key, each in stale.items() if key not in earlier.stale],
        drift=drift[::-1],
        heard=Heard(
            violated=sorted({*violated, *earlier.violated} - repaired), stale=sorted(stale), changes=keys
        ),
    )
