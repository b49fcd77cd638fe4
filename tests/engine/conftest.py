"""Sandboxes, and small projects to run in them."""

import os
import subprocess
import sys
import textwrap
import zipfile
from contextlib import closing

import pytest
from specloop.engine.audit.scoring import score_mutants
from specloop.engine.base.cache import Cache
from specloop.engine.base.settings import Setup
from specloop.engine.core.sandbox import SandboxError
from specloop.engine.languages.python.install import recipes
from specloop.engine.languages.python.install.prepare import prepare_environment, prepare_project
from specloop.engine.languages.python.runner import Runner
from specloop.engine.sandbox.choose import open_sandbox
from specloop.engine.sandbox.linux import LandlockSandbox, NamespaceSandbox
from specloop.engine.sandbox.tree import snapshot

# This interpreter's plugins are slow to load, and some would keep any test from being plain.
NO_PLUGINS = {"pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload\n"}


def _open(back_end, cache):
    if back_end in ("docker", "none"):
        if back_end == "docker" and not os.environ.get("SPECLOOP_DOCKER_IMAGE"):
            raise SandboxError("no engine and image are named (see .ci/docker-engine); tests pull nothing")
        return open_sandbox(back_end, cache)
    if sys.platform != "linux":
        raise SandboxError("this machine does not run Linux")
    return {"namespaces": NamespaceSandbox, "landlock": LandlockSandbox}[back_end](cache)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("sandbox-cache")


@pytest.fixture
def opened(cache):
    """Opens a back end by name, or skips the test, unless REQUIRE_SANDBOXES is set."""
    sandboxes = []

    def open_one(back_end, folder=cache):
        try:
            sandboxes.append(_open(back_end, folder))
        except SandboxError as error:
            stop = pytest.fail if os.environ.get("REQUIRE_SANDBOXES") else pytest.skip
            stop(f"{back_end}: {error}")
        return sandboxes[-1]

    yield open_one
    for sandbox in sandboxes:
        sandbox.close()


@pytest.fixture
def unwarmed(monkeypatch):
    """Installs skip the warm-up, which is most of their time and only makes later jobs quicker."""
    recipes._scripts_digest()  # worked out first, so that other tests keep their environments
    scripts = recipes._scripts() | {"inside/warm_up.py": b"warm_up = store_unicode_tables = lambda *_: None"}
    monkeypatch.setattr(recipes, "_scripts", lambda: scripts)


@pytest.fixture
def write(tmp_path):
    def write_files(files, root=tmp_path / "project"):
        root.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return write_files


@pytest.fixture
def tree_of(write, tmp_path):
    return lambda files: snapshot(write(files), tmp_path / "store")


@pytest.fixture
def prepare(tmp_path):
    def prepare_with(sandbox, root, **settings):
        return prepare_project(sandbox, root, tmp_path / "store", [], None, Setup(**settings))

    return prepare_with


@pytest.fixture
def git():
    def run(folder, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)

    return run


@pytest.fixture
def wheel(tmp_path):
    def build(name, version):
        """A wheel's file name and bytes, the same each time."""
        info, path = f"{name}-{version}.dist-info", tmp_path / f"{name}-{version}-py3-none-any.whl"
        files = {
            f"{name}.py": f"VERSION = {version!r}\n",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in [*files, f"{info}/RECORD"])
        with zipfile.ZipFile(path, "w") as archive:
            for each, text in files.items():
                archive.writestr(zipfile.ZipInfo(each), text)
        return {f"wheels/{path.name}": path.read_bytes()}

    return build


@pytest.fixture(scope="session")
def sandbox(tmp_path_factory):
    try:
        opened = open_sandbox("auto", tmp_path_factory.mktemp("sandbox"))
    except SandboxError as error:
        pytest.skip(str(error))
    with closing(opened):
        yield opened


@pytest.fixture(scope="session")
def own_packages(sandbox, tmp_path_factory):
    """This interpreter's packages, listed once. TRIALS_PYTHON names another, to try the driver on it."""
    empty = snapshot(tmp_path_factory.mktemp("empty"), tmp_path_factory.mktemp("trees"))
    return prepare_environment(sandbox, empty, os.environ.get("TRIALS_PYTHON", sys.executable))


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
        files = {
            path: text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n")
            for path, text in files.items()
        }
        runner, cache = open_project(write(files), python)
        by_text = {mutant.after.strip(): mutant for mutant in runner.mutator.mutants("lib.py")}
        return Tried(score_mutants(runner, cache, [by_text[line] for line in lines]))

    return attempt_some
