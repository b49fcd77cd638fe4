"""Markdown for Prefect's artifacts, in which the words of specs, tests and models stay text."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from ..base.escape import markdown_block, markdown_plain, shortened
from ..base.wording import cost, count
from ..core.report import Report
from ..core.verdict import Verdict
from ..history.replay import Revision
from ..history.state import Change
from .findings import tally, worst_first

MAX_ROWS = 300
MAX_CELL = 400
MAX_PATCH = 500_000  # Prefect Cloud takes about a megabyte


def verdicts_page(report: Report) -> str:
    rows = [
        [
            f"**{each.verdict}**" + (f" ({each.reason})" if each.reason else ""),
            text(f"{each.requirement.spec} {each.requirement.id}"),
            text(each.requirement.text),
            text(finding(each)),
        ]
        for each in worst_first(report.verdicts)
    ]
    calls = f"{count(report.usage.calls, 'model call')} ({cost(report.cost_usd)})"
    spent = f"{calls}, {count(report.sandbox_runs, 'sandbox run')}"
    return "\n\n".join(
        [
            f"### {tally(report.verdicts) or 'nothing checked'}",
            f"The verdicts are on {report.tested}.",
            _table(["Verdict", "Requirement", "Text", "Why"], rows),
            f"{spent}. In DuckDB: `run_id = '{report.run_id}'`",
            *map(text, [*report.problems, *report.notes]),
        ]
    )


def drift_page(drift: Sequence[tuple[Revision, Change, bool]]) -> str:
    """Each change comes with whether it is new since the last run."""
    rows = [
        [
            f"**{change.change}** (new)" if is_new else change.change,
            text(f"{change.spec} {change.requirement_id}"),
            text(change.old_text or ""),
            text(change.new_text or ""),
            f"{datetime.fromtimestamp(revision.time, UTC):%Y-%m-%d} {_short(revision.commit)}",
        ]
        for revision, change, is_new in drift
    ]
    heading = f"### {count(sum(is_new for *_, is_new in drift), 'change')} since the last run"
    return f"{heading}\n\n{_table(['Change', 'Requirement', 'Before', 'After', 'Commit'], rows)}"


def patch_page(about: str, patch: str, kept_as: str) -> str:
    where = f"Apply it with `git apply`. It is also kept as {text(kept_as)}"
    if len(patch) > MAX_PATCH:
        return f"{about} It is too long to show. {where}"
    return f"{about} {where}\n\n{markdown_block(patch, 'diff')}"


def finding(verdict: Verdict) -> str:
    if (violation := verdict.violation) and violation.input and violation.expected:
        return f"{verdict.why}: {violation.input} gives {violation.actual}, not {violation.expected}"
    return verdict.why


def text(words: str) -> str:
    return markdown_plain(shortened(words, MAX_CELL))


def _table(headings: list[str], rows: Sequence[Iterable[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [headings, ["---"] * len(headings), *rows[:MAX_ROWS]]]
    more = f"\n\nand {len(rows) - MAX_ROWS:,} more in DuckDB." if len(rows) > MAX_ROWS else ""
    return "\n".join(lines) + more


def _short(commit: str | None) -> str:
    return commit[:7] if commit else "uncommitted"
