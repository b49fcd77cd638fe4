"""Clauses, contract, tests, critique and repair. Nothing here has access to the code."""

from contextlib import suppress

from ..models.gateway import Models
from ..models.records import NoAnswer
from ..prompts import prompt
from ..records import Record
from ..spec.records import Requirement
from .records import Batch, Brief, Clause, Contract, Critique, Draft, Split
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


def critique_tests(models: Models, brief: Brief, draft: Draft) -> Critique:
    names = function_names(draft.source)

    def complaint(critique: Critique) -> str | None:
        if missing := [name for name in names if name not in {remark.test for remark in critique.remarks}]:
            return f"These tests have no remark: {missing}"
        unfounded = [
            each.test for each in critique.remarks if not each.objection and not brief.holds(each.quote)
        ]
        return f"Quote the requirement's exact words, or object, for: {unfounded}" if unfounded else None

    request = prompt("critic", "testgen/critique", brief.subject, draft=draft, **dict(brief))
    return models.ask(request, Critique, complaint)


def _ask_tester(models: Models, step: str, brief: Brief, **values: object) -> Draft:
    request = prompt(
        "tester", f"testgen/{step}", brief.subject, max_tokens=TESTS_MAX_TOKENS, **dict(brief), **values
    )
    written = models.ask(
        request, _Written, lambda reply: fault_in(reply.source, brief.setting.interface.modules)
    )
    contract = Contract.model_validate(written.model_dump(exclude={"source"}))
    return Draft(contract=contract, source=written.source.replace("\r\n", "\n").strip("\n") + "\n")
