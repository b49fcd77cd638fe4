"""Reading what a project needs. Nothing is installed here."""

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.languages.python.install.interpreters import default_image
from specloop.engine.languages.python.install.project.poetry import specifier
from specloop.engine.languages.python.install.project.read import read_project

PEP_621 = """
[project]
name = "Shop"
dependencies = ["Run_Time>=1"]
optional-dependencies = {test = ["shop[fast]; os_name == 'posix'"], fast = ["speed"], docs = ["sphinx"]}
[dependency-groups]
dev = ["pytest-mock", {include-group = "lint"}]
lint = ["ruff", {include-group = "dev"}]
"""
POETRY = """
[tool.poetry]
name = "shop"
extras = {test = ["maybe"]}
group.dev.dependencies = {tool = "*"}
[tool.poetry.dependencies]
python = "^3.9"
a = {version = "^0.2", extras = ["x"], python = "<3.12"}
maybe = {version = "1.0", optional = true}
"""
SETUP_CFG = """
[options]
install_requires =
    a>=1  # why
[options.extras_require]
testing = b
"""


@pytest.fixture
def read(tree_of):
    return lambda files: read_project(tree_of(files))


def additions(project):
    """What each tier adds to the one below."""
    seen, added = {"hypothesis", "pytest"}, {}
    for tier in reversed(project.needs.tiers):
        added[tier.name] = sorted(set(tier.requirements) - seen)
        seen |= set(tier.requirements)
    return added


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, {"runtime": []}),
        (
            {"pyproject.toml": "\ufeff" + PEP_621.replace("\n", "\r\n")},
            {
                "runtime": ["run-time>=1"],
                "test": ["pytest-mock", 'speed ; os_name == "posix"'],
                "development": ["ruff"],
            },
        ),
        (
            {"pyproject.toml": POETRY},
            {
                "runtime": ['a[x]<0.3,>=0.2 ; python_version < "3.12"'],
                "test": ["maybe==1.0"],
                "development": ["tool"],
            },
        ),
        ({"setup.cfg": SETUP_CFG, "setup.py": "setup()"}, {"runtime": ["a>=1"], "test": ["b"]}),
        (
            {"setup.py": "R = ['a']\nsetup(install_requires=R, tests_require=['b'])"},
            {"runtime": ["a"], "test": ["b"]},
        ),
        (
            {"setup.py": "R = ['a']\nR.append('b')\nsetup(install_requires=R)"},
            {
                "runtime": ["./."],
                "test": ["./.[test]", "./.[testing]", "./.[tests]"],
                "development": ["./.[dev]", "./.[develop]", "./.[development]"],
            },
        ),
        (
            {
                "requirements.txt": "a==1 \\\r\n  --hash=sha256:0\r\n-r more/b.txt # why\r\n-e .\r\n".encode(
                    "utf-16"
                ),
                "more/b.txt": "b\n-r ../requirements.txt\n-r ../../outside.txt",
                "requirements-dev.txt": "-r requirements.txt\nc",
                "requirements/test.txt": "d",
            },
            {"runtime": ["a==1", "b"], "test": ["d"], "development": ["c"]},
        ),
        (
            {
                "pyproject.toml": "project = {name = 'x', dynamic = ['dependencies']}\n"
                "tool.setuptools.dynamic.dependencies.file = 'needs.in'",
                "needs.in": "a",
            },
            {"runtime": ["a"]},
        ),
        ({"tox.ini": "[testenv]\ndeps =\n pytest\n a\n py27: b"}, {"runtime": [], "test": ["a"]}),
        (
            {"pytest.ini": "[pytest]\naddopts = --cov=x -n auto\nasyncio_mode = auto"},
            {"runtime": [], "test": ["pytest-asyncio", "pytest-cov", "pytest-xdist"]},
        ),
        (
            {".pytest.ini": "[pytest]\naddopts = --reruns 2\nrequired_plugins = pytest-mock>=3"},
            {"runtime": [], "test": ["pytest-mock>=3", "pytest-rerunfailures"]},
        ),
    ],
)
def test_requirements(read, files, expected):
    assert additions(read(files)) == expected


