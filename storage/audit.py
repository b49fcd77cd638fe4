"""Journals operator mutants."""

from pathlib import Path

from ..engine.audit.scoring import AuditScore
from .journal import Journal


def record_mutants(home: Path, run_id: str, score: AuditScore) -> None:
    rows = [
        mutant.model_dump(include={"path", "line", "operator"})
        | {"run_id": run_id, "mutant_id": mutant.id, "symbol": mutant.symbol or None}
        | {"original": mutant.before, "mutated": mutant.after}
        | {"status": result.status, "test_id": result.test, "why": result.why or None}
        for mutant, result in score.results
    ]
    Journal(home).append({"operator_mutants": rows})
