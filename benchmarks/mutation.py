"""`specloop audit` beside mutmut in the same run: python benchmarks/mutation.py [ROUNDS]

Each figure is a whole process. It starts with no cached result, unless it is "unchanged" or "after an edit".
Both tools use the same interpreter and
packages, and all cores; specloop runs in its sandbox. mutmut has none, so do not run this as root: some of
tinydb's mutants then make a folder that its tests expect to be missing.
"""

import ast
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from mutation_packages import PACKAGES, fetch, make_environment

MUTMUT = "mutmut==3.10.0"
MUTMUT_SURVIVED, MUTMUT_NOT_RUN = 0, 33
SPECLOOP = str(Path(sys.executable).with_name("specloop"))
# The real command, but for where its mutants come from.
AUDIT_OF_GIVEN_MUTANTS = """
import json, sys
from specloop.cli.main import main
from specloop.engine.audit.project import Audit
from specloop.engine.core.mutation import Mutant
given = [Mutant(**each) for each in json.load(open(sys.argv[1]))]
Audit.mutants = lambda self, mutator: given
sys.exit(main(sys.argv[2:]))
"""


class Cost(NamedTuple):
    mutants: int
    wall: float
    cpu: float


def timed(command: list[str], folder: Path, home: Path) -> tuple[str, float, float]:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    wall_before, cpu_before = time.monotonic(), cpu()
    environment = os.environ | {"SPECLOOP_HOME": str(home)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout, time.monotonic() - wall_before, cpu() - cpu_before


def run_mutmut(name: str, project: Path, python: Path, scratch: Path) -> tuple[Cost, dict[str, int], Path]:
    """Also gives the exit status of each mutant that it ran, and the folder of its mutated files."""
    copy = scratch / "mutmut"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(project, copy)
    with (copy / "setup.cfg").open("a") as settings:
        settings.write(f"\n[mutmut]\nsource_paths={name}\nalso_copy={PACKAGES[name][1]}\n")
    _, wall, cpu = timed([str(python.with_name("mutmut")), "run"], copy, scratch)
    statuses = {
        key: status
        for meta in (copy / "mutants").rglob("*.py.meta")
        for key, status in json.loads(meta.read_text())["exit_code_by_key"].items()
        if status not in (None, MUTMUT_NOT_RUN)
    }
    return Cost(len(statuses), wall, cpu), statuses, copy / "mutants"


def functions(file: Path) -> dict[tuple[str, str], ast.FunctionDef]:
    """By class and name. Of overloads, the last."""
    module = ast.parse(file.read_text())
    owners = [("", module), *((each.name, each) for each in module.body if isinstance(each, ast.ClassDef))]
    return {
        (name, each.name): each
        for name, owner in owners
        for each in owner.body
        if isinstance(each, ast.FunctionDef)
    }


def as_our_mutants(keys: list[str], project: Path, generated: Path) -> list[dict[str, Any]]:
    """mutmut writes each mutant as a renamed copy of its function. Ours are the lines that differ."""
    by_module: dict[str, list[str]] = defaultdict(list)
    for key in keys:
        by_module[key.rpartition(".")[0].replace(".", "/")].append(key)
    mutants: list[dict[str, Any]] = []
    for stem, in_module in by_module.items():
        path = f"{stem}.py" if (project / f"{stem}.py").exists() else f"{stem}/__init__.py"
        originals, copies = functions(project / path), functions(generated / path)
        old_lines, new_lines = ((folder / path).read_text().split("\n") for folder in (project, generated))
        for key in in_module:
            renamed = key.rpartition(".")[2]
            mangled = renamed.rpartition("__mutmut_")[0]
            owner, name = mangled.split("ǁ")[1:] if "ǁ" in mangled else ("", mangled.removeprefix("x_"))
            original, copy = originals[owner, name], copies[owner, renamed]
            old = old_lines[original.lineno - 1 : original.end_lineno]
            new = [each.replace(renamed, name) for each in new_lines[copy.lineno - 1 : copy.end_lineno]]
            line = original.lineno
            while len(old) > 1 and old[:1] == new[:1]:
                old, new, line = old[1:], new[1:], line + 1
            while len(old) > 1 and old[-1:] == new[-1:]:
                old, new = old[:-1], new[:-1]
            spans = [
                (each.lineno, each.end_lineno or 0)
                for each in ast.walk(original)
                if isinstance(each, ast.stmt)
            ]
            mutants.append(
                {"id": key, "path": path, "line": line, "symbol": f"{owner}.{name}", "operator": "mutmut"}
                | {"before": "\n".join(old), "after": "\n".join(new + [""] * (len(old) - len(new)))}
                | {"statement": max(each for each in spans if each[0] <= line <= each[1])}
            )
    return mutants


def run_audit(start: list[str], project: Path, python: Path, home: Path, *, fresh: bool) -> tuple[Cost, dict]:
    if fresh:
        shutil.rmtree(home / "cache" / "projects", ignore_errors=True)
    output, wall, cpu = timed([*start, "audit", "--json", "--python", str(python)], project, home)
    report = json.loads(output)
    return Cost(report["mutants_run"], wall, cpu), report


def run_after_edit(report: dict, project: Path, python: Path, home: Path) -> Cost:
    """Edits the function with the median number of mutants. The rate counts reused results too."""
    sizes = Counter((each["file"], each["symbol"]) for each in report["survivors"] + report["others"])
    defined = {
        (path, f"{owner}.{name}".lstrip(".")): node
        for path in {path for path, _ in sizes}
        for (owner, name), node in functions(project / path).items()
    }
    ranked = sorted(sizes.keys() & defined.keys(), key=lambda each: (sizes[each], each))
    chosen = ranked[len(ranked) // 2]
    file, last = project / chosen[0], defined[chosen].body[-1]
    original = file.read_text()
    lines = original.split("\n")
    lines.insert(last.lineno - 1, " " * last.col_offset + "_edited = None")
    file.write_text("\n".join(lines))
    cost, report = run_audit([SPECLOOP], project, python, home, fresh=False)
    file.write_text(original)
    return cost._replace(mutants=sum(report["mutants"].values()) - report["mutants"]["not_covered"])


def survives_plain_pytest(mutant: dict[str, Any], project: Path, python: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(project, Path(folder, "project"))
        lines, new = (copy / mutant["path"]).read_text().split("\n"), mutant["after"].split("\n")
        lines[mutant["line"] - 1 : mutant["line"] - 1 + len(new)] = new
        (copy / mutant["path"]).write_text("\n".join(lines))
        return not subprocess.run([python, "-m", "pytest", "-x"], cwd=copy, capture_output=True).returncode


def compare(name: str, python: Path, scratch: Path, rounds: int) -> None:
    project, home, given = fetch(name, scratch), scratch / "home", scratch / "given.json"
    costs: dict[str, list[Cost]] = defaultdict(list)
    disputed: list[tuple[dict[str, Any], bool, int]] = []
    for _ in range(rounds):
        cost, statuses, generated = run_mutmut(name, project, python, scratch)
        costs["mutmut"].append(cost)
        mutants = as_our_mutants(list(statuses), project, generated)
        given.write_text(json.dumps(mutants))
        start = [sys.executable, "-c", AUDIT_OF_GIVEN_MUTANTS, str(given)]
        cost, report = run_audit(start, project, python, home, fresh=True)
        costs["specloop, mutmut's mutants"].append(cost)
        unnoticed = {each["id"] for each in report["survivors"]}
        unnoticed |= {each["id"] for each in report["others"] if each["status"] == "not_covered"}
        verdicts = [(each, each["id"] in unnoticed, statuses[each["id"]]) for each in mutants]
        disputed = [each for each in verdicts if each[1] != (each[2] == MUTMUT_SURVIVED)]
        costs["specloop, its own"].append(run_audit([SPECLOOP], project, python, home, fresh=True)[0])
        cost, report = run_audit([SPECLOOP], project, python, home, fresh=False)
        costs["specloop, unchanged"].append(cost)
        costs["after an edit to one function"].append(run_after_edit(report, project, python, home))
    medians = {label: Cost(*map(statistics.median, zip(*each, strict=True))) for label, each in costs.items()}
    peer = medians["mutmut"]
    print(f"\n{name} {PACKAGES[name][0]:<20} run   wall s   CPU s   rate/s   x wall   x CPU")
    for label, (run, wall, cpu) in medians.items():
        by_wall, by_cpu = run / wall * peer.wall / peer.mutants, run / cpu * peer.cpu / peer.mutants
        print(f"{label:<30}{run:5.0f}{wall:9.1f}{cpu:8.1f}{run / wall:9.1f}{by_wall:9.1f}{by_cpu:8.1f}")
    print(f"The tools differ on whether {len(disputed)} mutants survive.", flush=True)
    if disputed and not survives_plain_pytest(
        disputed[0][0] | {"after": disputed[0][0]["before"]}, project, python
    ):
        print("  The tests now fail with no mutant: one of mutmut's has written outside its folder.")
        return
    for mutant, survives, status in disputed:
        right = "specloop" if survives_plain_pytest(mutant, project, python) == survives else "mutmut"
        print(f"  {mutant['id']}: mutmut's exit status is {status}; plain pytest agrees with {right}")


def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        python = make_environment(Path(folder) / "environment", MUTMUT)
        for name in PACKAGES:
            compare(name, python, Path(folder), rounds)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
