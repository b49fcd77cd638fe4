import os
import sys
import textwrap
from contextlib import closing

import pytest
from specloop.engine.audit.scoring import score_mutants
from specloop.engine.base.cache import Cache
from specloop.engine.core.sandbox import SandboxError
from specloop.engine.languages.python.runner import Runner
from specloop.engine.sandbox.choose import open_sandbox
from specloop.engine.sandbox.tree import snapshot

# This interpreter's plugins are slow to load, and some would keep any test from being plain.
NO_PLUGINS = {"pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload\n"}


@pytest.fixture(scope="session")
def sandbox(tmp_path_factory):
    try:
        opened = open_sandbox("auto", tmp_path_factory.mktemp("sandbox"))
    except SandboxError as error:
        pytest.skip(str(error))
    with closing(opened):
        yield opened


@pytest.fixture
def write(tmp_path):
    def write_files(files):
        root = tmp_path / "project"
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content if isinstance(content, bytes) else _tidy(content).encode())
        return root

    return write_files


def _tidy(text):
    return textwrap.dedent(text).lstrip("\n")


@pytest.fixture(scope="session")
def own_packages(sandbox, tmp_path_factory):
    """This interpreter's packages, listed once. TRIALS_PYTHON names another, to try the driver on it."""
    empty = snapshot(tmp_path_factory.mktemp("empty"), tmp_path_factory.mktemp("trees"))
    return sandbox.prepare(empty, os.environ.get("TRIALS_PYTHON", sys.executable))


@pytest.fixture
def open_project(sandbox, own_packages, tmp_path):
    """Gives a runner and a cache."""

    def open_one(root, python=sys.executable):
        tree = snapshot(root, tmp_path / "trees")
        environment = own_packages if python == sys.executable else prepare_environment(sandbox, tree, python)
        cache = Cache(tmp_path / "results")
        return Runner(sandbox, environment, tree, cache, lambda trial, result: None), cache

    return open_one


class Tried:
    def __init__(self, score):
        self.score = score
        self.results = [result for _, result in score.results]
        self.statuses = [result.status for result in self.results]
        self.notes = " ".join(score.notes)


@pytest.fixture
def attempt(write, open_project):
    """Scores those mutants of lib.py whose lines read as given, in that order."""

    def attempt_some(lib, tests, *lines, more=None, python=sys.executable):
        files = NO_PLUGINS | {"lib.py": lib, "test_lib.py": tests} | (more or {})
        runner, cache = open_project(write(files), python)
        by_text = {mutant.after.strip(): mutant for mutant in runner.mutator.mutants("lib.py")}
        return Tried(score_mutants(runner, cache, [by_text[line] for line in lines]))

    return attempt_some
