"""Journals the agent's trajectory as it happens."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..engine.core.agent import FeatureStatus, Opinion, Step
from .journal import Journal


class Trajectory:
    def __init__(self, home: Path, run_id: str) -> None:
        self._journal = Journal(home)
        self._run = {"run_id": run_id}

    def step(self, iteration: int, number: int, step: Step) -> None:
        self._journal.append({"agent_steps": [self._step_row(iteration, number, step)]})

    def iteration(self, iteration: int, steps: Sequence[Step], features: Sequence[FeatureStatus]) -> None:
        """The steps again, since an attempt that was taken up from an earlier run has reported none."""
        standings = [
            self._run | {"iteration": iteration, "requirement_id": each.id} | each.model_dump(exclude={"id"})
            for each in features
        ]
        rows = [self._step_row(iteration, number, step) for number, step in enumerate(steps, start=1)]
        self._journal.append({"agent_steps": rows, "agent_features": standings})

    def opinions(self, opinions: Sequence[Opinion]) -> None:
        rows = [
            self._run
            | {"spec": each.spec, "requirement_id": each.id, "opinion": each.opinion}
            | {"checklist": json.dumps([item.model_dump() for item in each.checklist])}
            for each in opinions
        ]
        self._journal.append({"agent_opinions": rows})

    def _step_row(self, iteration: int, number: int, step: Step) -> dict[str, object]:
        return {**self._run, "iteration": iteration, "step": number, **step.model_dump()}