@pytest.mark.parametrize(
    ("poetry", "standard"),
    [
        *[
            ("^1.2.3", ">=1.2.3,<2"),
            ("^0.0.3", ">=0.0.3,<0.0.4"),
            ("^0", ">=0,<1"),
            ("~1.2.3", ">=1.2.3,<1.3"),
        ],
        *[
            ("~1", ">=1,<2"),
            ("1.2.*", "==1.2.*"),
            ("*", ""),
            (">= 1, < 2", ">=1,<2"),
            ("^1.1 || ^3.0", ">=1.1,<4"),
        ],
    ],
)
def test_poetrys_constraints(poetry, standard):
    assert specifier(poetry) == standard


@pytest.mark.parametrize(
    ("files", "roots"),
    [
        ({"shop.py": ""}, ["."]),
        ({"src/shop/__init__.py": ""}, ["src", "."]),
        ({"src/types.py": ""}, ["."]),
        ({"requirements.txt": "./flat", "flat/setup.py": "", "flat/a.py": ""}, ["flat", "."]),
        ({"lib/a.py": "", "setup.cfg": "[options]\npackage_dir =\n =lib"}, ["lib", "."]),
        ({"lib/a/b.py": "", "setup.py": "setup(package_dir={'a': 'lib/a'})"}, ["lib", "."]),
        (
            {"py/a/b.py": "", "pyproject.toml": "tool.hatch.build.targets.wheel.packages = ['py/a']"},
            ["py", "."],
        ),
        (
            {"py/a.py": "", "pyproject.toml": "tool.poetry.packages = [{include = 'a', from = 'py'}]"},
            ["py", "."],
        ),
        (
            {"parts/a/b.py": "", "pyproject.toml": "tool.hatch.build.dev-mode-dirs = ['parts']"},
            ["parts", "."],
        ),
        ({"app/a.py": "", "pytest.ini": "[pytest]\npythonpath = app ../.. /etc"}, ["app", "."]),
    ],
)
def test_source_roots(read, files, roots):
    assert read(files).source_roots == roots


def test_a_workspace_runs_from_the_copy_and_a_package_outside_it_is_not_looked_up(read):
    project = read(
        {
            "pyproject.toml": "project = {name = 'app', dependencies = ['core[x]', 'sibling']}\n[tool.uv]\n"
            "workspace.members = ['libs/*']\nsources = {core.workspace = true, sibling.path = '../sibling'}",
            "libs/core/pyproject.toml": "[project]\nname = 'core'\ndependencies = ['a', 'app']\n"
            "optional-dependencies.x = ['b']",
            "libs/core/src/core.py": "",
        }
    )
    assert additions(project) == {"runtime": ["a", "b"]}
    assert project.source_roots == ["libs/core/src", "."]
    assert "../sibling is not in the project's repository" in project.notes[0]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("uv.lock", "{git = 'https://git.invalid/b?branch=main#abc'}"),
        ("poetry.lock", "{type = 'git', url = 'https://git.invalid/b', resolved_reference = 'abc'}"),
    ],
)
def test_locks_give_versions_and_commits(read, name, source):
    project = read(
        {
            "pyproject.toml": "project = {name = 'x', dependencies = ['b>1']}\n"
            "tool.uv.sources.b.git = 'https://git.invalid/b'",
            name: f"package = [{{name = 'A_a', version = '1.0'}}, {{name = 'b', source = {source}}}]",
        }
    )
    assert project.needs.pins == ["a-a==1.0"]
    assert additions(project) == {"runtime": ["b @ git+https://git.invalid/b@abc"]}


def test_a_project_does_not_choose_an_index(read):
    project = read({"requirements.txt": "--index-url https://index.invalid/simple\na"})
    assert "index.invalid" not in project.needs.model_dump_json()
    assert "index.invalid" in project.notes[0]


def test_projects_with_no_dependencies_need_the_same(read):
    assert read({"a.py": ""}).needs == read({"pyproject.toml": "project = {name = 'x', version = '1'}"}).needs


def test_a_version_is_read_from_the_package(read):
    project = read({"pyproject.toml": "project.name = 'a-b'", "a_b/__init__.py": "__version__ = '2.1'"})
    assert "Version: 2.1\n" in project.install_files["a_b-2.1.dist-info/METADATA"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[project", "pyproject.toml is not valid TOML"),
        ("project.dependencies = ['a b c']", "not valid: 'a b c'"),
        ("project.dependencies = [1]", "wrong kind"),
        ("project.requires-python = 'new'", "requires-python is not valid"),
    ],
)
def test_a_faulty_file_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read({"pyproject.toml": text})


def test_the_default_image_has_a_python_that_the_project_accepts():
    assert default_image(">=3.10.4,<3.11") == "python:3.10-slim"
