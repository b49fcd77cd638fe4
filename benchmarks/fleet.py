"""What a sweep of a fleet costs for each repository: python benchmarks/fleet.py [sweep] [worker-sweep]

It starts a `specloop serve` of its own, on a free port. Linux only: it reads CPU times from /proc.
"""

# pyright: reportMissingImports=false

import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from history import Cost, repository
from specloop.engine.fleet.file import read_fleet
from specloop.engine.fleet.records import Fleet
from specloop.flows.serve import POOL, Serving, serving

SIZES = (10, 100)


def project(folder: Path, requirements: int) -> Path:
    rules = "".join(
        f"- **R{n}**: Plan {n} costs {n * 30} cents.\n  ```\n  >>> price({n})\n  {n * 30}\n  ```\n"
        for n in range(1, requirements + 1)
    )
    spec = f"---\ntargets: [prices.py]\n---\n# Prices\n\n{rules}"
    return repository(folder, [{"spec.md": spec, "prices.py": "def price(plan):\n    return plan * 30\n"}])


def cpu_of(pids: tuple[int, ...]) -> float:
    """With their finished children."""
    ticks = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15] for pid in pids]
    return sum(int(each) for fields in ticks for each in fields) / os.sysconf("SC_CLK_TCK")


def cost_of(work: Callable[[], object], others: tuple[int, ...] = ()) -> Cost:
    """CPU time is that of this process, its finished children, and the `others`."""

    def cpu() -> float:
        own = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        return cpu_of(others) + sum(each.ru_utime + each.ru_stime for each in own)

    wall, before = time.perf_counter(), cpu()
    work()
    return Cost(time.perf_counter() - wall, cpu() - before)


def processes_of(served: Serving) -> tuple[int, ...]:
    return tuple(each.pid for each in served.processes.values())


def show(name: str, cost: Cost, more: str = "") -> None:
    print(f"{name:52}{cost.wall:7.2f} s wall{cost.cpu:7.2f} s CPU  {more}", flush=True)


def sweep(scratch: Path, served: Serving, *, by_worker: bool) -> None:
    from prefect.client.orchestration import get_client
    from specloop.flows.deploy import deploy
    from specloop.flows.repository import run_repository
    from specloop.flows.serve import JOB

    def in_process(fleet: Fleet, start: int = 0) -> None:
        for entry in fleet.entries[start:]:
            assert run_repository(entry.repository, fleet.name, return_state=True).name == "Inconclusive"

    def count(criterion: object) -> int:
        with get_client(sync_client=True) as client:
            return client.request("POST", "/flow_runs/count", json={"flow_runs": criterion}).json()

    def through_worker(fleet: Fleet) -> None:
        deploy(fleet, POOL, now=True, job=JOB)
        while count({"state": {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING"]}}}):
            time.sleep(1)

    parts, made, ended = processes_of(served), 0, {"state": {"name": {"any_": ["Inconclusive"]}}}
    for size in SIZES:
        paths = [scratch / f"repository-{n}" for n in range(size)]
        for path in paths:
            if not path.exists():
                project(path, 5)
        fleet = fleet_of(scratch, paths)
        deploy(fleet, POOL, job=JOB)
        in_process(fleet, made)
        made, before = size, count(ended)
        total = cost_of(lambda fleet=fleet: (through_worker if by_worker else in_process)(fleet), parts)
        assert count(ended) == before + size
        how = "through the worker" if by_worker else "in one process"
        show(f"each of {size} unchanged repositories, {how}", Cost(total.wall / size, total.cpu / size))


def fleet_of(scratch: Path, paths: list[Path]) -> Fleet:
    content = {"defaults": {"model": "none"}, "repositories": [{"path": str(path)} for path in paths]}
    (scratch / "fleet.yaml").write_text(json.dumps(content))
    return read_fleet(scratch / "fleet.yaml")


def main(parts: list[str]) -> None:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ |= {"SPECLOOP_HOME": str(scratch / "home"), "PREFECT_HOME": str(scratch / "prefect")}
        for name in ("PREFECT_API_URL", "PYTHONDONTWRITEBYTECODE"):  # as installed, with bytecode
            os.environ.pop(name, None)
        served = stack.enter_context(serving(scratch / "home", fleet_of(scratch, []), port=0))
        for part in (each for each in parts if each.endswith("sweep")):
            sweep(scratch, served, by_worker=part == "worker-sweep")


if __name__ == "__main__":
    main(sys.argv[1:] or ["worker-sweep"])
