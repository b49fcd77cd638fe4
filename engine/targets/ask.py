"""Where neither settings, tests nor names lead to code, a model reads signatures."""

import re

from ..models.gateway import Models
from ..prompts import prompt
from ..records import Record
from ..spec.records import Requirement, Spec
from ..testgen.records import Proposal
from .codebase import Codebase, definitions, parse
from .signatures import stubs

REQUIREMENTS_PER_CALL = 40
MAX_SIGNATURES = 1500
SIGNATURE_CHARACTERS = 200


class _Mapping(Record):
    id: str
    targets: list[str]


class _Mappings(Record):
    requirements: list[_Mapping]


def ask_for_targets(
    models: Models, code: Codebase, spec: Spec, requirements: list[Requirement]
) -> dict[str, list[str]]:
    signatures = {
        f"{path}::{name}": " ".join(text.split())[:SIGNATURE_CHARACTERS]
        for path, module in code.readable(code.product_files)
        for name, text in stubs(module, ()).items()
        if name in definitions(module)
    }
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
            "splitter", "targets/locate", spec.path, spec=spec, signatures=signatures, requirements=batch
        )
        found |= {
            each.id: sorted(set(each.targets))
            for each in models.ask(request, _Mappings, complaint).requirements
        }
    return found


def propose_interface(models: Models, code: Codebase, spec: Spec, path: str | None) -> Proposal:
    def complaint(proposal: Proposal) -> str | None:
        if path and proposal.path != path:
            return f"The path must be {path}."
        if not path and (proposal.path in code.paths or not re.fullmatch(r"(\w+/)*\w+\.py", proposal.path)):
            return "The path must be that of a new Python module, from the project's root."
        try:
            return None if definitions(parse(proposal.stub)) else "The stub declares no function or class."
        except SyntaxError as error:
            return f"The stub is not valid Python, at line {error.lineno}."

    request = prompt(
        "splitter", "targets/propose_interface", spec.path, spec=spec, path=path, folder=code.source_roots[0]
    )
    return models.ask(request, Proposal, complaint)
