"""The one rule for which files are tests. Paths are POSIX, from the project's root.

`patterns` is pytest's `python_files` setting, which adds to the usual names.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase

_USUAL_NAMES = ("test_*.py", "*_test.py", "tests.py")  # the last is Django's
TEST_FOLDERS = {"tests", "test"}
_TOP_FOLDERS = {"testing", "features"}  # deeper down, these names often belong to the product


def is_test_module(path: str, patterns: Sequence[str] = ()) -> bool:
    """Whether tests are looked for in this file."""
    # A project that collects every file, usually for its doctests, does not say which files are its tests.
    globs = [*_USUAL_NAMES, *(glob for glob in patterns if glob not in ("*", "*.py"))]
    name = path.rpartition("/")[2]
    return name.endswith(".py") and any(
        fnmatchcase(f"/{path}", f"*/{each}") if "/" in each else fnmatchcase(name, each) for each in globs
    )


def is_test_file(path: str, patterns: Sequence[str] = ()) -> bool:
    """Whether the file belongs to the tests: a test module, a conftest.py, or any file in a test folder."""
    *folders, name = path.split("/")
    return (
        name == "conftest.py"
        or is_test_module(path, patterns)
        or not TEST_FOLDERS.isdisjoint(folders)
        or not _TOP_FOLDERS.isdisjoint(folders[:1])
    )
