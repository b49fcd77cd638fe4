"""A project's own settings for its environment, and projects that are part of a larger repository."""

import os
import tempfile
import time
from pathlib import Path

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.core.sandbox import Job, Wishes
from specloop.engine.sandbox import data, tree
from specloop.engine.sandbox.data import snapshot_data
from specloop.engine.sandbox.project.read import parts_outside, read_project
from specloop.engine.sandbox.setup import Setup, split_setup


def test_the_setup_is_taken_out_of_the_settings():
    settings = {
        "install": "make",
        "env": {"A": "$HOME", "N": 1},
        "data": ["./big/"],
        "extras": "x",
        "model": "m",
    }
    expected = Setup(install=["make"], env={"A": "$HOME", "N": "1"}, data=["big"], extras=["x"])
    assert split_setup(settings) == (expected, {"model": "m"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"install": [["pip"]]}, "install must be text"),
        ({"groups": [""]}, "groups must be text"),
        ({"env": ["A=1"]}, "must be a table"),
        ({"env": {"A=B": ""}}, "not the name"),
        ({"env": {"A": True}}, "in quotes"),
        *[
            ({"env": {name: "1"}}, f"may not set {name}")
            for name in ("PATH", "PYTHONPATH", "PYTHONOPTIMIZE", "LD_PRELOAD", "SPECLOOP_EXCHANGE", "HOME")
        ],
        *[({"data": path}, "inside the project") for path in ("/x", "a/../..", ".", "~/x")],
        ({"data": ".git/hooks"}, "belongs to a tool"),
    ],
)
def test_a_faulty_setup_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        split_setup(settings)


