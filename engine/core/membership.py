"""What a run owes to the fleet that it is part of. Outside a fleet: nothing."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .calls import Spend


class SharedLimits:
    """Limits on the model calls of all runs together. This one sets none."""

    def turn(self) -> AbstractContextManager[None]:
        """Waits until one request may be sent."""
        return nullcontext()

    def can_afford(self, spend: "Spend") -> bool:
        return True

    def reserve(self, worst_case: "Spend") -> AbstractContextManager[None]:
        """Holds room for one call, or raises OverBudget."""
        return nullcontext()

    def charge(self, spend: "Spend") -> None:
        """What the call that this thread reserved for really took."""


class Membership(NamedTuple):
    fleet: str
    name: str
    project: str
    limits: SharedLimits


_current: ContextVar[Membership | None] = ContextVar("membership", default=None)


@contextmanager
def member_of(fleet: Membership) -> Iterator[None]:
    token = _current.set(fleet)
    try:
        yield
    finally:
        _current.reset(token)


def membership() -> Membership | None:
    return _current.get()


def shared_limits() -> SharedLimits:
    return member.limits if (member := membership()) else SharedLimits()
