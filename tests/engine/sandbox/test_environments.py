"""Real installs. pytest, Hypothesis and setuptools come from the index; all else is made here."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.core.sandbox import Completed, InstallError, Job, SandboxError
from specloop.engine.sandbox import installing
from specloop.engine.sandbox.choose import open_sandbox
from specloop.engine.sandbox.installing import Installed
from specloop.engine.sandbox.project.records import Needs
from specloop.engine.sandbox.shelf import Shelf, temporary_folder
from specloop.engine.sandbox.tree import snapshot

real_sandboxes = pytest.mark.parametrize("back_end", ["namespaces", "docker"])

PYPROJECT = """
[project]
name = "shop"
dynamic = ["version"]
dependencies = ["made_held", "made_moved>=2", "pytest>=9999"]
scripts = {shop = "shop.cli:main"}
[dependency-groups]
dev = ["made_held>=99"]
[tool]
uv.find-links = ["wheels"]
setuptools.package-dir = {"shop" = "code"}
setuptools_scm.version_file = "code/_version.py"
"""
LOCK = "package = [{name = 'made-held', version = '1'}, {name = 'made-moved', version = '1'}]"
CLI = """
from importlib.metadata import version
import made_held, made_moved
from ._version import __version__

def main():
    print(made_held.VERSION, made_moved.VERSION, version("shop"), __version__, __file__)
"""


@real_sandboxes
@pytest.mark.usefixtures("unwarmed")
def test_a_project_as_people_have_them(back_end, opened, write, git, wheel, tmp_path):
    files = {"pyproject.toml": PYPROJECT, "uv.lock": LOCK, "code/__init__.py": "", "code/cli.py": CLI}
    for name in ("made_held", "made_moved"):
        files |= wheel(name, "1") | wheel(name, "2")
    root = write(files)
    for command in (["init"], ["add", "."], ["commit", "-m", "first"], ["tag", "v3.4"]):
        git(root, *command)
    sandbox, tree = opened(back_end), snapshot(root, tmp_path / "store")

    environment = sandbox.prepare(tree)

    done = sandbox.run(environment, tree, Job(argv=["shop"], return_changes=True))
    assert (done.output, done.changes) == ("1 2 3.4 3.4 /sandbox/project/code/cli.py\n", {})
    assert {"pytest", "hypothesis"} <= environment.packages.keys()
    assert "shop" not in environment.packages
    *missing, moved = environment.notes
    assert [note.partition(" did not install")[0] for note in missing] == [
        "The runtime dependency pytest>=9999",
        "The development dependency made-held>=99",
    ]
    assert "No solution found" in missing[0]
    assert moved == "The lock file could not be followed for made-moved 2."
    # A closed sandbox can start no job, so this shows that a change to code installs nothing.
    sandbox.close()
    assert sandbox.prepare(snapshot(write({"code/new.py": ""}), tmp_path / "store")) == environment


@real_sandboxes
@pytest.mark.usefixtures("unwarmed")
@pytest.mark.requirement("BOX-7")
def test_build_code_runs_confined_and_without_secrets(back_end, opened, tree_of, wheel, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "made-up-secret")
    with tempfile.TemporaryDirectory(dir="/tmp") as host:
        Path(host).chmod(0o777)
        setup = f"""
