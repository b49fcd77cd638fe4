"""Rulings on disputes between a test and an implementation. A ruling needs two votes that agree."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..models.gateway import Models
from ..prompts import prompt, render
from ..records import Record
from ..testgen.quotes import occurs
from ..testgen.records import Brief, Split
from ..trials.records import Case

DISPUTES_PER_CALL = 8

Kind = Literal["test_too_strict", "code_breaks_spec", "spec_ambiguous"]


class Ruling(Record):
    number: int
    reasoning: str
    ruling: Kind
    quote: str
    proposed_sentence: str


class _Rulings(Record):
    rulings: list[Ruling]


class _Testability(Record):
    reasoning: str
    a_test_can_decide: bool


class Dispute(NamedTuple):
    source: str
    case: Case


def rule_on(models: Models, brief: Brief, disputes: Sequence[Dispute]) -> dict[str, Ruling]:
    """By the fingerprint of each failure. Those on which the votes differ are left out."""
    spec = render("testgen/spec.j2", setting=brief.setting)
    distinct = list({dispute.case.fingerprint: dispute for dispute in disputes}.values())
    agreed = {}
    for start in range(0, len(distinct), DISPUTES_PER_CALL):
        batch = distinct[start : start + DISPUTES_PER_CALL]
        votes = [vote(models, brief.subject, spec, batch, second=second) for second in (False, True)]
        for dispute, first, second in zip(batch, *votes, strict=True):
            if first.ruling == second.ruling:
                agreed[dispute.case.fingerprint] = first
            elif "code_breaks_spec" not in (first.ruling, second.ruling):
                agreed[dispute.case.fingerprint] = first if first.ruling == "test_too_strict" else second
    return agreed


def vote(
    models: Models, subject: str, spec: str, disputes: Sequence[Dispute], *, second: bool
) -> list[Ruling]:
    def complaint(reply: _Rulings) -> str | None:
        if [each.number for each in reply.rulings] != list(range(1, len(disputes) + 1)):
            return f"Give one ruling for each dispute, numbered from 1 to {len(disputes)}."
        for each in reply.rulings:
            if each.ruling == "code_breaks_spec" and not occurs(each.quote, spec):
                return f"The quote for dispute {each.number} is not in the spec."
            if each.ruling == "spec_ambiguous" and not each.proposed_sentence.strip():
                return f"Propose a sentence for dispute {each.number}."
        return None

    request = prompt(
        "judge",
        "validation/rule_on_disputes",
        subject,
        spec=spec.strip(),
        sources=list(dict.fromkeys(dispute.source for dispute in disputes)),
        cases=[dispute.case for dispute in disputes],
        second=second,
    )
    return models.ask(request, _Rulings, complaint).rulings


def confirm_untestable(models: Models, brief: Brief, split: Split) -> Split:
    request = prompt("judge", "validation/confirm_untestable", brief.subject, **dict(brief))
    return (
        Split(clauses=split.clauses, untestable=None)
        if models.ask(request, _Testability).a_test_can_decide
        else split
    )
