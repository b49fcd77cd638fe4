"""Judges vote on whether a mutant's result is a violation, without knowing which result is the mutant's."""

from typing import Literal

from ..models.gateway import Models
from ..prompts import prompt
from ..records import Record
from ..testgen.records import Batch

Standing = Literal["allowed", "violation"]


class Difference(Record):
    requirement_id: str
    witness: str
    right: str
    wrong: str


class _Opinion(Record):
    number: int
    reasoning: str
    first: Standing
    second: Standing
    quote: str


class _Opinions(Record):
    cases: list[_Opinion]


def confirm(models: Models, batch: Batch, differences: list[Difference]) -> list[Difference]:
    """Each is put to the judge twice, with its results in both orders."""
    for turn in (0, 1):
        differences = _vote(models, batch, differences, turn) if differences else []
    return differences


def _vote(models: Models, batch: Batch, differences: list[Difference], turn: int) -> list[Difference]:
    def complaint(reply: _Opinions) -> str | None:
        numbered = [each.number for each in reply.cases] == list(range(1, len(differences) + 1))
        return None if numbered else f"Give one entry for each case, numbered from 1 to {len(differences)}."

    wrong_first = [(len(each.witness) + turn) % 2 == 0 for each in differences]
    cases = [
        {
            "requirement_id": each.requirement_id,
            "witness": each.witness,
            "first": each.wrong if swap else each.right,
            "second": each.right if swap else each.wrong,
        }
        for each, swap in zip(differences, wrong_first, strict=True)
    ]
    request = prompt("judge", "mutation/judge_witnesses", batch.subject, cases=cases, **dict(batch))
    opinions = models.ask(request, _Opinions, complaint).cases
    return [
        each
        for each, swap, opinion in zip(differences, wrong_first, opinions, strict=True)
        if (opinion.first, opinion.second) == (("violation", "allowed") if swap else ("allowed", "violation"))
        and batch.briefs[each.requirement_id].holds(opinion.quote)
    ]
