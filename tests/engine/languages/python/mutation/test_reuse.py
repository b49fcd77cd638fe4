"""Which results outlive an edit, and what a flaky test is credited with."""

import textwrap

import pytest
from specloop.engine.core.mutation import Result
from specloop.engine.languages.python.codebase import Codebase
from specloop.engine.languages.python.inside.tracing import ESCAPED, OPENED
from specloop.engine.languages.python.mutation.mutants import mutants_of
from specloop.engine.languages.python.mutation.reuse import Dependencies
from specloop.engine.languages.python.mutation.survey import Survey, SurveyedTest

FILES = {
    "lib.py": "LIMIT = 1\ndef used():\n    return 2\ndef other(a=3):\n    return 4\ndef at_import():\n    return 5\n",
    "test_a.py": "import lib\nCASE = 6\ndef test_a(): assert lib.used() == 2\ndef test_b(): assert 7\n",
    "data.json": "8",
    "README.md": "9",
    "docs/read.md": "10",
}
KILLER = "test_a.py::test_a"
STEPS = [("lib.py", 2), ("test_a.py", 3), ("docs/read.md", OPENED)]


@pytest.fixture
def outlives(write):
    """Whether a kill, and a survival, of a mutant of `used` still hold after an edit."""

    def dependencies(files, inherits=False):
        code = Codebase(write(files), files, ["."], {})
        tests = [SurveyedTest(id=KILLER, cpu=0, wall=0, inherits=inherits)]
        steps = [("lib.py", 0), ("lib.py", 6), *((path, 0) for path in files if path.startswith("test_"))]
        survey = Survey(
            method="fork",
            tests=tests,
            collection_cpu=0,
            collection_wall=0,
            import_steps=steps,
            test_steps=STEPS,
        )
        return code, Dependencies(code, survey)

    def check(path, old, new, steps=STEPS, at_import=False, inherits=False):
        code, before = dependencies(FILES)
        mutant = mutants_of(code, "lib.py", ["used"])[0]
        kill = before.store(mutant, at_import, Result(status="killed", test=KILLER), steps)
        survival = before.store(mutant, at_import, Result(status="survived"), [])
        _, after = dependencies(FILES | {path: FILES.get(path, "").replace(old, new)}, inherits)
        return after.still_holds(kill), after.still_holds(survival)

    return check


@pytest.mark.parametrize(
    ("path", "old", "new", "kill", "survival"),
    [
        ("README.md", "9", "nine", True, True),
        ("lib.py", "return 2", "return 2  # a comment", True, True),
        ("lib.py", "return 4", "return 40", True, False),
        ("test_a.py", "assert 7", "assert 70", True, False),
        ("test_a.py", "def test_b", "def test_c(): pass\ndef test_b", True, False),
        ("test_new.py", "", "import lib, pytest\n@pytest.mark.skip()\ndef test_c(): pass", True, False),
        ("lib.py", "return 2", "return 2 + 0", False, False),
        ("lib.py", "LIMIT = 1", "LIMIT = 2", False, False),
        ("lib.py", "a=3", "a=4", False, False),
        ("lib.py", "return 4", "yield 4", False, False),
        ("lib.py", "return 5", "return 50", False, False),
        ("test_a.py", "== 2", "> 0", False, False),
        ("test_a.py", "CASE = 6", "CASE = 7", False, False),
        ("test_a.py", "def test_a", "@pytest.mark.skip\ndef test_a", False, False),
        ("test_a.py", "def test_b", "@pytest.fixture(autouse=True)\ndef test_b", False, False),
        ("test_new.py", "", "import lib\nlib.LIMIT = 2", False, False),
        ("test_new.py", "", "import lib\n@lib.other\ndef test_c(): pass", False, False),
        ("test_new.py", "", "import patches_on_import", False, False),
        ("conftest.py", "", "def pytest_runtest_setup(): pass", False, False),
        ("data.json", "8", "9", False, False),
        ("docs/read.md", "10", "11", False, False),
    ],
)
@pytest.mark.requirement("AUD-4")
def test_what_an_edit_can_affect(outlives, path, old, new, kill, survival):
    assert outlives(path, old, new) == (kill, survival)


def test_a_kill_in_doubt_is_not_reused(outlives):
    edit = ("lib.py", "return 4", "return 40")
    assert not outlives(*edit, steps=[*STEPS, ("?", ESCAPED)])[0]
    assert not outlives(*edit, steps=[*STEPS, ("lib.py", OPENED)])[0]
    assert not outlives(*edit, inherits=True)[0]
    assert outlives(*edit, at_import=True)[0]
    assert not outlives("test_new.py", "", "def test_c(): pass", at_import=True)[0]


def test_a_kill_depends_on_the_code_that_only_the_mutant_runs(attempt):
    lib = """
        def fallback():
            return 0

        def size(known=None):
            if known is not None:
                return fallback()
            return 5

        def other():
            return 7

        FIRST = 5 if True else fallback()
        SECOND = 8
    """
    tests = """
        import lib
        def test_size(): assert lib.size() == 5
        def test_other(): assert lib.other() == 7
        def test_first(): assert lib.FIRST == 5
        def test_second(): assert lib.SECOND == 8
    """
    lines = ("if known is None:", "FIRST = 5 if False else fallback()", "return 8", "SECOND = 9")
    assert attempt(lib, tests, *lines).statuses == ["killed"] * 4
    again = attempt(lib.replace("return 0", "return 5"), tests, *lines)
    assert again.statuses == ["survived", "survived", "killed", "killed"]
    assert again.score.mutants_run == 2


def test_a_kill_by_way_of_another_process_is_not_reused(attempt):
    lib = "def rate():\n    return 2\n\ndef price():\n    return rate() * 5\n"
    tests = """
        import subprocess, sys
        def test_price(): subprocess.run([sys.executable, "-Sc", "import lib; assert lib.price() < 11"], check=True)
    """
    assert attempt(lib, tests, "return rate() * 6").statuses == ["killed"]
    assert attempt(lib.replace("2", "1"), tests, "return rate() * 6").statuses == ["survived"]


@pytest.mark.parametrize("start", ["", "open('written at import', 'w').close()"], ids=["forks", "whole runs"])
@pytest.mark.requirement("AUD-3")
def test_a_test_seen_to_flake_kills_nothing(attempt, start):
    lib = "def size():\n    a = 1\n    b = 2\n    return 5\n"
    # The exchange folder is not reset between runs, so the test fails on `b = 3` only at first.
    tests = start + textwrap.dedent("""
        import lib, os, pathlib
        def test_flaky():
            source, mark = pathlib.Path("lib.py").read_text(), pathlib.Path(os.environ["SPECLOOP_EXCHANGE"], "mark")
            if "b = 3" in source and not mark.exists():
                mark.touch()
                assert False
            assert "a = 2" not in source and "return 6" not in source
        def test_size(): assert lib.size() == 5
    """)
    for expected_runs in (3, 0):
        tried = attempt(lib, tests, "a = 2", "b = 3", "return 6")
        assert tried.statuses == ["survived", "survived", "killed"]
        assert (tried.results[2].test, tried.score.mutants_run) == ("test_lib.py::test_size", expected_runs)
        assert "test_flaky is flaky" in tried.notes
