"""What a trial reports about the sandbox's gaps, the targets that a test reached, and missing names."""

import copy
import os
import subprocess
import textwrap

import pytest
from specloop.engine.base.cache import Cache
from specloop.engine.base.settings import Setup
from specloop.engine.core.trials import PROJECT, Case, Trial, Variant
from specloop.engine.languages.python.install.prepare import prepare_project
from specloop.engine.languages.python.runner import Runner
from specloop.engine.sandbox.tree import snapshot
from specloop.engine.stages.validate.mutants import _seen

SHOP = """
import dataclasses, enum, functools, os

LIMIT = 3
ZONE = os.environ.get("SHOP_ZONE", "none")
try:
    from local_settings import TAX
except ImportError:
    TAX = 0

class Size(enum.Enum):
    SMALL = 1

@dataclasses.dataclass
class Line:
    cents: int

class Cart:
    def total(self):
        return 1

def zone():
    return ZONE

def fee():
    return 1

def triple(number):
    return number * 3 * fee()

@functools.lru_cache
def has_rates():
    return os.path.exists("build/rates.json")
"""
FILES = {
    "shop.py": SHOP,
    "show.py": "import os, sys\nprint(os.path.exists('build/' + sys.argv[1]))\n",
    "show.sh": "cat build/rates.json\n",
    "notes/kept.txt": "",
    ".gitignore": "build/\n.env\nlocal_settings.py\n*.csv\n",
    ".env": "export REGION=eu\n",
    "build/rates.json": "{}",
    "notes/ignored.csv": "",
    "local_settings.py": "TAX = 7\n",
}
HEAD = """
import asyncio, contextlib, glob, multiprocessing, os, pathlib, shutil, socket, subprocess, sys, threading
import pytest, shop
from unittest import mock

def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options).stdout.strip()

def closed(family=socket.AF_INET, address=("127.0.0.1", 0)):
    with socket.socket(family) as listener:
        listener.bind(address)
        listener.listen()
        return listener.getsockname()
"""


@pytest.fixture(scope="module")
def runner(sandbox, tmp_path_factory):
    root, cache = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("cache")
    for path, text in FILES.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
    subprocess.run(["git", "init", "-q", root], check=True)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SHOP_ZONE", "SHOP_TOKEN", "COLUMNS"):
            patch.setenv(name, "80")
        python = os.environ.get("TRIALS_PYTHON")  # to try the driver on another version of Python
        tree, environment = prepare_project(sandbox, root, cache / "trees", [], python, Setup())
    return Runner(sandbox, environment, tree, Cache(cache / "trials"), lambda trial, result: None)


def run(runner, bodies, before="", files=None, variant=PROJECT, arguments="monkeypatch, tmp_path"):
    """The case of each body, as a test in one file."""
    tests = (
        f"\ndef test_{n}({arguments}):\n{textwrap.indent(body, '    ')}\n" for n, body in enumerate(bodies)
    )
    names = [f"test_it.py::test_{n}" for n in range(len(bodies))]
    files = {"test_it.py": HEAD + before + "".join(tests)} | (files or {})
    trial = Trial(variant=variant, tests=names, test_files=files, modules={"shop": "shop.py"})
    cases = runner.run([trial])[0].by_test()
    return {body: cases[name] for body, name in zip(bodies, names, strict=True)}


def without(expected, cases):
    return {
        body: case.summary for body, case in cases.items() if expected[body] not in (case.environment or "")
    }


