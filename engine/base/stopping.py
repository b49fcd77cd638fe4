"""A signal reaches the main thread alone. This lets it end the runs that other threads have opened."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

from .errors import InfrastructureError


class _Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=_Closable)


class _Group:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.open: list[_Closable] = []
        self.is_stopped = False

    def close(self, thing: _Closable) -> None:
        with self.lock:
            if thing in self.open:
                self.open.remove(thing)
                thing.close()


_group: ContextVar[_Group | None] = ContextVar("group", default=None)


@contextmanager
def stopping_together() -> Iterator[None]:
    """Closes whatever is still `stoppable` in the threads that were started with this context."""
    token = _group.set(group := _Group())
    try:
        yield
    finally:
        _group.reset(token)
        group.is_stopped = True
        for each in group.open[:]:
            group.close(each)


@contextmanager
def stoppable(thing: C) -> Iterator[C]:
    """As `contextlib.closing`."""
    group = _group.get() or _Group()
    group.open.append(thing)
    try:
        if group.is_stopped:
            raise InfrastructureError("The run was stopped.")
        yield thing
    finally:
        group.close(thing)
