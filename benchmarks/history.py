"""`check` and `history` against their peers: python benchmarks/history.py [ROUNDS] [CLONE ...]"""

import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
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


def repository(folder: Path, history: Iterable[Files], *, packed: bool = True) -> Path:
    """`git commit` leaves each object in a file of its own. A clone packs them, and git is quicker there."""
    stream = []
    for number, files in enumerate(history):
        stream.append(
            f"commit refs/heads/main\ncommitter A <a@example.com> {1_700_000_000 + number * 3600} +0000\n"
        )
        stream.append("data 4\nedit\n")
        stream += [f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()]
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    load = ["git", "-c", f"fastimport.unpackLimit={0 if packed else 10**6}", "fast-import", "--quiet"]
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
        name: repository(scratch / name, commits(specs, count), packed="as committed" not in name)
        for name, specs, count in [
            ("1,000 requirements", 20, 0),
            ("10,000 requirements", 200, 0),
            ("1 commit", 2, 0),
            ("100 commits", 2, 100),
            ("1,000 commits", 2, 1000),
            ("1,000 commits as committed", 2, 1000),
        ]
    }
    samples: dict[str, list[Cost]] = {}
    home = scratch / "home"
    for command in ("check", "history"):
        cost([SPECLOOP, command], made["1 commit"], home)
    for _ in range(rounds):
        for name, folder in made.items():
            shutil.rmtree(home, ignore_errors=True)
            command = "check" if "requirements" in name else "history"
            cases = {f"{command}, {name}, {cache}": [SPECLOOP, command] for cache in ("cold", "warm")}
            if name == "1,000 requirements":
                cases["import pydantic.main"] = [sys.executable, "-c", "import pydantic.main"]
            if name.startswith("1,000 commits"):
                cases[f"git log -p, {name}"] = ["git", "log", "-p", "--", "specs", "tests"]
            for case, words in cases.items():
                samples.setdefault(case, []).append(cost(words, folder, home))
    return {case: Cost(*map(statistics.median, zip(*each, strict=True))) for case, each in samples.items()}


def ratios(cache: str) -> dict[str, tuple[int, Callable[[dict[str, float]], float]]]:
    """Each with its target. Start-up is what `history` takes over one commit."""
    check, more = (f"check, {number} requirements, {cache}" for number in ("1,000", "10,000"))
    start, few, many = (f"history, {size}, {cache}" for size in ("1 commit", "100 commits", "1,000 commits"))

    def to_git(name: str) -> Callable[[dict[str, float]], float]:
        return lambda t: (t[f"history, {name}, {cache}"] - t[start]) / t[f"git log -p, {name}"]

    return {
        "check / import pydantic.main": (5, lambda t: t[check] / t["import pydantic.main"]),
        "check, ten times the requirements": (12, lambda t: t[more] / t[check]),
        "history less start-up / git, as committed": (5, to_git("1,000 commits as committed")),
        "history less start-up / git, packed": (5, to_git("1,000 commits")),
        "history, ten times the commits": (12, lambda t: t[many] / t[few]),
    }


def of_a_clone(clone: Path, scratch: Path, rounds: int) -> str:
    """A first load. Its paths are today's specs and the Python tests."""
    listed = subprocess.check_output([SPECLOOP, "requirements", "--json"], cwd=clone)
    specs = {each["spec"] for each in json.loads(listed)["requirements"]}
    log = ["git", "log", "-p", "--", *specs, ":(glob)**/test_*.py", ":(glob)**/*_test.py"]
    cases = [([SPECLOOP, "history"], scratch / "1 commit"), ([SPECLOOP, "history"], clone), (log, clone)]

    def cold(command: list[str], folder: Path) -> float:
        shutil.rmtree(scratch / "home", ignore_errors=True)
        return cost(command, folder, scratch / "home").wall

    turns = [[cold(*case) for case in cases] for _ in range(rounds)]
    start, own, git = map(statistics.median, zip(*turns, strict=True))
    return f"{clone.name}, cold: {own:.2f} s, git {git:.2f} s, less start-up / git {(own - start) / git:.1f}"


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 5
    with tempfile.TemporaryDirectory() as scratch:
        costs = measure(Path(scratch), rounds)
        for clone in sys.argv[2:]:
            print(of_a_clone(Path(clone), Path(scratch), rounds))
    print(f"{'seconds':<50}{'wall':>7}{'CPU':>7}")
    for case, each in costs.items():
        print(f"{case:<50}{each.wall:>7.2f}{each.cpu:>7.2f}")
    print(f"\n{'ratio':<50}{'wall':>7}{'CPU':>7}  target")
    wall, cpu = ({case: each[column] for case, each in costs.items()} for column in (0, 1))
    for cache in ("cold", "warm"):
        for name, (target, ratio) in ratios(cache).items():
            print(f"{f'{name}, {cache}':<50}{ratio(wall):>7.1f}{ratio(cpu):>7.1f}{target:>8}")


if __name__ == "__main__":
    main()
