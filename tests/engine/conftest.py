"""Sandboxes, and small projects to run in them."""

import os
import subprocess
import sys
import zipfile

import pytest
from specloop.engine.base.settings import Setup
from specloop.engine.core.sandbox import SandboxError
from specloop.engine.languages.python.install import recipes
from specloop.engine.languages.python.install.prepare import prepare_project
from specloop.engine.sandbox.choose import open_sandbox
from specloop.engine.sandbox.linux import LandlockSandbox, NamespaceSandbox
from specloop.engine.sandbox.tree import snapshot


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
