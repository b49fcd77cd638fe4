"""The entry of every job that runs tests. This process imports pytest once, and forks for all the rest.

The plan names the job's module. Its `run` does the job, and its `run_alone` does one part in a new process.
"""

from __future__ import annotations

import gc
import json
import os
import resource
import sys
import tempfile
from contextlib import suppress
from importlib import import_module

from .forks import Board, finish_with
from .project import EXCHANGE

_IMPORTED_BY_EACH_SESSION = ("faulthandler", "getpass", "pdb", "readline", "unittest")


def main() -> None:
    plan = json.loads((EXCHANGE / "plan.json").read_bytes())
    job, board = import_module(plan["job"], __package__), Board("outer")
    _warm_up(plan["hypothesis"])
    if len(sys.argv) > 1:
        board.claim()
        finish_with(lambda: job.run_alone(plan, json.loads(sys.argv.pop())))
    # Even with no sandbox, a mutant must not take the machine's memory.
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (plan["memory_bytes"],) * 2)
    os.environ["HOME"] = tempfile.mkdtemp()
    os.environ["TMPDIR"] = tempfile.tempdir = tempfile.mkdtemp()
    job.run(plan, board)


def _warm_up(uses_hypothesis: bool) -> None:
    """Imports once what each fork would import again."""
    for module in _IMPORTED_BY_EACH_SESSION:
        with suppress(ImportError):
            import_module(module)
    if uses_hypothesis:
        import_module("hypothesis.strategies")
        # Hypothesis draws inputs from the constants of loaded modules. The driver's must not be among them.
        with suppress(KeyError, AttributeError):
            seen = sys.modules["hypothesis.internal.conjecture.providers"]._seen_modules
            seen.update(map(id, list(sys.modules.values())))
    # A fork copies each page that it writes to, and the collector writes to every object that it visits.
    gc.freeze()
    gc.enable()
