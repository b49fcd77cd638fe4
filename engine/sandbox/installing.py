"""The job that installs dependencies, and the environment that results. The same in every back end."""

import json
import os
import re
import ssl
import time
from functools import cache
from pathlib import Path
from typing import Literal

from packaging.specifiers import SpecifierSet
from pydantic import ValidationError

from ..base.errors import InputError
from ..base.records import Record, digest
from ..core.sandbox import Completed, Environment, InstallError, Job, Limits
from .project.records import Needs, Packaging

GUEST = Path(__file__).parent / "guest"
NOTHING_INSTALLED = Environment(digest="", location="", python_version="", packages={}, source_roots=[])
LIMITS = Limits(seconds=1800, memory_mb=16384, processes=2048, disk_mb=16384, output_bytes=20_000)

Step = Literal["wheels", "finish", "everything"]
"""`wheels` builds nothing and leaves `finish` to compile and list; `everything` does all of it."""

# How long an install that fell short is kept before it is tried again.
RETRY_SECONDS = 24 * 3600
NETWORK_RETRY_SECONDS = 600

_SCRIPTS = ("__init__", "dependencies", "install", "interpreter", "warm_up")
_START = (
    "import os, runpy, sys; sys.path.append(os.environ['SPECLOOP_EXCHANGE']); "
    "runpy.run_module('guest.install', run_name='__main__')"
)
_NETWORK_TROUBLE = re.compile(
    r"(?i)failed to (fetch|clone|download(?! and build))|git operation|connect|network|timed? ?out"
    r"|dns|urlopen|name resolution|resolve host|http\S* (status|error)|\bssl|certificate"
)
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
    missing: dict[str, str] = {}
    """Why each requirement that was left out did not install."""
    failed_commands: dict[str, str] = {}
    retry_at: float | None = None
    """For an install that fell short."""
    addresses: dict[str, str] = {}
    """The indexes and proxies that it tried."""
    folders: list[str] = []
    """What the interpreter needs to read on the host."""

    @property
    def contents(self) -> str:
        shortfalls = [*self.missing, *self.failed_commands]
        return digest(self.python_version, self.packages, self.origins, shortfalls)

    @property
    def is_due_a_retry(self) -> bool:
        return self.retry_at is not None and (time.time() >= self.retry_at or self.addresses != _addresses())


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
        argv=[python, "-I", "-S", "-c", _START],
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
    return installed.model_copy(
        update={
            "folders": folders,
            "retry_at": _retry_time([*installed.missing.values()], bool(installed.failed_commands)),
            "addresses": _addresses(),
            "missing": {name: _gist(said) for name, said in installed.missing.items()},
            "failed_commands": {name: _gist(said) for name, said in installed.failed_commands.items()},
        }
    )


def _retry_time(reasons: list[str], command_failed: bool) -> float | None:
    if command_failed or any(map(_NETWORK_TROUBLE.search, reasons)):
        return time.time() + NETWORK_RETRY_SECONDS
    return time.time() + RETRY_SECONDS if reasons else None


def _gist(said: str) -> str:
    """The start, where uv says what failed, and the end, where a build says why."""
    text = " ".join(re.sub(r"(?s)\n\s*(hint|help): .*|[\xd7\u2500-\u25ff]", "", said).split())
    text = _without_credentials(text)
    return text if len(text) <= 320 else f"{text[:140]} ... {text[-170:]}"


def _without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def require_pytest(python: str, packages: dict[str, str]) -> None:
    if "pytest" not in packages:
        raise InputError(f"{python} has no pytest; install pytest and hypothesis there, or drop --python")


def environment(
    back_end: str, location: str, installed: Installed, project: Packaging, *, borrowed: bool
) -> Environment:
    notes = _borrowing_notes(installed, project) if borrowed else _install_notes(installed, project)
    if not SpecifierSet(project.requires_python).contains(installed.python_version, prereleases=True):
        notes.append(
            f"The project asks for Python {project.requires_python}, not {installed.python_version}."
        )
    return Environment(
        digest=digest(
            back_end, installed.contents, project.source_roots, project.install_files, project.build_files
        ),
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


def _install_notes(installed: Installed, project: Packaging) -> list[str]:
    notes = list(project.notes)
    for line, reason in installed.missing.items():
        kinds = [tier.name for tier in project.needs.tiers if line in tier.requirements]
        what = " ".join([*kinds[-1:], "dependency", _without_credentials(line)])
        notes.append(f"The {what} did not install, so tests that need it cannot run. {reason}")
    notes += [
        f"The `install` command {line!r} failed: {said}" for line, said in installed.failed_commands.items()
    ]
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


def _borrowing_notes(installed: Installed, project: Packaging) -> list[str]:
    notes = []
    if project.needs.commands:
        notes.append("The project's `install` command was not run, since --python names the packages to use.")
    if "hypothesis" not in installed.packages:
        notes.append("The named interpreter has no Hypothesis, so property tests cannot run.")
    if others := sorted(set(installed.editable) - set(project.names)):
        notes.append(f"Editable installs are not visible in the sandbox: {', '.join(others)}.")
    return notes


def _scripts() -> dict[str, bytes]:
    return {f"guest/{name}.py": (GUEST / f"{name}.py").read_bytes() for name in _SCRIPTS}


def _addresses() -> dict[str, str]:
    """The user's index and proxy, without the credentials or query that their URLs may hold."""
    found = {}
    for name, sources in _ADDRESSES.items():
        if value := next(filter(None, map(os.environ.get, sources)), None):
            found[name] = re.sub(r"[^/\s]*@|\?\S*", "", value)
    return found
