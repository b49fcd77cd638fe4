import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from specloop.storage import database

_HOLD = "import duckdb, sys; held = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == 'True'); print(flush=True); sys.stdin.read()"


@pytest.fixture(scope="session")
def empty_record(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / database.DATABASE_FILE
    database.create(path)
    return path


@pytest.fixture
def home(tmp_path, empty_record, monkeypatch):
    (tmp_path / "home").mkdir()
    shutil.copy(empty_record, tmp_path / "home")
    monkeypatch.setenv("SPECLOOP_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def analyst(home):
    """Someone with the database open in a DuckDB client of their own."""

    @contextmanager
    def connected(*, read_only):
        command = [sys.executable, "-c", _HOLD, home / database.DATABASE_FILE, str(read_only)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline()
            yield process

    return connected
