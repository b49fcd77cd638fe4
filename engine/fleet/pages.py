"""Markdown for Prefect's artifacts, in which the words of specs, tests and models stay text."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import get_args

from ..base.escape import printable, shortened
from ..base.wording import count
from ..core.report import Report
from ..core.verdict import Name, Verdict
from .ending import tally
from .news import Drift

MAX_ROWS = 300
MAX_CELL = 400
MAX_PATCH = 500_000  # Prefect Cloud takes about a megabyte


def verdicts_page(report: Report) -> str:
    worst_first = sorted(report.verdicts, key=lambda each: get_args(Name).index(each.verdict))
    rows = [
        [
            f"**{each.verdict}**" + (f" ({each.reason})" if each.reason else ""),
            text(f"{each.requirement.spec} {each.requirement.id}"),
            text(each.requirement.text),
            text(finding(each)),
        ]
        for each in worst_first
    ]
    cost = "cost unknown" if report.cost_usd is None else f"${report.cost_usd:.2f}"
    spent = f"{count(report.usage.calls, 'model call')} ({cost}), {count(report.sandbox_runs, 'sandbox run')}"
    return "\n\n".join(
        [
            f"### {tally(report)}",
            f"The verdicts are on {report.tested}.",
            _table(["Verdict", "Requirement", "Text", "Why"], rows),
            f"{spent}. In DuckDB: `run_id = '{report.run_id}'`",
            *map(text, [*report.problems, *report.notes]),
        ]
    )


def drift_page(drift: Sequence[Drift]) -> str:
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
    heading = f"### {count(sum(each.is_new for each in drift), 'change')} since the last run"
    return f"{heading}\n\n{_table(['Change', 'Requirement', 'Before', 'After', 'Commit'], rows)}"


def patch_page(about: str, patch: str, kept_as: str) -> str:
    where = f"Apply it with `git apply`. It is also kept as {text(kept_as)}"
    if len(patch) > MAX_PATCH:
        return f"{about} It is too long to show. {where}"
    fence = "`" * max([3, *(len(each) + 1 for each in re.findall("`+", patch))])
    return f"{about} {where}\n\n{fence}diff\n{_storable(patch)}{fence}"


def finding(verdict: Verdict) -> str:
    if (violation := verdict.violation) and violation.input and violation.expected:
        return f"{verdict.why}: {violation.input} gives {violation.actual}, not {violation.expected}"
    return verdict.why


def one_line(words: str) -> str:
    return shortened(printable(" ".join(_storable(words).split())), MAX_CELL)


def text(words: str) -> str:
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", one_line(words))
    # Renderers make a link of a bare address even when it is escaped.
    return re.sub(r"(?i)(?<=\\:)(?=\\/)|(?<=www)(?=\\\.)|(?<=\w)(?=\\@\w)", "\u2060", escaped)


def _storable(words: str) -> str:
    return words.replace("\0", "\ufffd").encode(errors="replace").decode()


def _table(headings: list[str], rows: Sequence[Iterable[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [headings, ["---"] * len(headings), *rows[:MAX_ROWS]]]
    more = f"\n\nand {len(rows) - MAX_ROWS:,} more in DuckDB." if len(rows) > MAX_ROWS else ""
    return "\n".join(lines) + more


def _short(commit: str | None) -> str:
    return commit[:7] if commit else "uncommitted"
