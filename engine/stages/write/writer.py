"""Clauses, contract, tests, critique and repair. Nothing here has access to the code."""

from collections.abc import Iterable
from contextlib import suppress

from ...base.records import Record
from ...core.calls import NoAnswer
from ...core.language import Language
from ...core.writing import Batch, Clause, Contract, Critique, Draft, ProofRequest, Remark, Split
from ...models.gateway import Models
from ...models.prompts import prompt

MAX_CLAUSES = 6
TESTS_MAX_TOKENS = 12_000


class _Written(Record):
    preconditions: list[str]
    postconditions: list[str]
    unchecked: list[str]
    relies_on: list[str]
    source: str


class _Parted(Record):
    id: str
    clauses: list[Clause]
    untestable: str | None


class _Splits(Record):
    requirements: list[_Parted]


class _Remarked(Record):
    requirement: str
    test: str
    quote: str
    relies_on: list[str]
    objection: str | None


class _Review(Record):
    remarks: list[_Remarked]


def split_requirement(models: Models, request: ProofRequest) -> Split:
    """With its batch; alone, if that leaves it out."""
    label = request.requirement.id
    return (
        split_batch(models, request.among(request.batch)).get(label)
        or _split(models, request.among([]))[label]
    )


def split_batch(models: Models, batch: Batch) -> dict[str, Split]:
    with suppress(NoAnswer):
        return _split(models, batch)
    return {}


def _split(models: Models, batch: Batch) -> dict[str, Split]:
    requests = batch.requests

    def fault(label: str, reply: _Splits) -> str | None:
        split = next((each for each in reply.requirements if each.id == label), None)
        if not split or not (split.untestable or 1 <= len(split.clauses) <= MAX_CLAUSES):
            return f"Give from 1 to {MAX_CLAUSES} clauses for the id {label}."
        invented = [clause.quote for clause in split.clauses if not requests[label].holds(clause.quote)]
        return f"These quotes are not in {label}: {invented}" if invented else None

    asked = prompt("splitter", "stages/write/split", batch.subject, max_clauses=MAX_CLAUSES, **dict(batch))
    reply = models.ask(asked, _Splits, lambda answer: _complaint(fault(each, answer) for each in requests))
    return {
        each.id: Split(
            clauses=each.clauses or [Clause(text=text, quote=text)], untestable=each.untestable or None
        )
        for each in reversed(reply.requirements)
        if each.id in requests and not fault(each.id, reply)
        for text in [requests[each.id].requirement.text]
    }


def write_tests(models: Models, language: Language, request: ProofRequest, clauses: list[Clause]) -> Draft:
    return _ask_tester(models, language, "write_tests", request, clauses=clauses)


def repair_tests(
    models: Models,
    language: Language,
    request: ProofRequest,
    clauses: list[Clause],
    draft: Draft,
    faults: list[str],
) -> Draft:
    return _ask_tester(models, language, "repair_tests", request, clauses=clauses, draft=draft, faults=faults)


def critique_tests(models: Models, language: Language, request: ProofRequest, draft: Draft) -> Critique:
    """With the first drafts of its companions; alone, if that leaves it out."""
    label, shared = request.requirement.id, request.among(request.batch)
    drafts = (
        _first_drafts(models, language, shared, request.companions) if label in request.companions else {}
    )
    if len(drafts) > 1 and drafts.get(label) == draft:
        with suppress(NoAnswer):
            together = request.among([each for each in request.batch if each.id in drafts])
            if critique := _critique(models, language, together, drafts).get(label):
                return critique
    return _critique(models, language, request.among([]), {label: draft})[label]


def _first_drafts(models: Models, language: Language, batch: Batch, labels: list[str]) -> dict[str, Draft]:
    """Each is asked for by its own requirement too, and only the first asking is paid for."""
    splits, drafts = split_batch(models, batch), {}
    for label in labels:
        with suppress(NoAnswer):
            if label in splits and not splits[label].untestable:
                drafts[label] = write_tests(models, language, batch.requests[label], splits[label].clauses)
    return drafts


def _critique(
    models: Models, language: Language, batch: Batch, drafts: dict[str, Draft]
) -> dict[str, Critique]:
    requests = batch.requests

    def remarks_on(label: str, reply: _Review) -> list[Remark]:
        own = (each for each in reply.remarks if each.requirement == label or len(requests) == 1)
        return [Remark.model_validate(each.model_dump(exclude={"requirement"})) for each in own]

    def fault(label: str, reply: _Review) -> str | None:
        remarks = remarks_on(label, reply)
        reviewed = {each.test for each in remarks}
        if missing := [name for name in language.test_names(drafts[label].source) if name not in reviewed]:
            return f"These tests of {label} have no remark: {missing}"
        holds = requests[label].holds
        unfounded = [each.test for each in remarks if not each.objection and not holds(each.quote)]
        return f"Quote the exact words of {label}, or object, for: {unfounded}" if unfounded else None

    asked = prompt("critic", "stages/write/critique", batch.subject, drafts=drafts, **dict(batch))
    reply = models.ask(asked, _Review, lambda answer: _complaint(fault(each, answer) for each in requests))
    return {
        label: Critique(remarks=remarks_on(label, reply)) for label in requests if not fault(label, reply)
    }


def _complaint(faults: Iterable[str | None]) -> str | None:
    """An answer for a batch is sent back only if it serves none of its requirements."""
    found = list(faults)
    return found[0] if all(found) else None


def _ask_tester(
    models: Models, language: Language, step: str, request: ProofRequest, **values: object
) -> Draft:
    asked = prompt(
        "tester",
        f"stages/write/{step}",
        request.subject,
        max_tokens=TESTS_MAX_TOKENS,
        **dict(request),
        **values,
    )
    written = models.ask(
        asked,
        _Written,
        lambda reply: language.fault_in_tests(reply.source, request.context.interface.modules),
    )
    contract = Contract.model_validate(written.model_dump(exclude={"source"}))
    return Draft(contract=contract, source=written.source.replace("\r\n", "\n").strip("\n") + "\n")
