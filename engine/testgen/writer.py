"""Clauses, contract, tests, critique and repair. Nothing here has access to the code."""

from ..models.gateway import Models
from ..prompts import prompt
from ..records import Record
from .records import Brief, Clause, Contract, Critique, Draft, Split
from .source import fault_in, function_names

MAX_CLAUSES = 6
TESTS_MAX_TOKENS = 12_000


class _Written(Record):
    preconditions: list[str]
    postconditions: list[str]
    unchecked: list[str]
    relies_on: list[str]
    source: str


def split_requirement(models: Models, brief: Brief) -> Split:
    requirement = brief.requirement

    def complaint(split: Split) -> str | None:
        if not split.untestable and not 1 <= len(split.clauses) <= MAX_CLAUSES:
            return f"Give from 1 to {MAX_CLAUSES} clauses."
        invented = [clause.quote for clause in split.clauses if not brief.holds(clause.quote)]
        return f"These quotes are not in the requirement: {invented}" if invented else None

    request = prompt("splitter", "testgen/split", brief.subject, max_clauses=MAX_CLAUSES, **dict(brief))
    split = models.ask(request, Split, complaint)
    whole = Clause(text=requirement.text, quote=requirement.text)
    return Split(clauses=split.clauses or [whole], untestable=split.untestable or None)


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
