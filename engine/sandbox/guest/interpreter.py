"""Describe this interpreter (`base`, `installed`, or both as `packages`), store Hypothesis's tables in its
environment (`tables VENV`), or lend its packages to a new environment and describe that (`borrow VENV`).
"""

from __future__ import annotations

import hashlib
import json
import os
import platform
import re
import site
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

SCRIPT = """#!/usr/bin/env python
import sys
from contextlib import suppress
from importlib.metadata import EntryPoint
sys.exit(EntryPoint(name="", value={value!r}, group="").load()())
"""


def base() -> dict:
    prefix = Path(sys.base_prefix)
    # Not the whole prefix, which may be a home folder's .local.
    names = [
        "bin",
        "lib",
        "lib64",
        "include",
        *(["share", "ssl"] if (prefix / "conda-meta").exists() else []),
    ]
    executable = Path(sys.executable).resolve()
    if sys.prefix != sys.base_prefix and Path(sys.prefix).resolve() in executable.parents:  # venv --copies
        executable = (prefix / "bin" / f"python{sys.version_info[0]}.{sys.version_info[1]}").resolve()
    folders = {root / name for root in (prefix, prefix.resolve()) for name in names} | {executable}
    return {
        "executable": sys.executable,
        "base_executable": str(executable),
        "python_version": platform.python_version(),
        "base_folders": sorted(str(folder) for folder in folders if folder.exists()),
    }


def package_folders() -> list[str]:
    known = {*site.getsitepackages(), site.getusersitepackages()}
    return [folder for folder in sys.path if folder in known and Path(folder).is_dir()]


def distributions() -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    for distribution in metadata.distributions(path=package_folders()):
        if "Name" in distribution.metadata:
            found.setdefault(plain_name(distribution), distribution)
    return dict(sorted(found.items()))


def plain_name(distribution: metadata.Distribution) -> str:
    return re.sub(r"[-_.]+", "-", distribution.metadata["Name"] or "").lower()


def origin(distribution: metadata.Distribution) -> dict:
    return json.loads(distribution.read_text("direct_url.json") or "{}")


def is_editable(distribution: metadata.Distribution) -> bool:
    return origin(distribution).get("dir_info", {}).get("editable", False)


def content_hash(distribution: metadata.Distribution) -> str:
    lines = (distribution.read_text("RECORD") or "").splitlines()
    code = sorted(line for line in lines if ".dist-info/" not in line and not line.startswith(".."))
    return hashlib.sha256("\n".join(code).encode()).hexdigest()


def packages() -> dict:
    found = distributions()
    kept = {name: each for name, each in found.items() if not is_editable(each)}
    return {
        "python_version": platform.python_version(),
        "packages": {name: each.version for name, each in kept.items()},
        "origins": {name: content_hash(each) for name, each in kept.items() if origin(each)},
        "editable": sorted(found.keys() - kept.keys()),
    }


def borrow(venv: Path) -> None:
    """Link to everything installed but editable installs, which would lead to code outside the copy."""
    executable = Path(base()["base_executable"])
    version = f"python{sys.version_info[0]}.{sys.version_info[1]}"
    library = venv / "lib" / (version + ("t" if "t" in sys.abiflags else "")) / "site-packages"
    library.mkdir(parents=True)
    (venv / "bin").mkdir()
    (venv / "pyvenv.cfg").write_text(f"home = {executable.parent}\ninclude-system-site-packages = false\n")
    for name in ("python", "python3", version):
        (venv / "bin" / name).symlink_to(executable)
    hidden = {"__pycache__", "easy-install.pth"}
    for distribution in distributions().values():
        if is_editable(distribution):
            hidden |= {file.parts[0] for file in distribution.files or []}
            continue
        for point in distribution.entry_points:
            script = venv / "bin" / Path(point.name).name
            if point.group == "console_scripts" and not script.exists():
                script.write_text(SCRIPT.format(value=point.value))
                script.chmod(0o755)
    for folder in package_folders():
        for entry in Path(folder).iterdir():
            if entry.name not in hidden:
                hidden.add(entry.name)
                (library / entry.name).symlink_to(entry)


def store_unicode_tables(venv: Path) -> None:
    """Hypothesis takes seconds to work these out for `text()`, and no job could keep them for the next."""
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(venv / "hypothesis")
    with suppress(Exception):  # it is missing, or too old: jobs are only slower
        from hypothesis import strategies

        strategies.text().validate()
    for path in (venv / "hypothesis").glob("**/*"):
        path.chmod(0o755)


if __name__ == "__main__":
    if sys.argv[1] == "base":
        print(json.dumps(base()))
    elif sys.argv[1] == "packages":
        print(json.dumps({**base(), **packages(), "package_folders": package_folders()}))
    elif sys.argv[1] == "installed":
        print(json.dumps(packages()))
    elif sys.argv[1] == "tables":
        store_unicode_tables(Path(sys.argv[2]))
    else:
        os.umask(0o022)
        borrow(Path(sys.argv[2]))
        store_unicode_tables(Path(sys.argv[2]))
        print(json.dumps(packages()))
