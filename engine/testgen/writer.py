"""Clauses, contract, tests, critique and repair. Nothing here has access to the code."""

from contextlib import suppress

from ..models.gateway import Models
from ..models.records import NoAnswer
from ..prompts import prompt
from ..records import Record
from ..spec.records import Requirement
from .records import Batch, Brief, Clause, Contract, Critique, Draft, Remark, Split
from .source import fault_in, function_names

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


def split_requirement(models: Models, brief: Brief, batch: list[Requirement]) -> Split:
    """With its batch; alone, if that leaves it out."""
    label = brief.requirement.id
    return split_batch(models, brief.among(batch)).get(label) or _split(models, brief.among([]))[label]


def split_batch(models: Models, batch: Batch) -> dict[str, Split]:
    with suppress(NoAnswer):
        return _split(models, batch)
    return {}


def _split(models: Models, batch: Batch) -> dict[str, Split]:
    briefs = batch.briefs

    def fault(label: str, reply: _Splits) -> str | None:
        split = next((each for each in reply.requirements if each.id == label), None)
        if not split or not (split.untestable or 1 <= len(split.clauses) <= MAX_CLAUSES):
            return f"Give from 1 to {MAX_CLAUSES} clauses for the id {label}."
        invented = [clause.quote for clause in split.clauses if not briefs[label].holds(clause.quote)]
        return f"These quotes are not in {label}: {invented}" if invented else None

    def complaint(reply: _Splits) -> str | None:
        faults = [fault(label, reply) for label in briefs]
        return faults[0] if all(faults) else None

    request = prompt("splitter", "testgen/split", batch.subject, max_clauses=MAX_CLAUSES, **dict(batch))
    reply = models.ask(request, _Splits, complaint)
    return {
        each.id: Split(
            clauses=each.clauses or [Clause(text=text, quote=text)], untestable=each.untestable or None
        )
        for each in reversed(reply.requirements)
        if each.id in briefs and not fault(each.id, reply)
        for text in [briefs[each.id].requirement.text]
    }


def write_tests(models: Models, brief: Brief, clauses: list[Clause]) -> Draft:
    return _ask_tester(models, "write_tests", brief, clauses=clauses)


def repair_tests(
    models: Models, brief: Brief, clauses: list[Clause], draft: Draft, faults: list[str]
) -> Draft:
    return _ask_tester(models, "repair_tests", brief, clauses=clauses, draft=draft, faults=faults)


def critique_tests(
    models: Models, brief: Brief, draft: Draft, batch: list[Requirement], companions: list[str]
) -> Critique:
    """With the first drafts of its companions; alone, if that leaves it out."""
    label, shared = brief.requirement.id, brief.among(batch)
    drafts = _first_drafts(models, shared, companions) if label in companions else {}
    if len(drafts) > 1 and drafts.get(label) == draft:
        with suppress(NoAnswer):
            together = brief.among([each for each in batch if each.id in drafts])
            if critique := _critique(models, together, drafts).get(label):
                return critique
    return _critique(models, brief.among([]), {label: draft})[label]


def _first_drafts(models: Models, batch: Batch, labels: list[str]) -> dict[str, Draft]:
    """Each is asked for by its own requirement too, and only the first asking is paid for."""
    splits, drafts = split_batch(models, batch), {}
    for label in labels:
        with suppress(NoAnswer):
            if label in splits and not splits[label].untestable:
                drafts[label] = write_tests(models, batch.briefs[label], splits[label].clauses)
    return drafts


def _critique(models: Models, batch: Batch, drafts: dict[str, Draft]) -> dict[str, Critique]:
    briefs = batch.briefs

    def remarks_on(label: str, reply: _Review) -> list[Remark]:
        own = (each for each in reply.remarks if each.requirement == label or len(briefs) == 1)
        return [Remark.model_validate(each.model_dump(exclude={"requirement"})) for each in own]

    def fault(label: str, reply: _Review) -> str | None:
        remarks = remarks_on(label, reply)
        reviewed = {each.test for each in remarks}
        if missing := [name for name in function_names(drafts[label].source) if name not in reviewed]:
            return f"These tests of {label} have no remark: {missing}"
        holds = briefs[label].holds
        unfounded = [each.test for each in remarks if not each.objection and not holds(each.quote)]
        return f"Quote the exact words of {label}, or object, for: {unfounded}" if unfounded else None

    def complaint(reply: _Review) -> str | None:
        faults = [fault(label, reply) for label in briefs]
        return faults[0] if all(faults) else None

    request = prompt("critic", "testgen/critique", batch.subject, drafts=drafts, **dict(batch))
    reply = models.ask(request, _Review, complaint)
    return {label: Critique(remarks=remarks_on(label, reply)) for label in briefs if not fault(label, reply)}


def _ask_tester(models: Models, step: str, brief: Brief, **values: object) -> Draft:
    request = prompt(
        "tester", f"testgen/{step}", brief.subject, max_tokens=TESTS_MAX_TOKENS, **dict(brief), **values
    )
    written = models.ask(
        request, _Written, lambda reply: fault_in(reply.source, brief.setting.interface.modules)
    )
    contract = Contract.model_validate(written.model_dump(exclude={"source"}))
    return Draft(contract=contract, source=written.source.replace("\r\n", "\n").strip("\n") + "\n")
