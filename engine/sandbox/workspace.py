"""A job's scratch folder: what goes in, and what may come out. The same in every back end."""

import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from ..base.errors import InputError
from ..core.sandbox import Completed, Data, Environment, Job, Limits, Tree
from .tree import MAX_FILES, is_tool_litter, walk

SCRATCH = "/sandbox"
"""Where jobs see the scratch folder, if the back end can choose."""
VENV = "/opt/environment"
DATA = "/opt/data"
NEIGHBOURS = "repository"
"""The folder beside the project's copy that holds the packages from elsewhere in its repository."""
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_FOLDERS = ("project", "exchange", "home", "home/.hypothesis", "tmp", "installed")
_KILLED = 137


def variables(environment: Environment, job: Job, scratch: str, venv: str, tmp: str) -> dict[str, str]:
    roots = [str(PurePosixPath(scratch, "project", root)) for root in environment.source_roots]
    if neighbours := environment.neighbours:
        roots += [str(PurePosixPath(scratch, NEIGHBOURS, root)) for root in neighbours.source_roots]
    defaults = {"USER": "sandbox", "LANG": "C.UTF-8"}
    own = {
        "PATH": f"{scratch}/installed/bin:{venv}/bin:{SYSTEM_PATH}",
        "PYTHONPATH": ":".join([*roots, f"{scratch}/installed"]),
        # Bytecode is checked by size and whole seconds, so it would outlive a quick edit.
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
        "SPECLOOP_EXCHANGE": f"{scratch}/exchange",
        "HOME": f"{scratch}/home",
        "HYPOTHESIS_STORAGE_DIRECTORY": f"{scratch}/home/.hypothesis",
        "TMPDIR": tmp,
    }
    return defaults | environment.variables | own | job.env


def rlimits(limits: Limits) -> dict[str, int]:
    # Not RLIMIT_AS, which counts the address space that threads reserve and never use.
    return {"RLIMIT_CORE": 0, "RLIMIT_DATA": limits.memory_mb << 20, "RLIMIT_FSIZE": limits.disk_mb << 20}


def check(job: Job) -> None:
    for path in (*job.overlay, *job.inputs, *job.outputs):
        if "\0" in path or any(part in ("", ".", "..") for part in path.split("/")):
            raise InputError(f"{path!r} is not a plain relative path inside the sandbox's copy")
    words = [*job.argv, *job.env, *job.env.values()]
    if not job.argv or any("\0" in word for word in words) or any(not n or "=" in n for n in job.env):
        raise InputError("a job needs a command, and arguments and variables that a process can be given")


def overlay_of(environment: Environment, job: Job) -> dict[str, bytes | None]:
    return {path: text.encode() for path, text in environment.build_files.items()} | job.overlay


def fill(scratch: Path, environment: Environment, tree: Tree, job: Job, venv: str, data: str | None) -> None:
    """`data` is where the job sees the shared copy of the data. With None it gets a copy of its own."""
    for name in _FOLDERS:
        (scratch / name).mkdir(exist_ok=True)
    (scratch / "home/.hypothesis/unicode_data").symlink_to(f"{venv}/hypothesis/unicode_data")
    _copy(str(tree.folder), str(scratch / "project"))
    for path, content in overlay_of(environment, job).items():
        _put(scratch / "project", path, content)
    for path, content in job.inputs.items():
        _put(scratch / "exchange", path, content)
    for path, text in environment.install_files.items():
        _put(scratch / "installed", path, text.encode())
        (scratch / "installed" / path).chmod(0o755)
    if neighbours := environment.neighbours:
        (scratch / NEIGHBOURS).mkdir()
        _copy(str(neighbours.tree.folder), str(scratch / NEIGHBOURS))
        for path, text in neighbours.build_files.items():
            _put(scratch / NEIGHBOURS, path, text.encode())
    if environment.data:
        _link_data(scratch, environment.data, data)


def _link_data(scratch: Path, data: Data, place: str | None) -> None:
    """Comes last, since these links lead out of the copy and nothing may be written through them."""
    if place is None:
        place = str(scratch / "data")
        shutil.copytree(data.tree.folder, place, symlinks=True)
    project = scratch / "project"
    for folder in data.folders:
        parents = [project / parent for parent in PurePosixPath(folder).parents]
        if any(parent.is_symlink() or parent.is_file() for parent in parents):
            raise InputError(f"a file or link is in the way of the data folder {folder!r}")
        _put(project, folder, None)
        parents[0].mkdir(parents=True, exist_ok=True)
        if (data.tree.folder / folder).is_dir():
            (project / folder).symlink_to(f"{place}/{folder}")
        else:
            (project / folder).mkdir()


