import pytest
from specloop.engine.languages.python.splice import splice


def loaded(original, replacement):
    names = {}
    exec(splice(original, ["fee"], replacement), names)
    return names


USERS = "def fee():\n    return 'old'\n\n\ndef other():\n    return {use}\n"


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    ("theirs", "ours", "use", "values"),
    [
        ("def _rate():\n    return 1\n", "def _rate():\n    return 2\n", "_rate()", (2, 1)),
        ("RATE = 1\n", "RATE: int = 2\n", "RATE", (2, 1)),
        ("class _Rate:\n    n = 1\n", "class _Rate:\n    n = 2\n", "_Rate.n", (2, 1)),
        ("from math import floor as cut\n", "from math import ceil as cut\n", "cut(1.5)", (2, 1)),
        ("import time\n", "from time import time\n", "callable(time)", (True, False)),
    ],
)
def test_each_side_keeps_its_own_helper(theirs, ours, use, values, is_first):
    users = USERS.format(use=use)
    names = loaded(theirs + users if is_first else users + theirs, f"{ours}def fee():\n    return {use}\n")
    assert (names["fee"](), names["other"]()) == values


def test_renaming_leaves_locals_arguments_and_fields_alone():
    replacement = """
rate = 2
class _Box:
    rate = 3
    def get(self):
        return rate
def _bump():
    global rate
    rate += 10
def fee(rate=rate):
    _bump()
    return rate, _Box.rate, _Box().get(), (lambda rate: rate)(rate=4)
"""
    names = loaded("def fee():\n    pass\nrate = 1\n", replacement)
    assert (names["fee"](), names["fee"](rate=5)[0], names["rate"]) == ((2, 3, 12, 4), 5, 1)


def test_a_public_class_is_the_one_that_tests_import():
    names = loaded(
        "def fee():\n    pass\nclass Late(Exception):\n    days = 1\n",
        "class Late(Exception):\n    days = 2\ndef fee():\n    return Late()\n",
    )
    assert (type(names["fee"]()), names["Late"].days) == (names["Late"], 2)


@pytest.mark.parametrize(
    "replacement", ["def _two():\n    return 2\ndef fee():\n    return _two()", "fee = lambda: 2"]
)
def test_no_branch_keeps_the_projects_definition(replacement):
    original = "if True:\n    def fee():\n        return 1\nelse:\n    def fee():\n        return 0\n"
    assert loaded(original, replacement)["fee"]() == 2
