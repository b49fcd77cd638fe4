"""What every sandbox back end offers."""

from pathlib import Path
from typing import Protocol

from ..base.errors import InfrastructureError, PassingFault
from ..base.records import Record


class SandboxError(PassingFault):
    """The sandbox itself failed. A command that fails inside it is a result, not an error."""


class InstallError(InfrastructureError):
    """The project's dependencies could not be installed."""


class Origin(Record):
    """Where a copy came from, to tell what only the sandbox lacks. No job is given any of it."""

    root: Path
    tree: Path
    """The copy as it was first made, before any agent's changes."""
    withheld: list[str]
    """specloop's own files, which each trial lays over the copy as it needs them."""
    shell: list[str]
    """The names of the user's variables."""
    dotenv: list[str]
    """The names of the variables in the project's `.env` files."""


class Tree(Record):
    """An unchanging copy of a project's files, outside the project."""

    folder: Path
    digest: str
    release: str | None = None
    """The nearest git tag, for projects that take their version from git."""
    origin: Origin | None = None


class Wishes(Record):
    """What a project wants installed, beyond what its packaging files lead to."""

    commands: list[str] = []
    extras: list[str] = []
    groups: list[str] = []
    folder: str = "."
    """Where the project is in the tree, if that also holds other parts of its repository."""


class Data(Record):
    """Folders of the project that jobs see read-only."""

    tree: Tree
    folders: list[str]


class Neighbours(Record):
    """Packages from elsewhere in the project's repository. Paths are from the repository's root."""

    tree: Tree
    source_roots: list[str]
    build_files: dict[str, str]


class Environment(Record):
    """An interpreter with pytest, Hypothesis and the project's dependencies, but not the project's code."""

    digest: str
    """Covers the back end, the interpreter and every installed package."""
    location: str
    """Where its back end finds it: an interpreter's path, or an image."""
    python_version: str
    packages: dict[str, str]
    source_roots: list[str]
    """Folders of the tree that are on PYTHONPATH in every job, such as "src" and "."."""
    renamed_packages: dict[str, str] = {}
    """Folders by import name, for packages that no source root leads to."""
    install_files: dict[str, str] = {}
    """What installing the project would add besides its code: package metadata and console scripts."""
    build_files: dict[str, str] = {}
    """Files that a build would write into the tree, such as a `_version.py`."""
    variables: dict[str, str] = {}
    data: Data | None = None
    neighbours: Neighbours | None = None
    notes: list[str] = []
    """Where this differs from what the project asked for, to be told to the user."""


class Limits(Record):
    seconds: float = 120
    memory_mb: int = 2048
    processes: int = 256
    output_bytes: int = 1_000_000
    disk_mb: int = 1024
    returned_bytes: int = 64_000_000
    """For outputs and changes together."""


class Job(Record):
    """One command, run in a writable copy of the tree, which is its working directory.

    $SPECLOOP_EXCHANGE names a writable folder outside the copy, which starts with `inputs`.
    """

    argv: list[str]
    """`python` on PATH is the environment's interpreter."""
    overlay: dict[str, bytes | None] = {}
    """Files laid over the copy first; None removes one."""
    inputs: dict[str, bytes] = {}
    outputs: list[str] = []
    """Files to bring back from the exchange folder, after a time-out too."""
    return_changes: bool = False
    env: dict[str, str] = {}
    limits: Limits = Limits()


class Completed(Record):
    exit_code: int
    timed_out: bool
    output: str
    """Stdout and stderr together; the middle is cut past the limit."""
    outputs: dict[str, bytes] = {}
    changes: dict[str, bytes | None] = {}
    """With `return_changes`: regular files that the command wrote, and None for those it removed."""
    left_behind: list[str] = []
    """Outputs and changes that were past `returned_bytes`."""
    seconds: float


class Sandbox(Protocol):
    name: str
    caveat: str | None
    """What this back end does not guard on this machine, to be told to the user."""

    def prepare(self, tree: Tree, python: str | None = None, wishes: Wishes | None = None) -> Environment:
        """Install the tree's dependencies once per lock hash, or take them from the named interpreter."""
        ...

    def run(self, environment: Environment, tree: Tree, job: Job) -> Completed:
        """Safe to call from several threads."""
        ...

    def close(self) -> None:
        """End all that is still running. Later calls to `run` raise SandboxError."""
        ...