def test_a_failure_for_what_only_the_sandbox_lacks_names_the_cause(runner):
    expected = {
        "open('build/rates.json')": "add 'build' to the `data` setting",
        "assert pathlib.Path('build/rates.json').is_file()": "build/rates.json",
        "assert glob.glob('notes/*.csv')": "notes/ignored.csv",
        "shop.has_rates(); assert False": "build/rates.json",
        "assert shop.has_rates()": "build/rates.json",
        "assert shop.TAX == 7": "local_settings.py",
        "assert output('cat', 'build/rates.json')": "build/rates.json",
        "assert output('sh', 'show.sh')": "build/rates.json",
        "assert output(sys.executable, '-m', 'show', 'rates.json') == 'True'": "build/rates.json",
        "assert output('git', 'rev-parse', '--git-dir')": ".git",
        "assert output(sys.executable, 'show.py', 'rates.json', env={}) == 'True'": "lacks build",
        "assert os.path.isdir('.git')": ".git",
        "os.environ['REGION']": "REGION; give it a value in the `env` setting",
        "assert os.getenv('SHOP_TOKEN')": "SHOP_TOKEN",
        "assert dict(os.environ).get('SHOP_TOKEN')": "SHOP_TOKEN",
        "assert output('echo $SHOP_TOKEN', shell=True)": "SHOP_TOKEN",
        "assert shop.zone() == '80'": "SHOP_ZONE",
        "with contextlib.suppress(OSError): socket.create_connection(closed())\nassert False": "refused",
        "assert not socket.socket(socket.AF_UNIX).connect_ex(closed(socket.AF_UNIX, 's'))": "refused",
        "with contextlib.suppress(OSError): asyncio.run(asyncio.open_connection(*closed()))\nassert 0": "refused",
    }
    assert without(expected, run(runner, expected)) == {}


def test_a_real_bug_rejects_beside_the_sandboxs_gaps(runner):
    bodies = [
        "assert shop.triple(1) == 4",
        "open('build/misspelt.json')",
        "open('/no/such/file')",
        "TAX = 1; assert TAX == 2",
        "os.environ['MISSPELT']",
        "monkeypatch.delenv('REGION', raising=False); assert os.getenv('REGION')",
        "with mock.patch.dict(os.environ, clear=True): assert os.getenv('REGION')",
        "os.remove('show.sh'); open('show.sh')",
        "output('git', 'init', cwd=tmp_path); assert False",
        "assert output(sys.executable, 'show.py', 'misspelt.json') == 'True'",
        "import argparse; argparse.ArgumentParser().format_help(); assert False",
    ]
    conftest = "import os\nif os.path.exists('.env'):\n    os.environ.update(REGION='eu')\n"
    cases = run(runner, bodies, files={"conftest.py": conftest})
    assert {body: case.summary for body, case in cases.items() if not case.rejects} == {}


def test_a_gap_in_a_shared_fixture_or_at_import_excuses_the_tests_that_depend_on_it(runner):
    fixture = "@pytest.fixture(scope='session')\ndef token():\n    return os.getenv('SHOP_TOKEN')\n"
    first, second = run(runner, ["pass", "assert token"], fixture, arguments="token").values()
    assert first.passed
    assert "SHOP_TOKEN" in second.environment
    (case,) = run(runner, ["pass"], files={"conftest.py": "import os\nos.environ['REGION']\n"}).values()
    assert "REGION" in case.environment


@pytest.mark.parametrize(
    ("before", "settings", "cause"),
    [
        ("@pytest.fixture\ndef tmp_path(mocker): pass\n", "", "the fixture 'mocker'"),
        ("@pytest.fixture\ndef tmp_path(request): request.config.getoption('--ds')\n", "", "the option"),
        ("pytestmark = pytest.mark.odd\n", "addopts = --strict-markers", "the mark 'odd'"),
        ("pytestmark = pytest.mark.django_db\n", "", "the mark 'django_db'"),
        ("", "addopts = --ds=site", "such as --ds=site"),
        ("pytestmark = pytest.mark.slow\n", "addopts = --cov=shop", None),
    ],
)
def test_a_missing_plugin_is_named(runner, before, settings, cause):
    (case,) = run(runner, ["assert False"], before, {"pytest.ini": f"[pytest]\n{settings}\n"}).values()
    assert cause in case.environment if cause else case.rejects, case.summary


def test_async_tests_and_expected_failures_neither_pass_nor_reject(runner):
    source = "import pytest\nasync def test_a(): pass\n@pytest.mark.xfail\ndef test_b(): assert 0\n"
    source += "@pytest.mark.xfail(strict=True)\ndef test_c(): pass\n"
    (result,) = runner.run([Trial(variant=PROJECT, tests=[], test_files={"test_it.py": source})])
    for case, cause in zip(result.cases, ["async", "expected failure", "it passes, but"], strict=True):
        assert cause in case.environment


