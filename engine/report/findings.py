"""What the table, the file formats and Prefect's pages all say of verdicts."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import get_args

from ..core.verdict import Name, Verdict

_WORST_FIRST: tuple[Name, ...] = get_args(Name)


def worst_first(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return sorted(verdicts, key=lambda verdict: _WORST_FIRST.index(verdict.verdict))


def tally(verdicts: Iterable[Verdict]) -> str:
    """Such as `1 violated, 4 verified`. Empty if there are no verdicts."""
    counts = Counter(verdict.verdict for verdict in worst_first(verdicts))
    return ", ".join(f"{number:,} {name}" for name, number in counts.items())


def label(verdict: Verdict) -> str:
    return f"{verdict.verdict} ({verdict.reason})" if verdict.reason else verdict.verdict


def is_failure(verdict: Verdict, fail_on: Collection[str]) -> bool:
    """A fault, or what the user chose to fail on. The baseline's findings never are."""
    names = {verdict.verdict, verdict.reason}
    return not verdict.accepted and not names.isdisjoint({"violated", *(fail_on or ["stale"])})


def particulars(verdict: Verdict) -> str:
    """The failing case and the open questions, a line for each fact."""
    return "\n".join(f"{name}: {value}" for name, value in facts(verdict) if value)


def facts(verdict: Verdict) -> Iterator[tuple[str, str]]:
    if violation := verdict.violation:
        yield from [
            ("input", violation.input),
            ("expected", violation.expected),
            ("actual", violation.actual),
        ]
        yield from [("breaks", " ".join(violation.quote.split())), ("test", violation.test)]
    for question in verdict.questions:
        yield "input", question.input
        yield from (("or" if index else "either", answer) for index, answer in enumerate(question.answers))
        yield "proposed", question.proposed_sentence
