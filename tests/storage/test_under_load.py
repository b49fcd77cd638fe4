"""Real runs of `specloop verify`, eight at a time, under every mishap at once."""

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from specloop.flows.server import temporary_server
from specloop.storage import database
from specloop.storage.journal import Journal

pytestmark = pytest.mark.live

RUNS, REQUIREMENTS, ROUNDS_OF_KILLS = 8, 12, 3
SPECS = 4
STAGES = SPECS * 4
HANG_SECONDS = 900


@pytest.fixture
def home(tmp_path):
    """On a disk of its own, which the test can fill."""
    (tmp_path / "home").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", tmp_path / "home"]).returncode:
        pytest.skip("a small disk cannot be mounted")
    yield tmp_path / "home"
    subprocess.run(["umount", "--lazy", tmp_path / "home"], check=True)


def cached_results(home):
    found = []
    for file in home.glob("cache/tasks/*"):
        with suppress(ValueError, OSError):
            found.append(json.loads(json.loads(file.read_bytes())["result"])[1])
    parts = [part for each in found for part in each.get("by_requirement", {"whole": each}).values()]
    return [each for each in parts if "error" not in each]


def test_no_finished_stage_is_lost_or_doubled_and_no_later_run_hangs(home, analyst, tmp_path):
    chance, roots = random.Random(8), [tmp_path / f"project-{number}" for number in range(RUNS)]

    def start(root, edition):
        (root / "specs").mkdir(parents=True, exist_ok=True)
        for number in range(SPECS):
            rules = "".join(
                f"- **R{n}**: In {root.name}, edition {edition}, plan {n} costs {n}.\n  ```\n  >>> price({n})\n  {n}\n  ```\n"
                for n in range(number, REQUIREMENTS, SPECS)
            )
            (root / "specs" / f"{number}.md").write_text(f"---\ntargets: [prices.py]\n---\n{rules}")
        (root / "prices.py").write_text("def price(plan):\n    return plan\n")
        command = [Path(sys.executable).with_name("specloop"), "verify", root, "--model", "none", "--json"]
        variables = os.environ | {"SPECLOOP_HOME": str(home), "PREFECT_API_URL": url}
        return subprocess.Popen(
            command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def finish(running):
        reports = [json.loads(each.communicate(timeout=HANG_SECONDS)[0]) for each in running]
        assert {each["verdict"] for report in reports for each in report["requirements"]} == {"passing"}
        return [report["run_id"] for report in reports]

    def kill_at_random(running):
        """Each dies a random number of journal entries after the last, so most die among their stages."""
        for process in running:
            wanted = len(Journal(home).segments()) + chance.randrange(1, STAGES)
            while len(Journal(home).segments()) < wanted and process.poll() is None:
                time.sleep(0.01)
            process.kill()
            process.communicate()

    database.fold(home)
    with temporary_server(tmp_path / "prefect") as url:
        with analyst(read_only=False):
            finished = finish([start(root, 0) for root in roots])
            for edition in range(1, ROUNDS_OF_KILLS + 1):
                kill_at_random([start(root, edition) for root in roots])
            torn = Journal(home).folder / f"{time.time_ns()}-torn.parquet"
            torn.write_bytes(Journal(home).segments()[0].read_bytes()[:-30])
            expected = Counter(json.dumps(each, sort_keys=True) for each in cached_results(home))

            doomed = start(roots[0], "on a full disk")
            while "Running the tests" not in doomed.stderr.readline():
                assert doomed.poll() is None
            with suppress(OSError), (home / "ballast").open("wb", buffering=0) as ballast:
                while True:
                    ballast.write(bytes(2**20))
            said = doomed.communicate(timeout=HANG_SECONDS)[1]
            assert (doomed.returncode, "Traceback" in said, "No space left" in said) == (4, False, True), said
        database.fold_if_free(home)
        while_full = database.query(home, "SELECT count(*) FROM runs WHERE status = 'finished'").rows[0][0]
        assert while_full >= RUNS
        (home / "ballast").unlink()
        finished += finish([start(root, ROUNDS_OF_KILLS) for root in roots])

    def rows(sql):
        return database.query(home, sql).rows

    stored = rows("SELECT content FROM stages JOIN artifacts ON hash = result_hash WHERE NOT cached")
    assert expected <= Counter(json.dumps(json.loads(content), sort_keys=True) for (content,) in stored)
    assert (
        rows(
            "SELECT run_id, stage FROM stages GROUP BY run_id, stage, spec, requirement_id HAVING count(*) > 1"
        )
        == []
    )
    verdicts = dict(
        rows(
            "SELECT run_id, count(*) FROM verdicts JOIN runs USING (run_id) WHERE status = 'finished' GROUP BY 1"
        )
    )
    assert [verdicts[each] for each in finished] == [REQUIREMENTS] * 2 * RUNS
    assert [each.name for each in (Journal(home).folder / "unreadable").iterdir()] == [torn.name]
    ((killed, with_stages),) = rows(
        "SELECT count(*), count(*) FILTER (run_id IN (SELECT run_id FROM stages)) FROM runs WHERE status = 'running'"
    )
    print(
        f"{killed} runs were cut off, {with_stages} of them among their stages; {len(stored)} stages recorded"
    )
    assert with_stages >= ROUNDS_OF_KILLS
