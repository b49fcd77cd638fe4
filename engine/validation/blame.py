"""Pins each failure of a sound test on one requirement, or says that it cannot."""

from collections.abc import Iterator
from typing import Literal

from ..records import Record
from ..testgen.quotes import occurs
from ..trials.records import Case
from .dossier import Dossier
from .examine import Examination
from .records import Check


class Violation(Record):
    test: str
    input: str
    expected: str
    actual: str
    quote: str = ""
    trace: list[str] = []

    @classmethod
    def of(cls, case: Case, quote: str = "") -> "Violation":
        failure = case.failure
        if failure is None:
            return cls(test=case.node_id, input="", expected="a pass", actual=case.summary, quote=quote)
        return cls(
            test=case.node_id,
            input=failure.input or failure.statement,
            expected=failure.expected,
            actual=failure.actual,
            quote=quote,
            trace=failure.trace,
        )


class Unpinned(Record):
    reason: Literal["disputed", "stale"] = "disputed"
    why: str


Blame = Violation | Unpinned


def assign_blame(dossiers: list[Dossier], examination: Examination) -> dict[str, Blame]:
    """By requirement id. Those with no failure on them are left out."""
    failures = {
        each.requirement.id: sorted(_failures(each, examination), key=lambda pair: pair[1].searched)
        for each in dossiers
    }
    failing = {
        each.requirement.fingerprint: each.requirement.id
        for each in dossiers
        if failures[each.requirement.id]
    }
    blame: dict[str, list[Blame]] = {each.requirement.id: [] for each in dossiers}
    for dossier in dossiers:
        label = dossier.requirement.id
        for check, case in failures[label]:
            quote = dossier.judges_quote(case)
            owner = next(
                (
                    each.requirement.id
                    for each in [dossier, *dossiers]
                    if occurs(quote, each.requirement.source)
                ),
                label,
            )
            if owner != label:
                blame[label].append(Unpinned(why=f"{check.name} fails, but judges trace that to {owner}"))
                blame[owner].append(
                    Unpinned(why=f"judges say that a failure of {label}'s {check.name} breaks it")
                )
            else:
                blame[label].append(
                    Violation.of(case, quote) if quote else _unjudged(dossier, check, case, failing)
                )
    return {
        label: next((each for each in found if isinstance(each, Violation)), found[0])
        for label, found in blame.items()
        if found
    }


def _failures(dossier: Dossier, examination: Examination) -> Iterator[tuple[Check, Case]]:
    examined = examination.requirements[dossier.requirement.id]
    for check in examined.checks:
        case = examined.cases.get(check.node_id)
        if check.trust == "sound" and case and case.rejects:
            yield check, case


def _unjudged(dossier: Dossier, check: Check, case: Case, failing: dict[str, str]) -> Blame:
    if check.also_cites:
        return Unpinned(why=f"{check.name} fails, but it also cites {', '.join(check.also_cites)}")
    if check.origin != "generated" or not dossier.proof:
        return Violation.of(case)
    if dossier.outdated:
        return Unpinned(
            reason="stale", why=f"{check.name} fails, but other requirements changed after it was validated"
        )
    if dossier.proof.doubt or not dossier.proof.judged:
        return Unpinned(why=dossier.proof.doubt or f"{check.name} fails, but no able judge has seen it")
    if others := [failing[each] for each in check.relies_on if each in failing]:
        return Unpinned(why=f"{check.name} fails, but it relies on {', '.join(others)}, whose tests fail too")
    return Violation.of(case, check.quote)
