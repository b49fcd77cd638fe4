"""Do once, in a new environment, the slow work that every job would otherwise repeat."""

from __future__ import annotations

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from .dependencies import EXCHANGE, write

WARM_UP = """
from hypothesis import given, stateful, strategies

@given(strategies.integers())
def test_that_loads_what_reports_a_failure(number):
    assert number < 1
"""


def warm_up(venv: Path, library: Path) -> None:
    with ThreadPoolExecutor() as pool:
        pool.submit(store_unicode_tables, venv)
        compile_packages(f"{venv}/bin/python", sorted(library.iterdir()))
        compile_plugins(f"{venv}/bin/python")


def store_unicode_tables(venv: Path) -> None:
    """Hypothesis takes seconds to work these out for `text()`. If this fails, jobs are only slower."""
    code = "from hypothesis import strategies; strategies.text().validate()"
    variables = os.environ | {"HYPOTHESIS_STORAGE_DIRECTORY": str(venv / "hypothesis")}
    subprocess.run([venv / "bin" / "python", "-IBc", code], env=variables, capture_output=True)
    for path in (venv / "hypothesis").glob("**/*"):
        path.chmod(0o755)


def compile_packages(python: str, paths: list[Path]) -> None:
    """Failures do not count: some packages ship files that are not meant to compile."""
    command = [python, "-IWignore", "-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash"]
    count = min(os.cpu_count() or 1, 8, len(paths))
    for worker in [subprocess.Popen([*command, *paths[index::count]]) for index in range(count)]:
        worker.wait()


def compile_plugins(python: str) -> None:
    """pytest rewrites its plugins, Hypothesis too, into bytecode of its own. Else every job would."""
    test = write("test_warm_up.py", [WARM_UP])
    with suppress(subprocess.TimeoutExpired):
        subprocess.run([python, "-I", "-m", "pytest", test], cwd=EXCHANGE, capture_output=True, timeout=120)
