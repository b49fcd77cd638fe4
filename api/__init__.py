"""specloop from Python. These names are kept stable; the other packages are internal."""

from ..engine.errors import ExitStatus, InfrastructureError, InputError, SpecloopError
from ..engine.options import Options
from ..engine.report.outcome import Report
from ..engine.spec.records import Requirement
from ..engine.validation.verdict import Verdict
from .reading import Check, Lag, check, query, render, requirements, write_report
from .running import implement, verify

__all__ = [
    "Check",
    "ExitStatus",
    "InfrastructureError",
    "InputError",
    "Lag",
    "Options",
    "Report",
    "Requirement",
    "SpecloopError",
    "Verdict",
    "check",
    "implement",
    "query",
    "render",
    "requirements",
    "verify",
    "write_report",
]
