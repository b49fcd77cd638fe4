"""One requirement's evidence, in full."""

from collections.abc import Iterator

from ..base.templates import render
from ..core.proof import Proof
from ..core.spec import Requirement
from ..stages.project import Project


def explained(project: Project) -> Iterator[tuple[Requirement, Proof | None]]:
    store = project.store()
    for requirement in (each for spec in project.specs for each in spec.requirements):
        if (requirement.spec, requirement.id) in project.choice.named:
            proofs = [each.frozen.proof for each in store.candidates(requirement)]
            current = [proof for proof in proofs if proof.basis.requirement == requirement.fingerprint]
            yield requirement, next(iter(current or proofs), None)


def explanation(
    requirement: Requirement,
    proof: Proof | None,
    latest: dict[str, object] | None,
    tests: list[dict[str, object]],
) -> str:
    return render("report/explanation.j2", requirement=requirement, proof=proof, latest=latest, tests=tests)
