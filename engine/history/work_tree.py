"""Which code a project's folder holds: a commit, or a commit with uncommitted edits."""

import os
from contextlib import closing, suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..base.errors import InputError
from ..base.files import specloop_home
from ..base.git import NoRepository, Repository, blob_name
from ..base.records import digest
from ..core.header import GENERATED_FOLDER, is_generated
from ..languages.python.generated import content_digest
from ..sandbox.tree import is_tool_litter
from .lock import LOCK_FILE, read_lock

MOST_FIRST_PARENTS = 10_000  # they are stored with every loading of history
_SUBMODULE = "160000"


class WorkTree(NamedTuple):
    head: str | None
    branch: str | None
    """None on a detached HEAD."""
    files_digest: str | None
    """Of the files, less those that specloop wrote. None if they changed while they were being read."""
    head_digest: str | None
    """The same hash, of the files in HEAD."""

    @property
    def commit(self) -> str | None:
        """The commit that a verdict on these files is about. Uncommitted edits have none."""
        return self.head if self.files_digest == self.head_digest else None


def read_work_tree(root: Path) -> WorkTree:
    """Covers the whole repository, since a project in a sub-folder may import its neighbours."""
    try:
        return _Reader(Repository(root).top).work_tree()
    except NoRepository:
        return WorkTree(None, None, digest(_outside_git(root.resolve())), None)


def first_parents(root: Path, head: str | None) -> list[str]:
    """The commits of HEAD's own branch, newest first. Those that a merge brought in are left out."""
    return _Reader(root).first_parents(head) if head else []


class _Reader(Repository):
    def first_parents(self, head: str) -> list[str]:
        listing = self._read("rev-list", "--first-parent", f"--max-count={MOST_FIRST_PARENTS}", head, "--")
        return listing.decode().split()

    def work_tree(self) -> WorkTree:
        listed = (
            (each.split("\t", 1) for each in self._list("ls-tree", "-rz", self.head)) if self.head else ()
        )
        committed = {path: (about.split()[0], about.split()[2]) for about, path in listed}
        submodules = [path for path, (mode, _) in committed.items() if mode == _SUBMODULE]
        present: dict[str, object] = {**committed}
        for path in {*self._touched(), *submodules}:
            if path in committed or not _is_litter(self.root, path):
                present[path] = self._entry(path, committed.get(path))
        is_own = _OwnFiles(self.root).holds
        with closing(self):
            own = {path for path in present if is_own(path) or self._was_own(path, committed.get(path))}
        files, head = (
            digest({path: entry for path, entry in each.items() if entry and path not in own})
            for each in (present, committed)
        )
        branch = os.fsdecode(self._run("symbolic-ref", "--quiet", "HEAD").stdout).strip()
        return WorkTree(self.head, branch.removeprefix("refs/heads/") or None, files, head)

    def _touched(self) -> list[str]:
        """The files that may differ from HEAD. `git status` would run the repository's filters."""
        filters = {each.rpartition(".")[0] for each in self._list("config", "-z", "--name-only", "--list")}
        off = [
            f"--config-env={name}.{setting}=SPECLOOP_EMPTY"
            for name in filters
            if name.startswith("filter.")
            for setting in ("clean", "process", "required")
        ]
        self._environment["SPECLOOP_EMPTY"] = ""
        asked = ("status", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        # git status passes over files that are marked assume-unchanged or skip-worktree.
        marked = [each[2:] for each in self._list("ls-files", "-zv") if not each.startswith("H")]
        return [
            *(each[3:].rstrip("/") for each in self._list(*off, *asked)),
            *(path for path in marked if os.path.lexists(self.root / path)),
        ]

    def _entry(self, path: str, committed: tuple[str, str] | None) -> tuple[str, str | None] | None:
        file = self.root / path
        if file.is_symlink() or not file.is_dir():
            return _file_entry(file, self.object_format)
        if not (file / ".git").exists():  # a submodule that is not checked out, or a file turned folder
            return committed if committed and committed[0] == _SUBMODULE else None
        inner = read_work_tree(file)
        return _SUBMODULE, inner.commit or inner.files_digest

    def _was_own(self, path: str, committed: tuple[str, str] | None) -> bool:
        """A generated test that is gone: specloop deletes those whose requirement is gone."""
        if not committed or f"/{GENERATED_FOLDER}/" not in f"/{path}" or (self.root / path).exists():
            return False
        return is_generated((self.blob(committed[1]) or b"").decode(errors="replace"))

    def _list(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._read(*arguments)).split("\0")[:-1]


class _OwnFiles:
    """The lock of each project under `top`, and each generated test that nobody has edited."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._lock_of = cache(lambda project: read_lock(top / project.lstrip("/")))

    def holds(self, path: str) -> bool:
        project, folder, name = f"/{path}".rpartition(f"/{GENERATED_FOLDER}/")
        with suppress(InputError, OSError):
            if folder and (written := self._lock_of(project).files.get(f"{GENERATED_FOLDER}/{name}")):
                return written == content_digest((self._top / path).read_text("utf-8-sig", "replace"))
        return path.rpartition("/")[2] == LOCK_FILE


def _outside_git(root: Path) -> dict[str, object]:
    entries, is_own = {}, _OwnFiles(root).holds
    for folder, folders, names in os.walk(root):
        prefix = PurePosixPath(Path(folder).relative_to(root))
        folders[:] = [name for name in folders if not _is_litter(root, str(prefix / name))]
        for path in (str(prefix / name) for name in names):
            if not (_is_litter(root, path) or is_own(path)):
                entries[path] = _file_entry(root / path, "sha1")
    return entries


def _file_entry(file: Path, object_format: str) -> tuple[str, str] | None:
    """The mode and blob that git would store."""
    if file.is_symlink():
        return "120000", blob_name(os.fsencode(file.readlink()), object_format)
    if not (file.is_file() and os.access(file, os.R_OK)):
        return None
    return "100755" if file.stat().st_mode & 0o100 else "100644", blob_name(file.read_bytes(), object_format)


def _is_litter(top: Path, path: str) -> bool:
    """Caches, environments and specloop's home, which tests are never given."""
    parts, home = path.split("/"), specloop_home()
    is_in_home = top in home.parents and (top / path).is_relative_to(home)
    return is_in_home or any(map(is_tool_litter, parts)) or os.path.lexists(top / parts[0] / "pyvenv.cfg")
