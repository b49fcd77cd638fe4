"""The real packages on which the mutation engine is checked and timed. Nothing of theirs is kept here."""

import subprocess
import sys
from pathlib import Path

from sdists import unpack
from uv import find_uv_bin

# name: (version, where its tests are)
PACKAGES = {"inflection": ("0.5.1", "test_inflection.py"), "tinydb": ("4.9.0", "tests")}
TEST_TOOLS = ["pytest==9.2.0", "pyyaml"]


def fetch(name: str, folder: Path) -> Path:
    return unpack(f"{name}=={PACKAGES[name][0]}", folder)


def make_environment(folder: Path, *more: str) -> Path:
    """Returns its interpreter."""
    python = folder / "bin" / "python"
    subprocess.run([find_uv_bin(), "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install = ["pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    subprocess.run([find_uv_bin(), *install, *TEST_TOOLS, *more], check=True)
    return python
