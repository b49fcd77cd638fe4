"""The settings that choose what is installed, and projects that are part of a larger repository."""

import tempfile
from pathlib import Path

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.base.settings import Setup
from specloop.engine.core.sandbox import Job
from specloop.engine.languages.python.install.project.read import parts_outside, read_project
from specloop.engine.sandbox import tree


def test_extras_and_groups_are_chosen_by_name(tree_of):
    copy = tree_of(
        {"pyproject.toml": "project.optional-dependencies.Big_DB = ['a']\ndependency-groups.e2e = ['b']"}
    )
    needs = read_project(copy, Setup(extras=["big-db"], groups=["e2e"])).needs
    assert needs.tiers[0].requirements == ["a", "b", "hypothesis", "pytest"]
    with pytest.raises(InputError, match="the group 'e3e', but it has 'e2e'"):
        read_project(copy, Setup(groups=["e3e"]))


def test_an_install_command_is_redone_when_a_file_that_it_names_changes(tree_of):
    def needs(files):
        return read_project(tree_of(files), Setup(install=["sh ci/deps.sh && pip install ."])).needs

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
        assert not (environment.repository.folder / "libs/unused/unused.py").exists()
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
    assert parts_outside(root, Setup(), "a") == ["b", "b/setup.py", "common.txt", "poetry.lock"]

    def needs():
        return read_project(tree.snapshot(root, tmp_path / "store"), Setup(), "a").needs

    assert (needs().pins, needs().tiers[0].requirements) == ([], ["hypothesis", "pytest", "x"])
    write({"poetry.lock": "package = [{name = 'z', version = '1'}, {name = 'a', source.type = 'directory'}]"})
    assert needs().pins == ["z==1"]
