"""Judges vote on whether a mutant's result is a violation, without knowing which result is the mutant's."""

import re
from os.path import commonprefix
from typing import Literal, NamedTuple

from ...base.records import Record
from ...core.writing import Batch
from ...models.gateway import Models
from ...models.prompts import prompt

STEADY_AFTER = 4  # right answers, which a coin gives once in sixteen times


class Difference(Record):
    requirement_id: str
    witness: str
    right: str
    wrong: str


class _Opinion(Record):
    number: int
    explanation: str
    first: Literal["allowed", "violation", "ambiguous"]
    second: Literal["allowed", "violation", "ambiguous"]
    quote: str


class _Opinions(Record):
    cases: list[_Opinion]


class Vote(NamedTuple):
    confirmed: list[Difference]
    on_base: list[Difference]
    """Those for which the judge called the base's result a violation."""
    is_steady: bool
    """The judge was right about several mutants, shown first or second, and wrong about none."""


def confirm(models: Models, batch: Batch, differences: list[Difference]) -> Vote:
    """A judge that may be guessing, or going by the order of the results, votes again in the other order."""
    first = _vote(models, batch, differences, turn=0)
    return (
        first
        if first.is_steady
        else first._replace(confirmed=_vote(models, batch, first.confirmed, turn=1).confirmed)
    )


def _shared_start(witnesses: list[str]) -> str:
    """The top-level statements with which all begin, short of the last, so that they are sent once."""
    start = re.match(r"(?s).*\n\n(?=\S)", commonprefix(witnesses))  # noqa: RUF071 (texts, not paths)
    return start[0] if start and len(witnesses) > 1 else ""


def _vote(models: Models, batch: Batch, differences: list[Difference], turn: int) -> Vote:
    if not differences:
        return Vote([], [], is_steady=True)

    def complaint(reply: _Opinions) -> str | None:
        numbered = [each.number for each in reply.cases] == list(range(1, len(differences) + 1))
        return None if numbered else f"Give one entry for each case, numbered from 1 to {len(differences)}."

    wrong_first = [(len(each.witness) + turn) % 2 == 0 for each in differences]
    shared = _shared_start([each.witness for each in differences])
    cases = [
        {
            "requirement_id": each.requirement_id,
            "witness": each.witness.removeprefix(shared),
            "first": each.wrong if swap else each.right,
            "second": each.right if swap else each.wrong,
        }
        for each, swap in zip(differences, wrong_first, strict=True)
    ]
    request = prompt(
        "judge",
        "stages/validate/judge_witnesses",
        batch.subject,
        shared=shared,
        cases=cases,
        context=batch.context,
        requirements=batch.requirements,
    )
    opinions = models.ask(request, _Opinions, complaint).cases
    confirmed, accused, places, is_misled = [], [], set(), False
    for each, swap, opinion in zip(differences, wrong_first, opinions, strict=True):
        on_base, on_mutant = (opinion.second, opinion.first) if swap else (opinion.first, opinion.second)
        is_misled |= (on_base, on_mutant) == ("violation", "allowed")
        accused += [each] * (on_base == "violation")
        is_quoted = batch.requests[each.requirement_id].holds(opinion.quote)
        if (on_base, on_mutant) == ("allowed", "violation") and is_quoted:
            confirmed.append(each)
            places.add(swap)
    return Vote(confirmed, accused, len(confirmed) >= STEADY_AFTER and len(places) == 2 and not is_misled)
