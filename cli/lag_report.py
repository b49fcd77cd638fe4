"""How `lag`, `check` and `drift` put things to a person and to a program. Plain text: rich loads slowly."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from ..engine.base.wording import count
from ..engine.history import answers, notes
from ..engine.history.lag import Lag, wording_missed
from ..engine.history.timeline import Timeline
from ..engine.spec.project import ProjectSpecs, enclosing_project, load_project
from .output import printable, warn

FINDINGS_SHOWN = 20
TESTS_SHOWN = 5
WORDS_AROUND = 5
LONGEST_TEXT = 160


def project_at(path: Path | None) -> ProjectSpecs:
    project = load_project(path or enclosing_project(Path.cwd()) or Path.cwd())
    if project.settings.options:
        from ..engine.base.settings import refuse_unknown_settings  # slow to import, and seldom needed

        refuse_unknown_settings(project.settings.options)
    return project


def show(lines: Iterable[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(printable("\n".join(lines)).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def all_notes(timeline: Timeline) -> list[str]:
    return [*timeline.project.problems, *notes.gaps(timeline), *notes.about_citations(timeline)]


def warn_of(messages: Iterable[str]) -> None:
    for message in messages:
        warn(message)


def iso(seconds: int | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat()


def when(commit: str | None, seconds: int | None) -> str:
    return f"{commit[:8]} {(iso(seconds) or '')[:10]}".rstrip() if commit else "uncommitted"


def shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_TEXT else f"{line[: LONGEST_TEXT - 3]}..."


def difference(old: str, new: str) -> str:
    """As `git diff --word-diff` writes it, less the long stretches that are the same."""
    from difflib import SequenceMatcher

    before, after, parts = old.split(), new.split(), []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        gone, come = before[start:end], after[new_start:new_end]
        if kind != "equal":
            parts.append(
                f"[-{shortened(' '.join(gone))}-]" * bool(gone)
                + f"{{+{shortened(' '.join(come))}+}}" * bool(come)
            )
        elif len(gone) > 3 * WORDS_AROUND:
            parts += [*gone[:WORDS_AROUND], "...", *gone[-WORDS_AROUND:]]
        else:
            parts += gone
    return " ".join(parts)


def tally(lags: list[Lag]) -> dict[str, int]:
    states = Counter(each.state for each in lags)
    planned = sum(each.state == "untested" and each.standing.status == "planned" for each in lags)
    return {
        "requirements": sum(each.is_wanted for each in lags),
        "linked": sum(each.is_linked for each in lags),
        **{state: states[state] for state in ("current", "stale", "unknown")},
        "untested": states["untested"] - planned,
        "planned": planned,
        "orphaned": states["orphaned"],
    }


def summary(lags: list[Lag]) -> str:
    counts = tally(lags)
    total, linked = counts.pop("requirements"), counts.pop("linked")
    states = ", ".join(f"{number:,} {state}" for state, number in counts.items() if number)
    return f"{linked:,} of {count(total, 'requirement')} linked to tests: {states or 'none is active'}."


def findings(lags: list[Lag], timeline: Timeline, *, in_full: bool = False) -> Iterator[str]:
    """The stale and the orphaned, with the tests at fault."""
    for state in ("stale", "orphaned"):
        found = [each for each in lags if each.state == state]
        shown = found if in_full else found[:FINDINGS_SHOWN]
        wordings = wording_missed(timeline, shown) if state == "stale" else {}
        for lag in shown:
            yield f"{state:<9} {_behind(lag) if state == 'stale' else _fate(lag)}"
            if lag.standing.lineage in wordings:
                yield f"          {difference(*wordings[lag.standing.lineage])}"
            shown_above = lag.thread.versions if lag.thread and lag.standing.lineage in wordings else ()
            reasons = (
                each.why for each in lag.tests if each.why and not set(each.missed) <= set(shown_above)
            )
            yield from (f"          {why}" for why in dict.fromkeys(reasons))
            tests = [each.node_id for each in lag.tests if each.state == state]
            yield from (f"          {each}" for each in (tests if in_full else tests[:TESTS_SHOWN]))
            if len(tests) > TESTS_SHOWN and not in_full:
                yield f"          and {len(tests) - TESTS_SHOWN} more"
        if len(shown) < len(found):
            yield f"{state:<9} and {len(found) - len(shown):,} more; `specloop lag --all` lists them"


def out_of_date(timeline: Timeline) -> list[dict[str, str]]:
    return [
        {"spec": spec, "id": label, "note": each.note}
        for (spec, label), each in sorted(answers.out_of_date(timeline).items())
    ]


def outdated(rows: list[dict[str, str]]) -> Iterator[str]:
    for each in rows:
        note = f": {shortened(each['note'])}" if each["note"] else ""
        yield f"outdated  {each['spec']}  {each['id']}  the spec is said to be out of date{note}"


def advice(lags: list[Lag]) -> Iterator[str]:
    stale = [each.standing for each in lags if each.state == "stale"]
    if stale:
        ids = [each.requirement_id for each in stale]
        is_short = len(ids) <= 3 and len(set(ids)) == len(ids) and all(_is_plain(each) for each in ids)
        command = f"specloop ack {' '.join(ids) if is_short else 'ID'}"
        yield f"Update the stale tests or, if they still hold, run: {command}"
    if any(each.state == "orphaned" for each in lags):
        yield "Delete the orphaned tests, or cite the requirements that they test now."


def how_to_link(lags: list[Lag]) -> Iterator[str]:
    if not any(each.tests or each.is_linked for each in lags):
        label = next((each.standing.requirement_id for each in lags), "FR-001")
        yield f'Link a test with @pytest.mark.requirement("{label}"), or name the id in its docstring.'


def as_json(lag: Lag) -> dict[str, object]:
    standing = lag.standing
    return {
        "spec": standing.spec,
        "id": standing.requirement_id,
        "line": lag.line,
        "lineage": standing.lineage,
        "status": standing.status,
        "state": standing.state,
        "revisions_behind": standing.revisions_behind,
        "days_behind": lag.days_behind,
        "since": iso(standing.since),
        "since_commit_sha": standing.since_commit,
        "tests": [
            {
                "id": each.node_id,
                "origin": "generated" if each.link.form == "generated" else "cited",
                "state": each.state,
                "why": each.why or None,
                "resolved_by": each.link.evidence,
                "only_traces": each.only_traces,
            }
            for each in lag.tests
        ],
    }


def _behind(lag: Lag) -> str:
    standing = lag.standing
    behind = f"{count(standing.revisions_behind, 'revision')}, {count(lag.days_behind, 'day')} behind"
    since = when(standing.since_commit, standing.since)
    return f"{standing.spec}:{lag.line}  {standing.requirement_id}  {behind} ({since})"


def _fate(lag: Lag) -> str:
    if not lag.thread:
        return f"{lag.standing.requirement_id}  no spec defines it"
    last = lag.thread.versions[-1]
    removed = f"removed ({when(last.commit, last.time)})" if last.time else "no longer in the spec"
    fate = "retired" if last.fingerprint else removed
    return f"{lag.standing.spec}  {lag.standing.requirement_id}  {fate}"


def _is_plain(label: str) -> bool:
    """Safe to paste into a shell."""
    return label[:1].isalnum() and all(each.isalnum() or each in "-_." for each in label)