@pytest.mark.parametrize("code", ["def fee():\n    return 1 / 0\n", "\n1 / 0\n", "\ndef fee(:\n"])
def test_an_error_of_the_project_in_a_fixture_or_at_import_is_the_projects(runner, code):
    fixture = "@pytest.fixture\ndef fee():\n    shop.fee()\n"
    (case,) = run(runner, ["pass"], fixture, variant=Variant.of({"shop.py": code}), arguments="fee").values()
    assert (case.outcome, case.failure.in_project, case.environment) == ("error", True, None)
    assert case.failure.trace[-1].startswith("shop.py:2:")


@pytest.mark.parametrize("pytest_imports_the_project", [False, True])
def test_a_test_may_start_processes_in_any_way(runner, tmp_path, pytest_imports_the_project):
    if pytest_imports_the_project:  # the driver then starts itself again for each trial
        (tmp_path / "project").mkdir()
        (tmp_path / "project/py.py").write_text("from _pytest._py import error, path\n")
        (tmp_path / "project/shop.py").write_text(SHOP)
        runner = copy.copy(runner)
        runner.tree = snapshot(tmp_path / "project", tmp_path / "trees")
    body = "with multiprocessing.get_context({!r}).Pool(1) as pool: assert pool.map(shop.triple, [2]) == [6]"
    cases = run(runner, [body.format(method) for method in ("spawn", "forkserver", "fork")])
    assert [(case.summary, case.bypassed) for case in cases.values()] == [("passed", None)] * 3


def test_only_a_test_that_uses_nothing_of_the_target_bypasses_it(runner):
    honest = [
        "shop.triple(1)",
        "assert shop.LIMIT == 3",
        "assert shop.Line(1).cents == shop.Size.SMALL.value",
        "shop.has_rates()",
        "assert not shop.has_rates()",
        "assert EARLY == 3",
        "with pytest.raises(TypeError): shop.triple()",
        "thread = threading.Thread(target=shop.fee); thread.start(); thread.join()",
        "output(sys.executable, '-c', 'import shop')",
        "monkeypatch.setattr(shop, 'fee', lambda: 2); assert shop.triple(1) == 6",
        "import cProfile; cProfile.Profile().runcall(shop.fee)",
    ]
    idle = ["assert 1 + 1 == 2", "if False: shop.triple(1)", "with mock.patch('shop.triple'): shop.triple(1)"]
    cases = run(runner, honest + idle, "EARLY = shop.triple(1)\n")
    assert {case.summary for case in cases.values()} == {"passed"}
    assert [body for body, case in cases.items() if case.bypassed] == idle


@pytest.mark.parametrize(
    ("conftest", "name"),
    [
        ("shop.triple = lambda number: 3", "triple"),
        ("shop.fee = mock.Mock(return_value=2)", "fee"),
        (
            "@pytest.fixture(autouse=True)\ndef it(monkeypatch): monkeypatch.setattr(shop.Cart, 'total', lambda _: 1)",
            "Cart.total",
        ),
        ("sys.modules['shop'] = mock.MagicMock()", "Cart"),
        ("shop.zone = lambda: 'unused'", None),
    ],
)
def test_a_target_that_was_replaced_from_outside_is_named(runner, conftest, name):
    files = {"conftest.py": f"import sys, pytest, shop\nfrom unittest import mock\n{conftest}\n"}
    (case,) = run(runner, ["assert shop.Cart().total() + shop.triple(1) == 4"], files=files).values()
    assert (case.bypassed and case.bypassed.split()[0]) == name


def test_a_missing_name_is_no_kill(runner):
    missing = [
        "shop.gone()",
        "shop.Cart.gone",
        "shop.Cart().gone()",
        "from shop import gone",
        "assert hasattr(shop, 'gone')",
        "with mock.patch('shop.gone'): pass",
        "try: gone\nexcept Exception: raise ValueError from None",
    ]
    behaviour = ["assert shop.fee() == 2", "shop.fee().cents", "shop.triple(None)"]
    cases = run(runner, missing + behaviour)
    assert [body for body, case in cases.items() if case.kills] == behaviour
    assert [body for body, case in cases.items() if _seen(case)] == behaviour
    assert _seen(Case(node_id="witness", outcome="passed", observed="'NameError'")) is None
