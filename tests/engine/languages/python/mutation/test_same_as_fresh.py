"""Each way in which a fork with swapped code could differ from a fresh run of pytest."""

import pytest


@pytest.mark.requirement("AUD-2")
def test_lines_that_run_at_import(attempt):
    lib = """
        from dataclasses import dataclass
        LIMIT = 10

        def scaled(factor):
            def decorate(function):
                def wrapper():
                    return function() * factor
                return wrapper
            return decorate

        @scaled(2)
        def price():
            return 3

        def tip(rate=5):
            return rate

        @dataclass
        class Cart:
            size: int = 20

        def compute():
            return 7

        TABLE = [compute()]
        UNUSED = 99
    """
    tests = """
        from lib import *
        def test_limit(): assert LIMIT == 10
        def test_price(): assert price() == 6
        def test_tip(): assert tip() == 5
        def test_cart(): assert Cart().size == 20
        def test_table(): assert TABLE == [7] and compute()
    """
    killers = {
        "LIMIT = 11": "test_limit",
        "@scaled(3)": "test_price",
        "return 4": "test_price",
        "return function() / factor": "test_price",
        "def tip(rate=6):": "test_tip",
        "size: int = 21": "test_cart",
        "return 8": "test_table",
    }
    tried = attempt(lib, tests, *killers, "UNUSED = 100", "return None")
    assert [each.test for each in tried.results[:7]] == [f"test_lib.py::{name}" for name in killers.values()]
    assert tried.statuses == ["killed"] * 7 + ["survived", "killed"]
    assert not tried.notes


@pytest.mark.requirement("AUD-2")
def test_caches_files_and_wide_fixtures_hide_nothing(attempt):
    lib = """
        import functools, pathlib, tempfile

        @functools.cache
        def rate():
            return 5

        def stored():
            for file in (pathlib.Path("stored"), pathlib.Path(tempfile.gettempdir(), "stored")):
                if file.exists():
                    return file.read_text()
                file.write_text("a")
            return file.read_text()

        def connect():
            return 70
    """
    tests = """
        import lib, pytest
        @pytest.fixture(scope="session")
        def connection(): return lib.connect()
        def test_warms(connection): lib.rate()
        def test_rate(): assert lib.rate() == 5
        def test_connection(connection): assert connection == 70
        def test_stored(): assert lib.stored() == "a"
    """
    tried = attempt(lib, tests, "return 6", 'file.write_text("XXa")', "return 71")
    assert [each.test.partition("::")[2] for each in tried.results] == [
        "test_rate",
        "test_stored",
        "test_connection",
    ]
    assert tried.statuses == ["killed"] * 3
    assert not tried.notes


def test_closures_and_generators_made_at_import(attempt):
    lib = """
        def make(a, b):
            def add():
                total = b
                return a + (total or 0)
            return add

        def numbers():
            yield 1

        def nothing():
            return
            yield  # never runs

        add, stream = make(1, 2), numbers()
    """
    tests = """
        import lib
        def test_add(): assert lib.add() == 3
        def test_stream(): assert next(lib.stream) == 1
        def test_nothing(): assert list(lib.nothing()) == []
    """
    assert attempt(lib, tests, "total = None", "yield 2", "pass  # never runs").statuses == ["killed"] * 3


def test_code_that_only_another_process_runs(attempt):
    lib = "def answer():\n    return 42\n\ndef other():\n    return 7\n\nFIRST = [1][0]\n"
    tests = """
        import subprocess, sys
        def test_command():
            assert subprocess.check_output([sys.executable, "-Sc", "import lib; print(lib.answer())"]) == b"42\\n"
    """
    tried = attempt(lib, tests, "return 43", "return 8", "FIRST = [1][1]")
    assert tried.statuses == ["killed", "survived", "error"]
    assert "test_command starts a process" in tried.notes


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_code_that_only_a_child_of_multiprocessing_runs(attempt, method):
    lib = "def triple(n):\n    spare = 1\n    return n * 3\n"
    tests = f"""
        import lib, multiprocessing
        def test_pool():
            with multiprocessing.get_context("{method}").Pool(1) as pool:
                assert pool.map(lib.triple, [2]) == [6]
    """
    tried = attempt(lib, tests, "return n * 4", "spare = 2")
    assert tried.statuses == ["killed", "survived"]
    assert "new process" not in tried.notes