def test_data_is_read_again_only_when_it_may_have_changed(write, tmp_path, monkeypatch):
    root, store = write({"big/a": "a"}), tmp_path / "store"
    monkeypatch.setattr(data, "_CLOCK_TICK_SECONDS", 0.02)
    time.sleep(0.03)
    first = snapshot_data(root, store, ["big"])
    with monkeypatch.context() as patch:
        patch.setattr(tree, "_entry", lambda *_: pytest.fail("the data was read"))
        assert snapshot_data(root, store, ["big"]) == first
    (root / "big/a").touch()
    assert snapshot_data(root, store, ["big"]) == first
    before = (root / "big/a").stat()
    write({"big/a": "b"})
    os.utime(root / "big/a", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert snapshot_data(root, store, ["big"]) != first


def test_a_data_folder_cannot_lead_out_of_the_project(write, tmp_path):
    root = write({"file": ""})
    (root / "link").symlink_to(write({"inner/x": ""}, tmp_path / "elsewhere"))
    for folder, message in (("link", "leads out"), ("link/inner", "leads out"), ("file", "is a file")):
        with pytest.raises(InputError, match=message):
            snapshot_data(root, tmp_path / "store", [folder])


def test_extras_and_groups_are_chosen_by_name(tree_of):
    copy = tree_of(
        {"pyproject.toml": "project.optional-dependencies.Big_DB = ['a']\ndependency-groups.e2e = ['b']"}
    )
    needs = read_project(copy, Wishes(extras=["big-db"], groups=["e2e"])).needs
    assert needs.tiers[0].requirements == ["a", "b", "hypothesis", "pytest"]
    with pytest.raises(InputError, match="the group 'e3e', but it has 'e2e'"):
        read_project(copy, Wishes(groups=["e3e"]))


def test_an_install_command_is_redone_when_a_file_that_it_names_changes(tree_of):
    def needs(files):
        return read_project(tree_of(files), Wishes(commands=["sh ci/deps.sh && pip install ."])).needs

    assert needs({"ci/deps.sh": "a"}) == needs({"code.py": ""}) != needs({"ci/deps.sh": "b"})


MONOREPO = {
    "pyproject.toml": """
        dependency-groups.dev = ["made_held"]
        tool.uv = {workspace.members = ["apps/*", "libs/*"], find-links = ["wheels"]}
    """,
    "uv.lock": "package = [{name = 'made-held', version = '1'}]",
    "apps/shop/pyproject.toml": """
        project = {name = "shop", version = "1", dependencies = ["core", "tools", "far"]}
        tool.uv.sources = {core.workspace = true, tools.path = "../../tools", far.path = "../../../far"}
    """,
    "apps/shop/src/shop.py": "",
    "libs/kernel/pyproject.toml": "project.name = 'core'\ntool.setuptools_scm.write_to = 'src/core/_v.py'",
    "libs/kernel/src/core/__init__.py": "from ._v import version",
    "libs/unused/pyproject.toml": "project = {name = 'unused', dependencies = ['pytest>=9999']}",
    "libs/unused/unused.py": "",
    "tools/setup.py": "setup(name='tools')",
    "tools/tools.py": "",
}


@pytest.mark.parametrize("back_end", ["namespaces", "docker"])
@pytest.mark.usefixtures("unwarmed")
def test_a_sub_folder_of_a_monorepo_with_an_install_command(
    back_end, opened, write, git, wheel, prepare, tmp_path
):
    root = write(MONOREPO | wheel("made_held", "1") | wheel("made_held", "2") | wheel("made_late", "1"))
    write({"pyproject.toml": "project.name = 'far'", "far.py": ""}, tmp_path / "far")
    write(wheel("shop", "1"))
    for command in (["init"], ["add", "."], ["commit", "-m", "first"], ["tag", "v3.4"]):
        git(root, *command)
    sandbox = opened(back_end)
    with tempfile.TemporaryDirectory(dir="/tmp") as host:
        Path(host).chmod(0o777)
        install = [
            "pip install ../../wheels/made_late-1-*.whl && uv pip install ../../wheels/shop-1-*.whl",
            f"python -c 'import made_late'; touch {host}/ran 2> /dev/null || echo confined; exit 3",
            "pip uninstall -y made_late",
        ]
        copy, environment = prepare(sandbox, root / "apps/shop", install=install)
        assert not list(Path(host).iterdir())

        code = "import core, made_held, made_late, shop, tools; print(core.version, made_held.VERSION, shop.__file__)"
        done = sandbox.run(environment, copy, Job(argv=["python", "-c", code]))
        assert done.output == "3.4 1 /sandbox/project/src/shop.py\n"
        assert "shop" not in environment.packages
        assert environment.source_roots == ["src", "."]
        assert not (environment.neighbours.tree.folder / "libs/unused/unused.py").exists()
        outside, failed = environment.notes
        assert "../../../far is not in the project's repository" in outside
        assert failed.endswith("failed: confined (exit status 3)")

        sandbox.close()  # so nothing more can be installed
        write({"tools/tools.py": "CHANGED = True"})
        assert prepare(sandbox, root / "apps/shop", install=install)[1].digest != environment.digest


def test_a_sub_folder_takes_only_what_is_meant_for_it(write, tmp_path):
    poetry = "[tool.poetry]\nname = 'a'\ndependencies = {b.path = '../b', c.path = '../link'}"
    root = write(
        {"a/pyproject.toml": poetry, "a/requirements-dev.txt": "-r ../common.txt", "common.txt": "x"}
    )
    write({"b/setup.py": "", "other/x.py": "", "poetry.lock": "package = [{name = 'z', version = '1'}]"})
    (root / "link").symlink_to(write({"setup.py": "setup(install_requires=['y'])"}, tmp_path / "elsewhere"))
    wishes = Wishes(folder="a")
    assert parts_outside(root, wishes) == ["b", "b/setup.py", "common.txt", "poetry.lock"]

    def needs():
        return read_project(tree.snapshot(root, tmp_path / "store"), wishes).needs

    assert (needs().pins, needs().tiers[0].requirements) == ([], ["hypothesis", "pytest", "x"])
    write({"poetry.lock": "package = [{name = 'z', version = '1'}, {name = 'a', source.type = 'directory'}]"})
    assert needs().pins == ["z==1"]
