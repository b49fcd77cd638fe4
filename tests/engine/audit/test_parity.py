"""The engine against plain pytest, a new process and a new copy for every mutant of real packages."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from specloop.engine.audit.scoring import mutants_in, score_mutants
from specloop.engine.core.sandbox import Job, Limits

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
# By pytest's exit status: 2 and 4 are its errors in collection and in a conftest.py.
FRESH_STATUS = {0: "survived", 1: "killed", 2: "error", 4: "error"}


def fresh_verdict(runner, mutant):
    lines = runner.code.source(mutant.path).split("\n")
    lines[mutant.line - 1] = mutant.after
    done = runner.execute(
        Job(
            argv=["python", "-m", "pytest", "-x", "-q", "--tb=line"],
            overlay={mutant.path: "\n".join(lines).encode()},
            env={"PYTHONHASHSEED": "0"},
            limits=Limits(seconds=120),
        )
    )
    if "error during collection" in done.output:  # with -x, that exits 1
        return "error"
    return "timeout" if done.timed_out else FRESH_STATUS[done.exit_code]


@pytest.mark.live
@pytest.mark.parametrize("name", ["inflection", "tinydb"])
def test_every_verdict_is_that_of_a_fresh_run(name, open_project, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from mutation_packages import fetch, make_environment

    python = make_environment(tmp_path / "environment")
    runner, cache = open_project(fetch(name, tmp_path), str(python))
    found = score_mutants(runner, cache, mutants_in(runner, runner.code.product_files))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        fresh = list(pool.map(lambda pair: fresh_verdict(runner, pair[0]), found.results))
    print(f"\n{name}: the engine {found.counts}; fresh runs {dict(Counter(fresh))}")
    assert len(fresh) > 300
    assert not [
        (mutant, result, verdict)
        for (mutant, result), verdict in zip(found.results, fresh, strict=True)
        if verdict != result.status.replace("not_covered", "survived")
    ]
