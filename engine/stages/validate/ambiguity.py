"""Finds ambiguity by example: inputs on which two blind implementations part, though no test objects."""

import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from ...base.records import Record
from ...core.calls import NoAnswer
from ...core.proof import Question
from ...core.runner import TestRunner
from ...core.trials import Case
from ...core.writing import Draft, ProofRequest
from ...models.gateway import Models
from ...models.prompts import prompt
from .alternatives import KnownGood
from .assess import MAX_QUESTIONS, trial_of

DIFFERENCES_JUDGED = 8


class Questions(Record):
    questions: list[Question] = []
    provisional: bool = False


class _DifferenceRuling(Record):
    number: int
    explanation: str
    ruling: Literal["left_open", "one_is_wrong", "spec_ambiguous"]
    quote: str
    proposed_sentence: str


class _DifferenceRulings(Record):
    rulings: list[_DifferenceRuling]


def find_questions(
    models: Models, runner: TestRunner, request: ProofRequest, draft: Draft, good: KnownGood
) -> Questions:
    if len(good.blind) < 2:
        return Questions()
    one, other = runner.run(
        [trial_of(runner, request, draft, each, detailed=True) for each in good.blind[:2]]
    )
    others = {case.node_id: case for case in other.cases}
    found = [
        each
        for case in one.cases
        if case.node_id in others
        for each in _differences(case, others[case.node_id])
    ]
    differences = _most_telling(found)
    with suppress(NoAnswer):
        for second in (False, True):
            differences = _vote(models, request, differences, second=second) if differences else []
        return Questions(
            questions=list({each.proposed_sentence: each for each in reversed(differences)}.values())[::-1][
                :MAX_QUESTIONS
            ]
        )
    return Questions(provisional=True)


def _differences(one: Case, other: Case) -> Iterator[Question]:
    if one.searched or not (one.passed and other.passed):
        return
    story: list[str] = []
    for (call, result), (other_call, other_result) in zip(one.calls, other.calls, strict=False):
        both_raise = result.startswith("raises ") and other_result.startswith("raises ")
        if call == other_call and result != other_result and not both_raise:
            yield Question(
                input="\n".join([*story, call]), answers=[result, other_result], proposed_sentence=""
            )
        story.append(f"{call} -> {result}")


def _most_telling(differences: list[Question]) -> list[Question]:
    """A few of each kind, so that one extra field in every result does not crowd out a different value."""
    kinds: dict[tuple[str, ...], list[Question]] = {}
    for each in {each.input: each for each in differences}.values():
        one, other = (re.findall(r"\w+|\S", answer) for answer in each.answers)
        edits = [
            edit for edit in difflib.SequenceMatcher(None, one, other).get_opcodes() if edit[0] != "equal"
        ]
        kind = (
            ("reordered",)
            if sorted(one) == sorted(other)
            else tuple(f"{tag} {one[start - 3 : start]}" for tag, start, *_ in edits)
        )
        kinds.setdefault(tuple(re.sub(r"\d+", "0", part) for part in kind), []).append(each)
    in_turn = sorted(
        ((turn, each) for same in kinds.values() for turn, each in enumerate(same[:4])),
        key=lambda pair: pair[0],
    )
    return [each for _, each in in_turn[:DIFFERENCES_JUDGED]]


def _vote(
    models: Models, request: ProofRequest, differences: list[Question], *, second: bool
) -> list[Question]:
    def complaint(reply: _DifferenceRulings) -> str | None:
        numbered = [each.number for each in reply.rulings] == list(range(1, len(differences) + 1))
        return (
            None
            if numbered
            else f"Give one ruling for each difference, numbered from 1 to {len(differences)}."
        )

    asked = prompt(
        "judge",
        "stages/validate/rule_on_differences",
        request.subject,
        differences=differences,
        second=second,
        **dict(request),
    )
    return [
        each.model_copy(update={"proposed_sentence": ruling.proposed_sentence})
        for each, ruling in zip(
            differences, models.ask(asked, _DifferenceRulings, complaint).rulings, strict=True
        )
        if ruling.ruling == "spec_ambiguous"
        and request.holds(ruling.quote)
        and ruling.proposed_sentence.strip()
    ]
