"""Which requirements share the model calls for their clauses and their first mutants."""

from .docket import Docket

BATCH_SIZE = 4  # more makes the mutator's reply long, and a small budget finish nothing


def form_batches(pending: list[Docket], chosen: list[Docket]) -> None:
    """Those that a killed run finished still count, so that the others ask again what they asked then."""
    members: dict[int, list[Docket]] = {}
    for docket in chosen:
        if docket in pending or docket.source_of_evidence == "home":
            members.setdefault(id(docket.group), []).append(docket)
    for dockets in members.values():
        for start in range(0, len(dockets), BATCH_SIZE):
            batch = dockets[start : start + BATCH_SIZE]
            requirements = [each.requirement for each in batch]
            for docket in batch:
                docket.assignment = docket.assignment.model_copy(update={"batch": requirements})