import os, setuptools
assert "SOME_TOKEN" not in os.environ
os.system("touch {host}/ran")
setuptools.setup(name="shop", version="1", py_modules=["shop"], install_requires=["made_" + "held", "pytest>=9999"])
"""
        files = {"setup.py": setup, "shop.py": "", "requirements.txt": "-f wheels", **wheel("made_held", "1")}
        environment = opened(back_end).prepare(tree_of(files))
        assert not list(Path(host).iterdir())
    assert environment.packages["made-held"] == "1"
    assert "shop" not in environment.packages
    assert [note.partition(" did not")[0] for note in environment.notes] == ["The dependency pytest>=9999"]


@real_sandboxes
def test_without_pytest_there_is_no_environment(back_end, opened, tree_of):
    with pytest.raises(InstallError, match=r"(?s)pytest>=9999.*--python"):
        opened(back_end).prepare(tree_of({"requirements.txt": "-c limits.txt", "limits.txt": "pytest>=9999"}))


def test_an_install_that_fell_short_is_tried_again(tmp_path, monkeypatch):
    def get(*, hours, said="", offline=False):
        def make(folder):
            if offline:
                raise InstallError("offline")
            made.append(hours)
            report = Installed(python_version="3", packages={}, missing={"a": said} if said else {})
            outputs = {"report.json": report.model_dump_json().encode()}
            return installing.result(
                Completed(exit_code=0, timed_out=False, output="", outputs=outputs, seconds=0), [], []
            )

        monkeypatch.setattr(installing, "time", SimpleNamespace(time=lambda: hours * 3600))
        key, installed = Shelf(tmp_path).get_or_retry("key", make)
        return key, list(installed.missing)

    made, short = [], ("key", ["a"])
    assert get(hours=0, said="Failed to fetch") == get(hours=0.1) == get(hours=1, offline=True) == short
    assert get(hours=2, said="Failed to build") == get(hours=20) == short
    assert get(hours=27, said="Failed to build") == short
    monkeypatch.setenv("UV_INDEX", "https://index.invalid/simple")
    assert get(hours=28) == get(hours=999) == ("key-1", [])
    assert made == [0, 2, 27, 28]
    assert (tmp_path / "key").exists()


def test_a_python_that_is_not_installed_is_named(opened, tree_of):
    with pytest.raises(InstallError, match=r"needs Python >=3\.99"):
        opened("none").prepare(tree_of({"pyproject.toml": "project.requires-python = '>=3.99'"}))


def test_a_cache_that_cannot_be_written_is_named(opened, tree_of, write):
    blocked = write({"file": ""}) / "file"
    with pytest.raises(InstallError, match=str(blocked)):
        opened("none", blocked).prepare(tree_of({}))


def test_credentials_in_an_index_address_stay_outside(monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://me:made@up@index.invalid/simple?token=made-up")
    job = installing.job("wheels", Needs(tiers=[]), "python", "venv", None, None)
    assert job.env["UV_DEFAULT_INDEX"] == "https://index.invalid/simple"
    assert "made" not in str(job.env)


@pytest.fixture
def bare_python(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    return tmp_path / "venv"


@pytest.mark.requirement("BOX-8")
def test_an_editable_install_in_a_named_interpreter_does_not_shadow_the_copy(
    opened, write, tree_of, bare_python
):
    tree = tree_of({"src/shop.py": "WHERE = 'copy'", "pyproject.toml": "project.name = 'shop'"})
    original = write({"src/shop.py": "WHERE = 'original'"})
    library = next(bare_python.glob("lib/*/site-packages"))
    editable = {
        "shop.pth": f"import sys; sys.path.insert(0, {str(original / 'src')!r})",
        "shop-1.dist-info/METADATA": "Name: shop\nVersion: 1",
        "shop-1.dist-info/RECORD": "shop.pth,,\nshop-1.dist-info/METADATA,,",
        "shop-1.dist-info/direct_url.json": '{"dir_info": {"editable": true}}',
        "pytest-1.dist-info/METADATA": "Name: pytest\nVersion: 1",
        "lent.py": "",
    }
    write(editable, library)
    job = Job(argv=["python", "-c", "import lent, shop; print(shop.WHERE)"])
    assert subprocess.check_output([bare_python / "bin/python", *job.argv[1:]]) == b"original\n"
    for back_end in ("none", "namespaces", "landlock"):
        sandbox = opened(back_end)
        environment = sandbox.prepare(tree, str(bare_python))
        assert environment.packages == {"pytest": "1"}
        assert sandbox.run(environment, tree, job).output == "copy\n"


def test_a_named_interpreter_must_exist_and_have_pytest(opened, tree_of, bare_python):
    sandbox, tree = opened("none"), tree_of({})
    for python, message in (
        ("/no/python", "no Python"),
        ("true", "not a Python"),
        (bare_python, "no pytest"),
    ):
        with pytest.raises(InputError, match=message):
            sandbox.prepare(tree, str(python))


def test_with_docker_a_named_interpreter_is_one_in_the_image(opened, tree_of):
    sandbox, tree = opened("docker"), tree_of({})
    environment = sandbox.prepare(tree, "/usr/bin/python3")
    done = sandbox.run(environment, tree, Job(argv=["pytest", "--version"]))
    assert done.output == f"pytest {environment.packages['pytest']}\n"
    with pytest.raises(InputError, match="in the base image"):
        sandbox.prepare(tree, "/no/python")


def test_an_environment_is_made_once_and_a_half_made_one_is_redone(write, tmp_path):
    write({"key/left-by-a-kill": ""}, tmp_path)
    found = []

    def make(folder):
        found.append(list(folder.iterdir()))
        return Installed(python_version="3", packages={})

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: Shelf(tmp_path).get("key", make), range(8)))
    assert found == [[]]
    assert results == [results[0]] * 8


def test_the_scratch_of_a_killed_run_is_cleared_and_a_live_one_is_not(write, tmp_path):
    with temporary_folder(tmp_path) as live:
        abandoned = write({"folder/x": ""}, tmp_path / "specloop-scratch-abandoned")
        with temporary_folder(tmp_path):
            assert (live.exists(), abandoned.exists()) == (True, False)
    assert not list(tmp_path.iterdir())


@pytest.mark.requirement("BOX-6")
def test_auto_never_settles_for_no_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")
    monkeypatch.setattr("specloop.engine.sandbox.linux.sys", type("Elsewhere", (), {"platform": "darwin"}))
    with pytest.raises(SandboxError, match=r"(?s)does not run Linux.*no Docker engine.*--sandbox none"):
        open_sandbox("auto", tmp_path)


def test_where_namespaces_are_forbidden_the_fallback_runs_and_says_so(opened, tmp_path):
    opened("landlock")
    program = f"""
import errno, pathlib, pyseccomp
from specloop.engine.sandbox.choose import open_sandbox
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.EPERM), "unshare")
rules.load()
print(open_sandbox("auto", pathlib.Path({str(tmp_path)!r})).caveat)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).startswith(b"Namespaces are forbidden")