def test_a_test_that_needs_an_earlier_one_kills_nothing_by_failing_alone(attempt):
    lib = "def size():\n    return 5\n"
    tests = """
        import lib, pathlib
        def test_prepares(): pathlib.Path("ready").touch()
        def test_uses(): assert lib.size() and pathlib.Path("ready").exists()
    """
    tried = attempt(lib, tests, "return 6")
    assert tried.statuses == ["survived"]
    assert "test_uses depends on the tests before it" in tried.notes


def test_state_that_earlier_tests_leave(attempt):
    lib = """
        SEEN, MODE, _rates = set(), ["plain"], None

        def remember(name):
            SEEN.add(name)  # add

        def briefly(mode):
            MODE.append(mode)
            MODE.pop()  # pop

        def rate():
            global _rates
            if _rates is None:
                _rates = [5]
            return _rates[0]
    """
    tests = """
        import lib
        def test_masks(): lib.SEEN.add("a")
        def test_remember(): lib.remember("a"); assert "a" in lib.SEEN
        def test_leaks(): lib.briefly("bold")
        def test_mode(): assert lib.MODE == ["plain"]
        def test_initialises(): lib.rate()
        def test_rate(): assert lib.rate() == 5
    """
    # Alone, test_remember would fail without its line; and no test that reaches `pop` notices that it is gone.
    tried = attempt(lib, tests, "pass  # add", "pass  # pop", "_rates = [6]")
    assert tried.statuses == ["survived", "killed", "killed"]
    assert [each.test for each in tried.results[1:]] == ["test_lib.py::test_mode", "test_lib.py::test_rate"]


def test_a_thread_started_at_import(attempt):
    lib = """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1)
        pool.submit(int).result()

        def double(n, spare=0):
            spare = 8
            return pool.submit(lambda: n * 2).result(2)
    """
    tests = "import lib\ndef test_double(): assert lib.double(3) == 6"
    tried = attempt(lib, tests, "return pool.submit(lambda: n * 3).result(2)", "spare = 9")
    assert tried.statuses == ["killed", "survived"]
    assert "starts a thread" in tried.notes


def test_a_file_opened_at_import(attempt):
    lib = "data = open('data.txt')\n\ndef first(spare=0):\n    spare = 1\n    other = 5\n    return data.read()\n"
    tests = "import lib\ndef test_first(): assert lib.first() == 'text'"
    tried = attempt(lib, tests, "spare = 2", "other = 6", more={"data.txt": "text"})
    assert tried.statuses == ["survived", "survived"]
    assert "leaves a file or a socket open" in tried.notes


def test_a_seed_set_at_import_holds(attempt):
    lib = "import random\n\ndef draw():\n    spare = 1\n    return random.random()\n"
    tests = """
        import lib, random
        random.seed(1)
        def test_draw(): assert lib.draw() == random.Random(1).random()
    """
    tried = attempt(lib, tests, "spare = 2", "return None")
    assert tried.statuses == ["survived", "killed"]
    assert not tried.notes


def test_a_module_first_imported_in_a_test(attempt):
    lib = "SIZES = [1]\nFIRST = SIZES[0]\n\ndef size():\n    return 5\n"
    tests = "def test_size():\n    import lib\n    assert lib.size() == 5"
    assert attempt(lib, tests, "return 6", "FIRST = SIZES[1]").statuses == ["killed", "error"]


def test_code_that_a_decorator_rewrites(attempt):
    lib = """
        def renamed(function):
            function.__code__ = function.__code__.replace(co_name="other")
            return function

        @renamed
        def size():
            return 5
    """
    assert attempt(lib, "import lib\ndef test_size(): assert lib.size() == 5", "return 6").statuses == [
        "killed"
    ]


def test_a_test_that_cannot_be_traced(attempt):
    tests = "import lib, sys\ndef test_size(): assert lib.size() == 5 and not sys.gettrace()"
    tried = attempt("def size():\n    return 5\n", tests, "return 6")
    assert tried.statuses == ["killed"]
    assert "new process" in tried.notes


def test_a_file_in_another_encoding_with_windows_line_ends(attempt):
    lib = "# coding: latin-1\r\ndef name():\r\n    return 'é' * 2\r\n\r\ndef spare():\r\n    return 'ü' and 1\r\n"
    tests = "import lib\ndef test_name(): assert lib.name() == 'éé' and lib.spare()"
    tried = attempt(lib.encode("latin-1"), tests, "return 'é' * 3", "return 'ü' and 2")
    assert tried.statuses == ["killed", "survived"]
