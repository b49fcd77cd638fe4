"""What Prefect adds to a run: python benchmarks/fleet.py [orchestration] [sweep] [worker-sweep]

It starts a `specloop serve` of its own, on a free port. Linux only: it reads CPU times from /proc.
"""

# pyright: reportMissingImports=false

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from history import SPECLOOP, Cost, repository
from specloop.engine.fleet.file import read_fleet
from specloop.engine.fleet.records import Fleet
from specloop.flows.serve import POOL, Serving, serving
from specloop.flows.served import password_file

ROUNDS = 5
QUIET_CPU_SECONDS = 0.25
SIZES = (10, 100)
STAGES_BY_TASK = (2, 2, 3)  # of a proof that needs no repair
CLAUSES = 10  # in each task's argument and result
TRIVIAL_FLOW = "from prefect import flow; flow(lambda: None, name='trivial')()"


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


def in_turns(served: Serving, *works: Callable[[], object]) -> list[Cost]:
    def on_a_quiet_server(work: Callable[[], object]) -> Cost:
        """Or one turn would pay for the events of the last, which the server is still storing."""
        while cost_of(lambda: time.sleep(2), processes_of(served)).cpu > QUIET_CPU_SECONDS:
            pass
        return cost_of(work)

    rounds = [[on_a_quiet_server(work) for work in works] for _ in range(ROUNDS)]
    return [Cost(*map(statistics.median, zip(*each, strict=True))) for each in zip(*rounds, strict=True)]


def show(name: str, cost: Cost, more: str = "") -> None:
    print(f"{name:52}{cost.wall:7.2f} s wall{cost.cpu:7.2f} s CPU  {more}", flush=True)


def verify(root: Path) -> dict[str, Any]:
    done = subprocess.run([SPECLOOP, "verify", root, "--model", "none", "--json"], capture_output=True)
    assert done.stdout, done.stderr.decode()
    return json.loads(done.stdout)


def python(code: str, **variables: str) -> Callable[[], object]:
    command = [sys.executable, "-c", code]
    return lambda: subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)


def orchestration(root: Path, served: Serving) -> None:
    def beyond(own: Cost, peer: Cost) -> str:
        return f"+{own.wall - peer.wall:.2f} s, +{own.cpu - peer.cpu:.2f} s"

    password = password_file(served.home).read_text("utf-8")
    trivial = python(TRIVIAL_FLOW, PREFECT_API_URL=f"{served.url}/api", PREFECT_API_AUTH_STRING=password)
    peer, own = in_turns(served, trivial, lambda: verify(root))
    show("a trivial flow, whole process", peer)
    show("verify, 50 requirements, a second time", own, beyond(own, peer))
    peer, own = in_turns(served, idle_run(root, 0), idle_run(root, 50))
    show("a flow that opens a run and no more, in process", peer)
    show(f"with the {50 * (len(STAGES_BY_TASK) + 1)} tasks of a first run, all idle", own, beyond(own, peer))


def idle_run(root: Path, requirements: int) -> Callable[[], object]:
    """The graph of a first run, with real keys, results and journal rows, in which no task does any work.

    It lasts until the server has been sent every event.
    """
    from prefect import flow, task
    from prefect.cache_policies import NO_CACHE
    from prefect.events.worker import EventsWorker
    from prefect.futures import as_completed, wait
    from prefect.logging.handlers import APILogWorker
    from prefect.transactions import CommitMode, transaction
    from specloop.engine.files import specloop_home
    from specloop.engine.models.records import Usage
    from specloop.engine.options import Options
    from specloop.engine.testgen.records import Clause, Split
    from specloop.flows.bookkeeping import open_run
    from specloop.flows.fan_out import DEFAULT_CONCURRENCY
    from specloop.tasks.scope import Scope
    from specloop.tasks.stage import stage, step

    payload = Split(clauses=[Clause(text="t" * 200, quote="q" * 100)] * CLAUSES, untestable=None)

    @stage(reads_code=True)
    def idle(scope: Scope[Usage], place: int, earlier: Split) -> Split:
        for number in range(STAGES_BY_TASK[place] - 1):
            step(f"step {number}", earlier.model_copy)
        return earlier.model_copy()

    @task(cache_policy=NO_CACHE, persist_result=False)
    def prove(scope: Scope[Usage]) -> None:
        with transaction(commit_mode=CommitMode.EAGER):
            result = payload
            for place in range(len(STAGES_BY_TASK)):
                result = idle(scope, place, result)

    @flow(persist_result=False, result_storage=specloop_home() / "cache" / "tasks")
    def first_run() -> None:
        with open_run("verify", root, Options(model="none"), None) as run:
            scopes = [run.on(Usage(tokens=time.time_ns()), "spec.md", f"R{n}") for n in range(requirements)]
            running = []
            for scope in scopes:
                if len(running) == DEFAULT_CONCURRENCY:
                    running.remove(next(as_completed(running)))
                running.append(prove.submit(scope))
            wait(running)

    return lambda: (first_run(), EventsWorker.drain_all(), APILogWorker.drain_all())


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
        if "orchestration" in parts:
            verify(root := project(scratch / "fifty", 50))
            orchestration(root, served)
        for part in (each for each in parts if each.endswith("sweep")):
            sweep(scratch, served, by_worker=part == "worker-sweep")


if __name__ == "__main__":
    main(sys.argv[1:] or ["orchestration", "worker-sweep"])
