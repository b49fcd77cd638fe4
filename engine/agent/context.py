"""What an agent works with, and what outlasts a run that is killed."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..base.cache import Cache
from ..core.agent import Goal, Step
from ..core.runner import TestRunner
from ..models.gateway import Models


@dataclass
class AgentContext:
    models: Models
    runner: TestRunner
    goal: Goal
    notebook: Cache
    """Attempts and the output of commands, kept until the loop ends."""
    minutes: float
    command: str | None = None
    """The user's own agent. None means the built-in one."""
    on_step: Callable[[int, int, Step], None] = lambda attempt, number, step: None

    def __post_init__(self) -> None:
        self._deadline = time.monotonic() + self.minutes * 60

    @property
    def key(self) -> str:
        return self.notebook.folder.name

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    @property
    def out_of_time(self) -> str | None:
        if self.seconds_left:
            return None
        return f"the time budget of {self.minutes:g} min is spent; raise --budget-minutes"

    def clear(self) -> None:
        shutil.rmtree(self.notebook.folder, ignore_errors=True)
