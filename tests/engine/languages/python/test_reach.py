import pytest
from specloop.engine.languages.python.codebase import Codebase
from specloop.engine.languages.python.reach import is_affected

TWICE = (
    "def fee(gold):\n    if gold:\n        from gold import rate\n    else:\n        from basic import rate\n"
)


def affected(tmp_path, target, changed, sources=(), **others):
    files = {"fee.py": target, "gold.py": "", "basic.py": "", "terms.md": "", "rates.json": ""}
    files |= {f"{name}.py": text for name, text in others.items()}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return is_affected(Codebase(tmp_path, files, ["."], {}), ["fee.py"], sources, [], [changed])


@pytest.mark.parametrize(
    ("target", "changed"),
    [
        (TWICE, "gold.py"),
        (TWICE, "basic.py"),
        ("from importlib import import_module", "gold.py"),
        ("rate = __import__(tier)", "gold.py"),
        ("import subprocess", "gold.py"),
        ("import django", "gold.py"),
        ("def fee(:", "gold.py"),
        ("terms = open('terms.md')", "terms.md"),
        ("", "rates.json"),
        ("", "deleted.py"),
    ],
)
def test_what_may_bear_on_the_code_counts(tmp_path, target, changed):
    assert affected(tmp_path, target, changed)


def test_imports_of_generated_tests_and_of_a_conftest_count(tmp_path):
    assert affected(tmp_path, "", "gold.py", sources=["from gold import rate"])
    assert affected(tmp_path, "", "gold.py", conftest="import gold")


@pytest.mark.parametrize("changed", ["gold.py", "terms.md"])
def test_what_plain_imports_cannot_reach_does_not(tmp_path, changed):
    assert not affected(
        tmp_path, "import math\nfrom basic import rate", changed, sources=["import pytest, fee"]
    )
