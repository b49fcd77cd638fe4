"""The real packages on which the mutation engine is checked and timed. Nothing of theirs is kept here."""

import subprocess
import sys
import tarfile
from pathlib import Path

from uv import find_uv_bin

# name: (version, where its tests are)
PACKAGES = {"inflection": ("0.5.1", "test_inflection.py"), "tinydb": ("4.9.0", "tests")}
TEST_TOOLS = ["pytest==9.2.0", "pyyaml"]


def fetch(name: str, folder: Path) -> Path:
    """Unpacks the source distribution, which has the tests. pip runs its build backend to read its name."""
    version = PACKAGES[name][0]
    download = ["download", "--quiet", "--no-deps", "--no-binary", name, "--dest", str(folder)]
    subprocess.run([sys.executable, "-m", "pip", *download, f"{name}=={version}"], check=True)
    with tarfile.open(folder / f"{name}-{version}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / f"{name}-{version}"


def make_environment(folder: Path, *more: str) -> Path:
    """Returns its interpreter."""
    python = folder / "bin" / "python"
    subprocess.run([find_uv_bin(), "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install = ["pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    subprocess.run([find_uv_bin(), *install, *TEST_TOOLS, *more], check=True)
    return python
