"""How fast specs are read and followed: `python benchmarks/requirements.py`. Exits 1 on a missed target.

Each figure is a ratio of two times taken in turns in the same run, each the best of several.
"""

# pyright: reportMissingImports=false
# (pyright cannot follow the mapping of this checkout's folders to the name specloop)

import gc
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from specloop.engine.spec.lineage import match
from specloop.engine.spec.reader import parse_spec

ROUNDS = 7
START_UP_TARGET = 5
SCALING_TARGET = 12

Job = Callable[[], object]
Maker = Callable[[int], Job]  # from a seed


def spec_text(size: int, seed: int) -> str:
    """Each seed gives other words, so that nothing is read from a cache."""
    draw = random.Random(seed)
    rules = [
        f"- **FR-{number}**: The system MUST keep `field_{draw.randrange(10**6)}` of order "
        f"{draw.randrange(10**6)} under\n  {draw.randrange(100)}% of the total, and report any that is not."
        for number in range(1, size + 1)
    ]
    return "---\ntargets: [orders.py]\n---\n# Orders\n\n## Requirements\n\n" + "\n".join(rules) + "\n"


def reading(size: int, seed: int) -> Job:
    data = spec_text(size, seed).encode()
    return lambda: parse_spec("spec.md", data)


def following(size: int, seed: int) -> Job:
    """Reads a revision that edits one requirement in a hundred, and matches it to the one before."""
    text = spec_text(size, seed)
    before = parse_spec("spec.md", text.encode()).requirements
    after = text.replace("00**: The system MUST", "00**: It MUST NOT").encode()
    return lambda: match(before, parse_spec("spec.md", after).requirements)


def command(*arguments: str | Path) -> Job:
    return lambda: subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)


def ten_times(job: Callable[[int, int], Job], seed: int) -> Job:
    """Ten small inputs take as long as one large, so both suffer alike from whatever else is running."""
    jobs = [job(1_000, seed * 10 + each) for each in range(10)]
    return lambda: [each() for each in jobs]


def seconds(job: Job) -> float:
    gc.collect()
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def compare(name: str, ours: Maker, peer: Maker, target: float, *, peer_runs: int = 1) -> bool:
    times = [(seconds(ours(turn)), seconds(peer(ROUNDS + turn)) / peer_runs) for turn in range(ROUNDS)]
    best, peers_best = map(min, zip(*times, strict=True))
    ratio = best / peers_best
    print(f"{name}: {best * 1000:.0f} ms / {peers_best * 1000:.1f} ms = {ratio:.1f} (target {target})")
    return ratio <= target


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "spec.md")
        spec.write_text(spec_text(100, seed=0))
        listing = command(Path(sys.executable).with_name("specloop"), "requirements", spec)
        importing = command(sys.executable, "-c", "import pydantic.main")
        met = [compare("requirements / import", lambda _: listing, lambda _: importing, START_UP_TARGET)]
    for job in (reading, following):
        large, small = partial(job, 10_000), partial(ten_times, job)
        met.append(compare(f"{job.__name__} 10,000 / 1,000", large, small, SCALING_TARGET, peer_runs=10))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
