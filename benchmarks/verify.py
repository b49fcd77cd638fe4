"""What `verify` costs: python benchmarks/verify.py [demo] [edit] [memory]

`demo` times the whole demo in a new home. `edit` then changes its code, and times `verify --model none`
in turns with plain pytest on the same tests. `memory` verifies a spec of 500 requirements.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SPECLOOP = Path(sys.executable).with_name("specloop")
ROUNDS = 5
REQUIREMENTS = 500


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of its largest process."""


def cost_of(folder: Path, *command: str | Path, status: int = 0) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, ended, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(ended) == status, f"{command} did not exit with {status}"
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def after_an_edit(shop: Path) -> None:
    plain, own = [], []
    for number in range(ROUNDS):
        with (shop / "shop" / "checkout.py").open("a") as code:
            code.write(f"EDIT = {number}\n")
        plain.append(cost_of(shop, sys.executable, "-m", "pytest", "-q").seconds)
        own.append(cost_of(shop, SPECLOOP, "verify", "--model", "none").seconds)
    peer, verify = statistics.median(plain), statistics.median(own)
    print(f"after an edit: verify {verify:.1f} s, pytest {peer:.1f} s; the aim is {2 * peer + 2:.1f} s")


def many_requirements(folder: Path) -> None:
    rules = "".join(
        f"- **R{n}**: Plan {n} costs {n * 30} cents.\n  ```\n  >>> price({n})\n  {n * 30}\n  ```\n"
        for n in range(1, REQUIREMENTS + 1)
    )
    folder.mkdir()
    (folder / "spec.md").write_text(f"---\ntargets: [prices.py]\n---\n# Prices\n\n{rules}")
    (folder / "prices.py").write_text("def price(plan):\n    return plan * 30\n")
    cost = cost_of(folder, SPECLOOP, "verify", "--model", "none", "--fail-on", "violated,unproven")
    print(f"{REQUIREMENTS} requirements: {cost.megabytes:.0f} MB, {cost.seconds:.0f} s")


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ |= {"SPECLOOP_HOME": str(scratch / "home"), "PREFECT_HOME": str(scratch / "prefect")}
        for variable in ("PREFECT_API_URL", "PYTHONDONTWRITEBYTECODE"):  # as installed, with bytecode
            os.environ.pop(variable, None)
        if {"demo", "edit"} & set(parts):
            print(f"the demo: {cost_of(scratch, SPECLOOP, 'demo', 'shop').seconds:.0f} s", flush=True)
        if "edit" in parts:
            after_an_edit(scratch / "shop")
        if "memory" in parts:
            many_requirements(scratch / "many")


if __name__ == "__main__":
    main(sys.argv[1:] or ["demo", "edit", "memory"])
