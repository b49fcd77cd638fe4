"""Journals operator mutants, and the run of an audit."""

import uuid
from datetime import UTC, datetime
from pathlib import Path

from ..engine.audit.records import AuditScore
from .journal import Journal, Row


def mutant_rows(run_id: str, score: AuditScore) -> list[Row]:
    """For the table operator_mutants."""
    return [
        mutant.model_dump(include={"path", "line", "operator"})
        | {"run_id": run_id, "mutant_id": mutant.id, "symbol": mutant.symbol or None}
        | {"original": mutant.before, "mutated": mutant.after}
        | {"status": result.status, "test_id": result.test, "why": result.why or None}
        for mutant, result in score.results
    ]


def record_mutants(home: Path, run_id: str, score: AuditScore) -> None:
    Journal(home).append({"operator_mutants": mutant_rows(run_id, score)})


class AuditRecorder:
    def __init__(self, home: Path, project: str, commit: str | None) -> None:
        self.run_id = str(uuid.uuid4())
        self._journal = Journal(home)
        self._run = {"run_id": self.run_id, "project": project, "command": "audit", "commit_sha": commit}
        self._started = datetime.now(UTC)

    def end(self, score: AuditScore | None, **fields: object) -> None:
        """With no score, the run failed."""
        times = {"started_at": self._started, "finished_at": datetime.now(UTC)}
        run = {**self._run, **times, "status": "finished" if score else "failed", "model_calls": 0, **fields}
        mutants = mutant_rows(self.run_id, score) if score else []
        self._journal.append({"runs": [run], "operator_mutants": mutants})
