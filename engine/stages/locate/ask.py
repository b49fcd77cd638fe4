"""Where neither settings, tests nor names lead to code, a model reads signatures."""

import re

from ...base.records import Record
from ...core.language import Code
from ...core.spec import Requirement, Spec
from ...core.writing import Proposal
from ...models.gateway import Models
from ...models.prompts import prompt

REQUIREMENTS_PER_CALL = 40
MAX_SIGNATURES = 1500
SIGNATURE_CHARACTERS = 200


class _Mapping(Record):
    id: str
    targets: list[str]


class _Mappings(Record):
    requirements: list[_Mapping]


def ask_for_targets(
    models: Models, code: Code, spec: Spec, requirements: list[Requirement]
) -> dict[str, list[str]]:
    signatures = {target: text[:SIGNATURE_CHARACTERS] for target, text in code.signatures().items()}
    if not 0 < len(signatures) <= MAX_SIGNATURES:
        return {}

    def complaint(reply: _Mappings) -> str | None:
        unknown = [
            target for each in reply.requirements for target in each.targets if target not in signatures
        ]
        return f"These are not listed: {unknown}" if unknown else None

    found = {}
    for start in range(0, len(requirements), REQUIREMENTS_PER_CALL):
        batch = requirements[start : start + REQUIREMENTS_PER_CALL]
        request = prompt(
            "splitter",
            "stages/locate/locate",
            spec.path,
            spec=spec,
            signatures=signatures,
            requirements=batch,
        )
        found |= {
            each.id: sorted(set(each.targets))
            for each in models.ask(request, _Mappings, complaint).requirements
        }
    return found


def propose_interface(models: Models, code: Code, spec: Spec, path: str | None) -> Proposal:
    new_file = r"(\w+/)*\w+" + re.escape(code.language.suffix)

    def complaint(proposal: Proposal) -> str | None:
        if path and proposal.path != path:
            return f"The path must be {path}."
        if not path and (proposal.path in code.paths or not re.fullmatch(new_file, proposal.path)):
            return "The path must be that of a new module, from the project's root."
        try:
            return (
                None
                if code.language.defined_names(proposal.stub)
                else "The stub declares no function or class."
            )
        except SyntaxError as error:
            return f"The stub cannot be parsed, at line {error.lineno}."

    request = prompt(
        "splitter",
        "stages/locate/propose_interface",
        spec.path,
        spec=spec,
        wording=code.language.wording,
        path=path,
        folder=code.source_roots[0],
    )
    return models.ask(request, Proposal, complaint)