def _copy(source: str, target: str) -> None:
    # Not shutil.copytree, which also copies times and extended attributes.
    for entry in list(os.scandir(source)):
        path = f"{target}/{entry.name}"
        if entry.is_symlink():
            Path(path).symlink_to(Path(entry).readlink())
        elif entry.is_dir():
            Path(path).mkdir()
            _copy(entry.path, path)
        else:
            shutil.copy(entry.path, path)


def _put(folder: Path, path: str, content: bytes | None) -> None:
    # A tree's links stay inside it, so writing through one cannot leave the copy.
    file = folder / path
    try:
        if content is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            if file.is_symlink():
                file.unlink()
            file.write_bytes(content)
        elif file.is_dir() and not file.is_symlink():
            shutil.rmtree(file)
        else:
            file.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot put {path!r} in the sandbox's copy: {error.strerror}") from error


class Output:
    """Keeps the start and the end of a stream."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._head = bytearray()
        self._tail = bytearray()
        self._cut = 0

    def add(self, chunk: bytes) -> None:
        room = self._half - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        excess = max(0, len(self._tail) - self._half)
        del self._tail[:excess]
        self._cut += excess

    def text(self) -> str:
        gap = f"\n[{self._cut} bytes cut]\n".encode() if self._cut else b""
        return (self._head + gap + self._tail).decode(errors="replace")


class Returned:
    """Gathers outputs and changes, within the job's limit, from the regular files that it left."""

    def __init__(self, environment: Environment, tree: Tree, job: Job) -> None:
        self.outputs: dict[str, bytes] = {}
        self.changes: dict[str, bytes | None] = {}
        self.left_behind: list[str] = []
        self._room = job.limits.returned_bytes
        self._tree = tree
        self._overlay = overlay_of(environment, job)
        self._seen: set[str] = set()

    def add_output(self, path: str, size: int, read: Callable[[], bytes]) -> None:
        if self._fits(path, size):
            self.outputs[path] = read()

    def add_project_file(self, path: str, size: int, read: Callable[[], bytes]) -> None:
        if not _worth_returning(path):
            return
        self._seen.add(path)
        before = self._before(path)
        if before is not None and len(before) == size:
            content = read()
            if content != before and self._fits(path, size):
                self.changes[path] = content
        elif self._fits(path, size):
            self.changes[path] = read()

    def completed(self, exit_code: int | None, output: Output, seconds: float) -> Completed:
        """No exit code means a time-out."""
        return Completed(
            exit_code=_KILLED if exit_code is None else exit_code,
            timed_out=exit_code is None,
            output=output.text(),
            outputs=self.outputs,
            changes=self.changes,
            left_behind=self.left_behind,
            seconds=seconds,
        )

    def add_removals(self) -> None:
        for path in {*walk(self._tree.folder), *self._overlay} - self._seen:
            was_link = path not in self._overlay and (self._tree.folder / path).is_symlink()
            if _worth_returning(path) and not was_link and self._before(path) is not None:
                self.changes[path] = None

    def _before(self, path: str) -> bytes | None:
        if path in self._overlay:
            return self._overlay[path]
        if any(self._overlay.get(str(parent), b"") is None for parent in PurePosixPath(path).parents):
            return None
        try:
            return (self._tree.folder / path).read_bytes()
        except OSError:
            return None

    def _fits(self, path: str, size: int) -> bool:
        if size > self._room or len(self.changes) >= MAX_FILES:
            self.left_behind.append(path)
            return False
        self._room -= size
        return True


def _worth_returning(path: str) -> bool:
    """Not caches, nor names that hold control characters or are not text."""
    return not re.search("[\x00-\x1f\x7f-\x9f\udc80-\udcff]", path) and not any(
        map(is_tool_litter, path.split("/"))
    )


def collect(scratch: Path, environment: Environment, tree: Tree, job: Job) -> Returned:
    """Only once all the job's processes have ended: nothing may change under this walk."""
    returned = Returned(environment, tree, job)
    scratch.chmod(0o700)
    if job.outputs:
        for path, size in _regular_files(scratch / "exchange"):
            if path in job.outputs:
                returned.add_output(path, size, (scratch / "exchange" / path).read_bytes)
    if job.return_changes:
        for path, size in _regular_files(scratch / "project"):
            returned.add_project_file(path, size, (scratch / "project" / path).read_bytes)
        returned.add_removals()
    return returned


def _regular_files(root: Path) -> Iterator[tuple[str, int]]:
    pending = [root]
    while pending:
        path = pending.pop()
        try:
            status = path.lstat()
        except OSError:  # removed, or nested past the longest path
            continue
        if stat.S_ISDIR(status.st_mode):
            path.chmod(0o700)
            pending += sorted(path.iterdir(), reverse=True)
        elif stat.S_ISREG(status.st_mode) and path != root:
            path.chmod(0o600)
            yield path.relative_to(root).as_posix(), status.st_size
