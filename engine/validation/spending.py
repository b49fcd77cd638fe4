"""What proving a requirement will cost, so that a run starts only those that it can finish."""

from ..models.gateway import Models
from ..models.records import Role, Spend
from ..testgen.records import Setting
from .docket import Docket

CHARACTERS_PER_TOKEN = 4

Calls = tuple[tuple[Role, int, int], ...]
"""Role, then tokens in (beyond the spec and interface) and out, of each call that is usually made."""

_OWN_CALLS: Calls = (("tester", 700, 2000), ("critic", 2000, 700), ("judge", 1000, 500))
# The tokens are for each requirement of the batch.
_BATCH_CALLS: Calls = (
    ("splitter", 300, 300),
    ("mutator", 1000, 1200),
    ("judge", 800, 700),
)
_GROUP_CALLS: Calls = (("alternative", 500, 2000), ("alternative", 500, 2000), ("mutator", 3000, 700))


def estimates(models: Models, dockets: list[Docket]) -> list[Spend]:
    """The first requirement pays for what its batch and its group share; one not yet located is alone."""
    paid: set[object] = set()
    costs = []
    for docket in dockets:
        batch = [each.id for each in docket.assignment.batch] or [docket.requirement.id]
        group = id(docket.group) if docket.group.setting.targets else id(docket)
        for_batch: Calls = tuple(
            (role, sent * len(batch), got * len(batch)) for role, sent, got in _BATCH_CALLS
        )
        calls = _OWN_CALLS + for_batch * ((group, batch[0]) not in paid) + _GROUP_CALLS * (group not in paid)
        paid |= {group, (group, batch[0])}
        costs.append(_estimate(models, docket.group.setting, calls))
    return costs


def _estimate(models: Models, setting: Setting, calls: Calls) -> Spend:
    shown = [
        setting.spec.text,
        *setting.documents.values(),
        *(each.text for each in setting.interface.symbols),
    ]
    shared = sum(map(len, shown)) // CHARACTERS_PER_TOKEN
    return sum((models.estimate(role, shared + sent, got) for role, sent, got in calls), Spend())
