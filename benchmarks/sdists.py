"""Source distributions from the package index, which hold a package's tests and manual."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path


def unpack(package: str, folder: Path) -> Path:
    """`package` is NAME==VERSION. pip runs its build backend to read its name."""
    with tempfile.TemporaryDirectory() as downloads:
        options = ["--quiet", "--no-deps", "--no-binary", package.partition("=")[0], "--dest", downloads]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, package], check=True)
        with tarfile.open(next(Path(downloads).glob("*.tar.gz"))) as archive:
            archive.extractall(folder, filter="data")
            return folder / archive.getnames()[0].partition("/")[0]
