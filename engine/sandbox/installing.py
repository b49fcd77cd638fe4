"""The job that installs dependencies, and the environment that results. The same in every back end."""

import json
import os
import re
import ssl
from functools import cache
from pathlib import Path
from typing import Literal

from packaging.specifiers import SpecifierSet
from pydantic import ValidationError

from ..errors import InputError
from ..records import Record, digest
from .interface import Completed, Environment, InstallError, Job, Limits
from .project.records import Needs, Project

GUEST = Path(__file__).parent / "guest"
NOTHING_INSTALLED = Environment(digest="", location="", python_version="", packages={}, source_roots=[])
LIMITS = Limits(seconds=1800, memory_mb=16384, processes=2048, disk_mb=16384, output_bytes=20_000)

Step = Literal["wheels", "finish", "everything"]
"""`wheels` builds nothing and leaves `finish` to compile and list; `everything` does all of it."""

_ADDRESSES = {
    "UV_DEFAULT_INDEX": ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"),
    "PIP_INDEX_URL": ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"),
    "UV_INDEX": ("UV_INDEX", "UV_EXTRA_INDEX_URL", "PIP_EXTRA_INDEX_URL"),
    "http_proxy": ("http_proxy", "HTTP_PROXY"),
    "https_proxy": ("https_proxy", "HTTPS_PROXY"),
    "no_proxy": ("no_proxy", "NO_PROXY"),
}


class Installed(Record):
    python_version: str
    packages: dict[str, str]
    origins: dict[str, str] = {}
    """Content hashes of packages from a path or a URL, whose version does not identify them."""
    editable: list[str] = []
    tier: int = 0
    folders: list[str] = []
    """What the interpreter needs to read on the host."""


@cache
def recipe() -> str:
    """Changes with the way environments are made."""
    return digest(_scripts())


def job(step: Step, needs: Needs, python: str, venv: str, uv: str | None, downloads: str | None) -> Job:
    plan = {"step": step, "needs": needs.model_dump(), "venv": venv, "uv": uv}
    inputs = _scripts() | {"plan.json": json.dumps(plan).encode()}
    if certificates := ssl.get_default_verify_paths().cafile:
        public = rb"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----"
        inputs["certificates.pem"] = b"\n".join(
            re.findall(public, Path(certificates).read_bytes(), re.DOTALL)
        )
    variables = {
        "UV_NO_CONFIG": "1",
        "UV_NO_PROGRESS": "1",
        "UV_LINK_MODE": "copy",
        "UV_PYTHON_DOWNLOADS": "never",
        "PYTHONPATH": "",
        # The copy has no .git to take a version from.
        "SETUPTOOLS_SCM_PRETEND_VERSION": "0.0.0" if needs.local_files else "",
        "PBR_VERSION": "0.0.0" if needs.local_files else "",
        "UV_CACHE_DIR": downloads,
    }
    return Job(
        argv=["/bin/sh", "-c", 'exec "$0" -I -S "$SPECLOOP_EXCHANGE/install.py"', python],
        inputs=inputs,
        outputs=["report.json"],
        env={name: value for name, value in variables.items() if value} | _addresses(),
        limits=LIMITS,
    )


def result(done: Completed, folders: list[str], notes: list[str]) -> Installed:
    if done.timed_out:
        raise InstallError(
            f"installing the project's dependencies took over {LIMITS.seconds / 60:.0f} minutes"
        )
    try:
        installed = Installed.model_validate_json(done.outputs.get("report.json", b""))
    except ValidationError as error:
        said = "\n".join([*done.output.strip().splitlines()[-25:], *notes])
        raise InstallError(
            f"the project's dependencies could not be installed:\n{printable(said)}\n"
            "To use packages that you have installed yourself, name their interpreter with --python."
        ) from error
    # The report was written where the project's build code ran, so it does not choose what jobs may read.
    return installed.model_copy(update={"folders": folders})


def require_pytest(python: str, packages: dict[str, str]) -> None:
    if "pytest" not in packages:
        raise InputError(f"{python} has no pytest; install pytest and hypothesis there, or drop --python")


def environment(
    back_end: str, location: str, installed: Installed, project: Project, *, borrowed: bool
) -> Environment:
    contents = installed.model_dump(include={"python_version", "packages", "origins"})
    notes = _borrowing_notes(installed, project) if borrowed else _install_notes(installed, project)
    if not SpecifierSet(project.requires_python).contains(installed.python_version, prereleases=True):
        notes.append(
            f"The project asks for Python {project.requires_python}, not {installed.python_version}."
        )
    return Environment(
        digest=digest(back_end, contents, project.source_roots, project.install_files, project.build_files),
        location=location,
        python_version=installed.python_version,
        packages=installed.packages,
        source_roots=project.source_roots,
        renamed_packages=project.renamed_packages,
        install_files=project.install_files,
        build_files=project.build_files,
        notes=[printable(note) for note in notes],
    )


def printable(text: str) -> str:
    return "".join(letter for letter in text if letter.isprintable() or letter == "\n")


def _install_notes(installed: Installed, project: Project) -> list[str]:
    notes = list(project.notes)
    if failed := project.needs.tiers[: max(0, installed.tier)]:
        notes.append(f"The {' and '.join(tier.name for tier in failed)} dependencies did not install.")
    pins = set(project.needs.pins)
    locked = {pin.partition("==")[0] for pin in pins}
    moved = [
        f"{name} {version}"
        for name, version in installed.packages.items()
        if name in locked and f"{name}=={version}" not in pins
    ]
    if moved:
        notes.append(f"The lock file could not be followed for {', '.join(moved)}.")
    return notes


def _borrowing_notes(installed: Installed, project: Project) -> list[str]:
    notes = []
    if "hypothesis" not in installed.packages:
        notes.append("The named interpreter has no Hypothesis, so property tests cannot run.")
    if others := sorted(set(installed.editable) - set(project.names)):
        notes.append(f"Editable installs are not visible in the sandbox: {', '.join(others)}.")
    return notes


def _scripts() -> dict[str, bytes]:
    return {name: (GUEST / name).read_bytes() for name in ("install.py", "interpreter.py")}


def _addresses() -> dict[str, str]:
    """The user's index and proxy, without the credentials or query that their URLs may hold."""
    found = {}
    for name, sources in _ADDRESSES.items():
        if value := next(filter(None, map(os.environ.get, sources)), None):
            found[name] = re.sub(r"[^/\s]*@|\?\S*", "", value)
    return found
