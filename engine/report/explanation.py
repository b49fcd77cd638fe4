"""One requirement's evidence, in full."""

from collections.abc import Iterator

from ..prompts import render
from ..spec.records import Requirement
from ..subject import Subject
from ..validation.records import Proof


def explained(subject: Subject) -> Iterator[tuple[Requirement, Proof | None]]:
    shelf = subject.shelf()
    for requirement in (each for spec in subject.project.specs for each in spec.requirements):
        if (requirement.spec, requirement.id) in subject.choice.named:
            proofs = [each.frozen.proof for each in shelf.candidates(requirement)]
            current = [proof for proof in proofs if proof.basis.requirement == requirement.fingerprint]
            yield requirement, next(iter(current or proofs), None)


def explanation(
    requirement: Requirement,
    proof: Proof | None,
    latest: dict[str, object] | None,
    tests: list[dict[str, object]],
) -> str:
    return render("report/explanation.j2", requirement=requirement, proof=proof, latest=latest, tests=tests)
