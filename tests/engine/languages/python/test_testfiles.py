import pytest
from specloop.engine.languages.python.testfiles import is_test_file, is_test_module


@pytest.mark.parametrize(
    ("path", "python_files", "module", "file"),
    [
        ("test_a.py", [], True, True),
        ("shop/a_test.py", [], True, True),
        ("shop/tests.py", [], True, True),
        ("shop/check_a.py", ["check_*.py"], True, True),
        ("shop/checks/a.py", ["checks/*.py"], True, True),
        ("shop/conftest.py", [], False, True),
        ("shop/test/helpers.py", [], False, True),
        ("tests/test_data.json", [], False, True),
        ("features/steps/cart.py", [], False, True),
        ("shop/features/cart.py", [], False, False),
        ("shop/check_a.py", [], False, False),
        ("shop/latest.py", ["*.py"], False, False),
    ],
)
def test_which_files_are_tests(path, python_files, module, file):
    assert (is_test_module(path, python_files), is_test_file(path, python_files)) == (module, file)
