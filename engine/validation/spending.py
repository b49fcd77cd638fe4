"""What proving a requirement will cost, so that a run starts only those that it can finish."""

from ..models.gateway import Models
from ..models.records import Role, Spend
from ..testgen.records import Setting
from .docket import Docket

CHARACTERS_PER_TOKEN = 4

# Role, then tokens in (beyond the spec and interface) and out, of each call that a requirement usually takes.
_CALLS: tuple[tuple[Role, int, int], ...] = (
    ("splitter", 300, 300),
    ("tester", 700, 2000),
    ("critic", 2000, 700),
    ("judge", 1000, 500),
    ("mutator", 1500, 1200),
    ("judge", 1000, 700),
    ("judge", 1000, 700),
)
_SHARED_CALLS: tuple[tuple[Role, int, int], ...] = (
    ("alternative", 500, 2000),
    ("alternative", 500, 2000),
    ("mutator", 3000, 700),
)


def estimates(models: Models, dockets: list[Docket]) -> list[Spend]:
    """The first requirement on some code also pays for its alternatives; one not yet located is taken to."""
    first = {id(docket.group): docket for docket in reversed(dockets) if docket.group.setting.targets}
    return [
        _estimate(models, each.group.setting, with_alternatives=first.get(id(each.group), each) is each)
        for each in dockets
    ]


def _estimate(models: Models, setting: Setting, *, with_alternatives: bool) -> Spend:
    shown = [
        setting.spec.text,
        *setting.documents.values(),
        *(each.text for each in setting.interface.symbols),
    ]
    shared = sum(map(len, shown)) // CHARACTERS_PER_TOKEN
    calls = _CALLS + _SHARED_CALLS * with_alternatives
    return sum(
        (models.estimate(role, shared + tokens_in, tokens_out) for role, tokens_in, tokens_out in calls),
        Spend(),
    )
