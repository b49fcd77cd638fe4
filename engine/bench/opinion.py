"""A judge's side-by-side assessed of the arms' tests. It is an opinion, and decides nothing."""

from ..base.records import Record, digest
from ..core.calls import NoAnswer
from ..core.header import without_header
from ..models.gateway import Models
from ..models.prompts import prompt
from .records import Arm, BenchScore, BenchTask, Suite

RATINGS = range(1, 6)


class _Rating(Record):
    number: int
    explanation: str
    readability: int
    edge_cases: int


class _Ratings(Record):
    suites: list[_Rating]


def compare_suites(models: Models, task: BenchTask, suites: dict[Arm, Suite]) -> dict[Arm, list[BenchScore]]:
    """The suites bear no names, and their order differs from task to task."""
    arms: list[Arm] = [arm for arm in suites if suites[arm].files]
    arms.sort(key=lambda arm: digest(task.name, arm))
    if len(arms) < 2:
        return {}

    def complaint(reply: _Ratings) -> str | None:
        if [each.number for each in reply.suites] != list(range(1, len(arms) + 1)):
            return f"Rate each suite, numbered from 1 to {len(arms)}."
        in_range = all(each.readability in RATINGS and each.edge_cases in RATINGS for each in reply.suites)
        return None if in_range else "Ratings go from 1 to 5."

    sources = ["\n\n".join(map(without_header, suites[arm].files.values())) for arm in arms]
    request = prompt("judge", "bench/compare_suites", "spec.md", task=task, sources=sources)
    try:
        drafts = models.ask(request, _Ratings, complaint).suites
    except NoAnswer:
        return {}
    return {
        arm: [
            BenchScore(measure="readability", value=each.readability, note=each.explanation),
            BenchScore(measure="edge_cases", value=each.edge_cases, note=each.explanation),
        ]
        for arm, each in zip(arms, drafts, strict=True)
    }
