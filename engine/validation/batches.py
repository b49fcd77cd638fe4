"""Which requirements share the model calls for their clauses, their first review and their first mutants."""

import math
from itertools import pairwise

from .docket import Docket

BATCH_SIZE = 5  # more makes the mutator's reply long, and a small budget finish nothing


def form_batches(pending: list[Docket], chosen: list[Docket]) -> list[list[Docket]]:
    """Those that a killed run finished still count, so that the others ask again what they asked then."""
    members: dict[int, list[Docket]] = {}
    for docket in chosen:
        if docket in pending or docket.source_of_evidence == "home":
            members.setdefault(id(docket.group), []).append(docket)
    batches = [batch for dockets in members.values() for batch in _evenly(dockets)]
    for batch in batches:
        _assign(batch, batch=[each.requirement for each in batch])
    return batches


def share_reviews(batches: list[list[Docket]]) -> None:
    """No requirement of a batch is then finished before the tests of all are written."""
    for batch in batches:
        # Those proved on an earlier wording of the spec have no draft for this one, and need none.
        drafted = [each for each in batch if each.assignment.edited is None and not each.outdated]
        _assign(batch, companions=[each.requirement.id for each in drafted])


def _evenly(dockets: list[Docket]) -> list[list[Docket]]:
    number = math.ceil(len(dockets) / BATCH_SIZE)
    cuts = [math.ceil(len(dockets) * each / number) for each in range(number + 1)]
    return [dockets[start:end] for start, end in pairwise(cuts)]


def _assign(dockets: list[Docket], **fields: object) -> None:
    for docket in dockets:
        docket.assignment = docket.assignment.model_copy(update=fields)
