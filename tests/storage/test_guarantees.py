import errno
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from specloop.engine.base.errors import InfrastructureError
from specloop.engine.core.calls import Usage
from specloop.storage import database, journal
from specloop.storage.journal import Journal
from specloop.storage.recorder import Recorder

# Says which stages it has finished, and folds as often as it can, so that kills land in both.
WRITER = """
import itertools, os, sys
from pathlib import Path
from specloop.storage.database import fold_if_free
from specloop.storage.journal import Journal
home, name = Path(sys.argv[1]), sys.argv[2]
for number in itertools.count():
    Journal(home).append({"stages": [{"stage_id": f"{name} {number}"}], "runs": [{"run_id": name, "tokens": number}]})
    os.write(1, f"{number}\\n".encode())
    if number % 3 == 2:
        fold_if_free(home)
"""


def add_run(home, run_id, status="finished"):
    Journal(home).append({"runs": [{"run_id": run_id, "status": status}]})


def everything(home):
    with database.reading(home) as connection:
        names = [name for (name,) in connection.execute("SHOW TABLES").fetchall()]
        found = {name: connection.sql(f"FROM {name} ORDER BY ALL") for name in names}
        return {name: (each.columns, each.fetchall()) for name, each in found.items()}


def statuses(home):
    return dict(database.query(home, "SELECT run_id, status FROM runs").rows)


@pytest.mark.parametrize(("writers", "rounds"), [(3, 1), pytest.param(8, 5, marks=pytest.mark.live)])
def test_kills_at_random_moments_lose_nothing_and_repeat_nothing(tmp_path, writers, rounds):
    chance, finished = random.Random(8), {}
    for turn in range(rounds):
        names = [f"{turn}-{number}" for number in range(writers)]
        running = [
            subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, name], stdout=subprocess.PIPE)
            for name in names
        ]
        for name, process in zip(names, running, strict=True):
            with process:
                said = b"".join(process.stdout.readline() for _ in range(chance.randrange(3, 8)))
                time.sleep(chance.uniform(0, 0.2))
                process.kill()
                finished[name] = len((said + process.stdout.read()).split())

    stages = [each for (each,) in database.query(tmp_path, "SELECT stage_id FROM stages").rows]
    latest = dict(database.query(tmp_path, "SELECT run_id, tokens FROM runs").rows)
    for name, count in finished.items():
        assert latest[name] in (count - 1, count)  # it may have been killed before it could say so
        own = sorted(each for each in stages if each.startswith(f"{name} "))
        assert own == sorted(f"{name} {number}" for number in range(latest[name] + 1))
    assert Journal(tmp_path).segments() == []
    assert not (tmp_path / "journal" / "unreadable").exists()


def test_beside_a_reader_queries_see_the_rows_that_wait(home, analyst):
    add_run(home, "a", "running")
    add_run(home, "b")
    database.fold(home)
    verdict = {"project": "p", "spec": "s", "requirement_id": "R1"}
    with analyst(read_only=True):
        assert statuses(home) == {"a": "running", "b": "finished"}
        add_run(home, "a")
        add_run(home, "torn")
        Journal(home).segments()[-1].write_bytes(b"PAR1")
        for day, name in enumerate(["verified", "violated"], 1):
            Journal(home).append(
                {"verdicts": [verdict | {"run_id": name, "verdict": name, "decided_at": f"2026-01-0{day}"}]}
            )
        database.fold_if_free(home)
        assert statuses(home) == {"a": "finished", "b": "finished"}
        assert database.query(home, "SELECT requirement_id FROM regressions").rows == [("R1",)]
        assert len(Journal(home).segments()) == 4
        overlaid = everything(home)
    assert everything(home) == overlaid
    assert statuses(home) == {"a": "finished", "b": "finished"}
    assert Journal(home).segments() == []


def test_a_writer_in_the_way_is_named_and_holds_up_no_run(home, analyst):
    with analyst(read_only=False) as process:
        add_run(home, "a")
        database.fold_if_free(home)
        with pytest.raises(database.DatabaseBusy, match=rf"is open in .*python.* \(PID {process.pid}\)"):
            statuses(home)
    assert statuses(home) == {"a": "finished"}


def test_rows_that_met_a_full_disk_go_out_with_the_next(home, monkeypatch):
    def full(handle):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    recorder = Recorder(home, "p", None)
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        with pytest.raises(InfrastructureError, match="No space left on device"):
            recorder.stage("1", "", Usage(), datetime.now(UTC), 0, cached=False)
    assert list((home / "journal").iterdir()) == []
    recorder.run(status="finished")
    assert database.query(home, "SELECT stage, status FROM stages JOIN runs USING (run_id)").rows == [
        ("1", "finished")
    ]


def test_threads_that_wait_for_one_write_share_the_next_and_return_only_when_it_is_on_disk(home, monkeypatch):
    recorder, fsync = Recorder(home, "p", None), os.fsync

    def slow(handle):
        time.sleep(0.05)
        fsync(handle)

    def is_on_disk_after_recording(name):
        recorder.stage(name, "", Usage(), datetime.now(UTC), 0, cached=False)
        return any(name in str(Journal.read(each).to_pylist()) for each in Journal(home).segments())

    names = [f"stage {number:02}" for number in range(16)]
    with monkeypatch.context() as disk, ThreadPoolExecutor(8) as threads:
        disk.setattr(os, "fsync", slow)
        assert all(threads.map(is_on_disk_after_recording, names))
    segments = [Journal.read(each)["table_name"].to_pylist() for each in Journal(home).segments()]
    assert len(segments) < len(names) == sum(each.count("stages") for each in segments)


def test_damage_anywhere_in_a_segment_never_yields_wrong_rows(home):
    chance = random.Random(8)
    for number in range(12):
        add_run(home, f"run {number}")
    for segment in Journal(home).segments()[::2]:
        data = bytearray(segment.read_bytes())
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        segment.write_bytes(data)
    found = statuses(home)
    assert {f"run {number}" for number in range(1, 12, 2)} <= set(found) <= {f"run {n}" for n in range(12)}
    assert set(found.values()) == {"finished"}
    assert len(found) + len(list((home / "journal" / "unreadable").iterdir())) == 12


def test_a_segment_from_a_newer_specloop_waits_for_an_upgrade(home, monkeypatch):
    add_run(home, "old")
    with monkeypatch.context() as newer:
        newer.setattr(journal, "_schema_version", lambda: 999)
        add_run(home, "new")
    with pytest.raises(InfrastructureError, match="schema 999, from a newer specloop"):
        statuses(home)
    monkeypatch.setattr(journal, "_schema_version", lambda: 999)
    assert set(statuses(home)) == {"old", "new"}


def test_a_host_that_only_shares_the_journal_takes_none_of_its_rows(home, tmp_path):
    database.fold(home)
    other = tmp_path / "other"
    other.mkdir()
    (other / "journal").symlink_to(home / "journal")
    add_run(other, "a")
    database.fold_if_free(other)
    with pytest.raises(InfrastructureError, match=f"feeds the database in {home}"):
        statuses(other)
    assert statuses(shutil.move(home, tmp_path / "moved")) == {"a": "finished"}


def test_a_clock_that_is_set_back_does_not_reorder_a_runs_rows(home, monkeypatch):
    add_run(home, "a", "running")
    monkeypatch.setattr(time, "time_ns", lambda: 10**18)
    add_run(home, "a")
    assert statuses(home) == {"a": "finished"}
