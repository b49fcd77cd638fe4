"""The time that `check` and `history` take: python benchmarks/history.py [ROUNDS] [CLONE ...]"""

import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

SPECLOOP = str(Path(sys.executable).with_name("specloop"))
PER_SPEC = 50
NOUNS = ("cart", "order", "invoice", "coupon", "refund", "parcel", "account", "basket", "receipt", "ledger")
VERBS = ("reject", "round", "merge", "split", "archive", "retry", "sign", "export", "cap", "sort")

Files = dict[str, str]


class Cost(NamedTuple):
    wall: float
    cpu: float


def spec(limits: list[int]) -> str:
    lines = (
        f"- **FR-{n:03}**: The system MUST {VERBS[n % 10]} each {NOUNS[n // 10 % 10]} of kind {n} "
        f"that holds more than {limit} items.\n"
        for n, limit in enumerate(limits, 1)
    )
    return "# Feature\n\n## Requirements\n\n" + "".join(lines)


def tests(name: str, limits: list[int]) -> str:
    functions = (
        f'\n\ndef test_rule_{n}():\n    """[FR-{n:03}]"""\n'
        f"    order = make_order(kind={n}, items={limit} + 1)\n    assert apply_rules(order).changed\n"
        for n, limit in enumerate(limits, 1)
    )
    return f'"""For specs/{name}/spec.md."""\n\nfrom shop import *\n' + "".join(functions)


def commits(specs: int, count: int) -> Iterator[Files]:
    """The first adds everything. Then, in turn, one rewords a requirement and the next updates its test."""
    limits = {f"{n:03}-{NOUNS[n % 10]}": [10] * PER_SPEC for n in range(specs)}

    def both(name: str) -> list[Files]:
        return [
            {f"specs/{name}/spec.md": spec(limits[name])},
            {f"tests/test_{name.replace('-', '_')}.py": tests(name, limits[name])},
        ]

    yield {path: text for name in limits for files in both(name) for path, text in files.items()}
    chance = random.Random(0)
    for _ in range(count // 2):
        name = chance.choice(list(limits))
        limits[name][chance.randrange(PER_SPEC)] += 1
        yield from both(name)


def repository(folder: Path, history: Iterable[Files]) -> Path:
    stream = []
    for number, files in enumerate(history):
        stream.append(
            f"commit refs/heads/main\ncommitter A <a@example.com> {1_700_000_000 + number * 3600} +0000\n"
        )
        stream.append("data 4\nedit\n")
        stream += [f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()]
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    load = ["git", "fast-import", "--quiet"]
    subprocess.run(load, cwd=folder, input="".join(stream).encode(), check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)
    return folder


def cost(command: list[str], folder: Path, home: Path) -> Cost:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    # As installed, with bytecode.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home.with_name("bytecode"))}
    environment = os.environ | bytecode | {"SPECLOOP_HOME": str(home)}
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def measure(scratch: Path, rounds: int) -> dict[str, Cost]:
    """The median of each case. The cases take turns, so that a busy spell falls on all of them."""
    made = {
        name: repository(scratch / name, commits(specs, count))
        for name, specs, count in [
            ("1,000 requirements", 20, 0),
            ("10,000 requirements", 200, 0),
            ("100 commits", 2, 100),
            ("1,000 commits", 2, 1000),
        ]
    }
    samples: dict[str, list[Cost]] = {}
    home = scratch / "home"
    for command in ("check", "history"):
        cost([SPECLOOP, command], made["100 commits"], home)
    for _ in range(rounds):
        for name, folder in made.items():
            shutil.rmtree(home, ignore_errors=True)
            command = "check" if "requirements" in name else "history"
            cases = {f"{command}, {name}, {cache}": [SPECLOOP, command] for cache in ("cold", "warm")}
            for case, words in cases.items():
                samples.setdefault(case, []).append(cost(words, folder, home))
    return {case: Cost(*map(statistics.median, zip(*each, strict=True))) for case, each in samples.items()}


def of_a_clone(clone: Path, scratch: Path) -> str:
    home = scratch / "home"
    shutil.rmtree(home, ignore_errors=True)
    cold, warm = (cost([SPECLOOP, "lag"], clone, home).wall for _ in range(2))
    return f"{clone.name}: {cold:.2f} s cold, {warm:.2f} s warm"


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 5
    with tempfile.TemporaryDirectory() as scratch:
        costs = measure(Path(scratch), rounds)
        for clone in sys.argv[2:]:
            print(of_a_clone(Path(clone), Path(scratch)))
    print(f"{'seconds':<50}{'wall':>7}{'CPU':>7}")
    for case, each in costs.items():
        print(f"{case:<50}{each.wall:>7.2f}{each.cpu:>7.2f}")


if __name__ == "__main__":
    main()
