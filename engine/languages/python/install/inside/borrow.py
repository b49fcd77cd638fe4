"""Lend an interpreter's packages to a new environment."""

from __future__ import annotations

import sys
from pathlib import Path

from .interpreter import base, distributions, is_editable

SCRIPT = """#!/usr/bin/env python
import sys
from importlib.metadata import EntryPoint
sys.exit(EntryPoint(name="", value={value!r}, group="").load()())
"""


def borrow(venv: Path, folders: list[str]) -> None:
    """Link to everything installed but editable installs, which would lead to code outside the copy."""
    executable = Path(base()["executable"])
    version = f"python{sys.version_info[0]}.{sys.version_info[1]}"
    library = venv / "lib" / (version + ("t" if "t" in sys.abiflags else "")) / "site-packages"
    library.mkdir(parents=True)
    (venv / "bin").mkdir()
    (venv / "pyvenv.cfg").write_text(f"home = {executable.parent}\ninclude-system-site-packages = false\n")
    for name in ("python", "python3", version):
        (venv / "bin" / name).symlink_to(executable)
    hidden = {"__pycache__", "easy-install.pth"}
    for distribution in distributions(folders).values():
        if is_editable(distribution):
            hidden |= {file.parts[0] for file in distribution.files or []}
            continue
        for point in distribution.entry_points:
            script = venv / "bin" / Path(point.name).name
            if point.group == "console_scripts" and not script.exists():
                script.write_text(SCRIPT.format(value=point.value))
                script.chmod(0o755)
    for folder in folders:
        for entry in Path(folder).iterdir():
            if entry.name not in hidden:
                hidden.add(entry.name)
                (library / entry.name).symlink_to(entry)
