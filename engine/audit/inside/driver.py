"""One sandbox job: the survey, or a batch. This process imports pytest, and never the project."""

from __future__ import annotations

import json
import os
import resource
import subprocess
import sys
from contextlib import suppress
from typing import Any

from ...languages.python.inside.driver import _steady_hypothesis
from .batch import RESULTS, Batch, confirmed, report, reports
from .copy import Copy, Order
from .forks import EXCHANGE, Board, Run, finish_with, watch
from .shared_state import project_modules
from .suite import UNMEASURED, Suite
from .survey import Surveyor

IMPORT_SECONDS = 60

Plan = dict[str, Any]


def main() -> None:
    plan: Plan = json.loads((EXCHANGE / "plan.json").read_bytes())
    outer = Board("outer")
    if plan["hypothesis"]:
        _steady_hypothesis(shrinking_seconds=0)
    if len(sys.argv) > 1:
        outer.claim()
        finish_with(lambda: _as_new_process(plan, json.loads(sys.argv.pop())))
    _cap_memory(plan["memory_bytes"])
    RESULTS.touch()
    copy = Copy()
    if "orders" not in plan:
        report({"id": "survey"}, _survey(plan, copy, outer))
        return
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    if plan["method"] == "fresh":
        for order in plan["orders"]:
            report(order, confirmed(order, lambda each: _in_new_process(each, copy, outer)))
    else:
        batch = Batch(plan, copy, outer, Board("inner"))
        report({"id": "batch"}, watch(Board("batch"), batch.run))
    _withdraw_import_errors(plan["orders"], copy)


def _survey(plan: Plan, copy: Copy, board: Board) -> Run:
    if plan["method"] == "fresh":
        return _in_new_process({}, copy, board)
    if project_modules():
        return {"outcome": "loaded_by_pytest"}
    return watch(board, lambda: Surveyor(plan, copy).run())


def _in_new_process(order: Order, copy: Copy, board: Board) -> Run:
    def start() -> Run:
        board.begin(None, *UNMEASURED)
        brief = json.dumps({"must_fail": order.get("must_fail", False)})
        os.execv(sys.executable, [sys.executable, str(EXCHANGE / "run.py"), brief])

    copy.reset(order)
    return watch(board, start)


def _as_new_process(plan: Plan, order: Order) -> Run:
    if "orders" not in plan:
        return Surveyor(plan, None).run()
    suite = Suite(plan)
    suite.must_fail = order["must_fail"]
    return suite.collected(suite.run)


def _withdraw_import_errors(orders: list[Order], copy: Copy) -> None:
    """A test that starts a process fails like any other when the mutant does not even import there."""

    def imports(module: str, order: Order) -> bool:
        copy.reset(order)
        with suppress(subprocess.TimeoutExpired):
            command = [sys.executable, "-c", "import sys; __import__(sys.argv[1])", module]
            return not subprocess.run(command, timeout=IMPORT_SECONDS).returncode
        return True

    runs = {run["id"]: run for run in reports()}
    for order in (each for each in orders if "module" in each):
        run = runs.get(order["id"], {})
        if (
            run.get("outcome") == "failed"
            and not imports(order["module"], order)
            and imports(order["module"], {})
        ):
            report(order, run | {"outcome": "unimportable", "why": order["module"]})


def _cap_memory(limit: int) -> None:
    """Even with no sandbox, a mutant must not take the machine's memory."""
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
