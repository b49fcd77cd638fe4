from io import BytesIO
from wsgiref.util import setup_testing_defaults

import pytest
from specloop.engine.base.cache import Cache
from specloop.engine.base.records import digest
from specloop.engine.core.trials import PROJECT, Trial
from specloop.engine.languages.python.codebase import Codebase
from specloop.engine.languages.python.inside.describe import describe
from specloop.engine.languages.python.install.prepare import prepare_environment
from specloop.engine.languages.python.runner import Runner
from specloop.engine.languages.python.variants import stub_of
from specloop.engine.sandbox.tree import snapshot

CODE = """
class Till:
    def __init__(self, float_cents, rate=7):
        self.cents = float_cents

    def add(self, cents):
        self.cents += cents
        return {self.cents}

    def __repr__(self):
        return "never shown"

def half(number):
    return 10 // number

async def later(number):
    import asyncio
    await asyncio.sleep(0)
    return number
"""
HEAD = "import asyncio, os, pytest\nfrom till import *\n"


@pytest.fixture(scope="module")
def runner(sandbox, tmp_path_factory):
    root, cache = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("cache")
    (root / "till.py").write_text(CODE)
    tree = snapshot(root, cache / "trees")
    return Runner(
        sandbox, prepare_environment(sandbox, tree), tree, Cache(cache / "trials"), lambda trial, result: None
    )


def trial(tests, variant=PROJECT, **options):
    source = HEAD + "".join(f"\ndef test_{n}():\n    {body}\n" for n, body in enumerate(tests))
    names = [f"test_it.py::test_{n}" for n in range(len(tests))]
    return Trial(variant=variant, tests=names, test_files={"test_it.py": source}, **options)


def test_a_failure_gives_the_calls_and_results_as_they_were(runner):
    expectations = {
        "assert Till(5).add(2) == {8}": ("Till(float_cents=5) -> None\nTill.add(cents=2)", "{8}", "{7}"),
        "assert 4 == half(2)": ("half(number=2)", "4", "5"),
        "import unittest\n    unittest.TestCase().assertEqual(half(2), 3)": ("half(number=2)", "3", "5"),
        "import unittest\n    unittest.TestCase().assertEqual(6, half(2))": ("half(number=2)", "6", "5"),
        "assert half(2) < 5": ("half(number=2)", "< 5", "5"),
        "with pytest.raises(KeyError): half(1)": ("half(number=1)", "raises KeyError", "10"),
        "assert asyncio.run(later(3)) == 4": ("later(number=3)", "4", "3"),
    }
    (result,) = runner.run([trial(list(expectations), detailed=True)])
    assert [
        (each.failure.input, each.failure.expected, each.failure.actual) for each in result.cases
    ] == list(expectations.values())


def test_the_call_that_failed_is_shown_after_many_long_ones(runner):
    loop = "for n in range(20): assert asyncio.run(later((n, 'x' * 100, 'y' * 100)))[0] < 12"
    (result,) = runner.run([trial([loop], detailed=True)])
    (case,) = result.cases
    assert case.failure.input.splitlines()[-1].startswith("later(number=(12, ")
    cut = case.failure.model_copy(update={"input": case.failure.input[:1200] + "…"})
    assert cut.input != case.failure.input
    # Locks hold the fingerprint of the cut input.
    assert case.fingerprint == digest("test_0", (cut.input, cut.actual))[:12]


def test_a_property_reports_the_calls_of_its_smallest_failing_input(runner):
    source = "from hypothesis import given, strategies\nfrom till import half\n\n"
    source += "@given(strategies.integers(1, 50))\ndef test_it(number):\n    assert half(number) > 1\n"
    (result,) = runner.run(
        [
            Trial(
                variant=PROJECT,
                tests=["test_it.py::test_it"],
                test_files={"test_it.py": source},
                detailed=True,
            )
        ]
    )
    assert (result.cases[0].failure.input, result.cases[0].searched) == ("half(number=6)", True)


def test_a_property_that_is_slow_to_shrink_fails_and_does_not_time_out(runner):
    source = """
import time
from hypothesis import given, strategies

@given(strategies.lists(strategies.integers(), min_size=100))
def test_it(numbers):
    time.sleep(0.1)
    assert len(set(numbers)) < 30
"""
    files = {"test_it.py": source}
    (result,) = runner.run(
        [
            Trial(
                variant=PROJECT,
                tests=["test_it.py::test_it"],
                test_files=files,
                detailed=True,
                test_seconds=8,
            )
        ]
    )
    assert result.cases[0].outcome == "failed"


def test_hypothesis_draws_no_input_from_the_drivers_constants(runner):
    body = "from hypothesis.internal.conjecture.providers import _get_local_constants as found"
    (result,) = runner.run([trial([f"{body}; assert 'skipped_file' not in found().strings"])])
    assert result.cases[0].summary == "passed"


def test_a_request_is_shown_without_the_servers_boilerplate():
    environ = {"REQUEST_METHOD": "PUT", "PATH_INFO": "/a", "QUERY_STRING": "n=1", "HTTP_RANGE": "bytes=1-"}
    setup_testing_defaults(environ := environ | {"wsgi.input": BytesIO(b"hi")})
    scope = {
        "type": "http",
        "method": "GET",
        "path": "/sum",
        "query_string": b"",
        "headers": [(b"host", b"x")],
    }
    assert [describe(environ), describe(scope)] == ["<PUT /a?n=1 HTTP_RANGE='bytes=1-' b'hi'>", "<GET /sum>"]


def test_the_stub_of_a_model_with_checked_fields_cannot_be_made_in_a_test(tmp_path):
    source = (
        "from pydantic import BaseModel, Field\n\nclass Fuel(BaseModel):\n    litres: int = Field(gt=0)\n"
    )
    (tmp_path / "fuel.py").write_text(source)
    code = Codebase(tmp_path, ["fuel.py"], ["."], {})
    names = {"__name__": "fuel"}
    exec(stub_of(code, ["fuel.py"], PROJECT).files["fuel.py"], names)
    with pytest.raises(Exception, match=r"^$") as caught:
        names["Fuel"](litres=0)
    assert type(caught.value).__name__ == "Stubbed"


def test_with_no_call_into_the_project_the_input_is_the_tests_own(runner):
    source = HEAD + "@pytest.mark.parametrize('cost', [-1])\ndef test_it(cost):\n    assert abs(cost) == 2\n"
    (result,) = runner.run(
        [Trial(variant=PROJECT, tests=[], test_files={"test_it.py": source}, detailed=True)]
    )
    assert result.cases[0].failure.input == "assert abs(cost) == 2\nwhere cost=-1"
