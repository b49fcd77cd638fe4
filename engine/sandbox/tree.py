"""Content-addressed copies of a project, without its secrets, tools and caches."""

import filecmp
import hashlib
import os
import shutil
import stat
import subprocess
import tempfile
import time
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ..base.errors import InputError
from ..base.files import specloop_home
from ..base.records import digest
from ..core.sandbox import Tree

# Every job copies the tree, so one past these limits would be too slow to work with.
MAX_FILES = 100_000
MAX_BYTES = 1_000_000_000
KEPT_SECONDS = 7 * 24 * 3600
_COPIES_COMPARED = 4
_PATHS_SAMPLED = 20

_TOOL_FOLDERS = {
    *(".git", ".hg", ".svn", "__pycache__", ".pytest_cache", ".hypothesis", ".mypy_cache", ".ruff_cache"),
    *(".import_linter_cache", ".tox", ".nox", ".eggs", ".venv", ".direnv", ".ipynb_checkpoints", ".coverage"),
}


def snapshot(root: Path, store: Path, exclude: Collection[str] = (), only: Collection[str] = (".",)) -> Tree:
    """Copy the project into `store`, unless it is there. `exclude` and `only` name files or folders."""
    root, store = root.resolve(), store.resolve()
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    try:
        excluded = {root / path for path in exclude} | {store, specloop_home()}
        key = copy_into_store(root, _choose_files(root, excluded, only), store)
    except OSError as error:
        raise InputError(f"cannot copy the project: {error}") from error
    os.utime(store / key)
    tag = _git(root, "describe", "--tags", "--abbrev=0", "--match=*[0-9]*")
    return Tree(folder=store / key, digest=key, release=tag[0].strip() if tag else None)


def copy_into_store(root: Path, paths: list[str], store: Path) -> str:
    """Returns the digest of these files, which is also the name of their copy."""
    store.mkdir(parents=True, exist_ok=True)
    key = digest([_entry(root, path) for path in paths])
    return key if (store / key).is_dir() else _copy(root, paths, store)


def everything_under(folder: Path, store: Path) -> Iterator[Path]:
    """What git ignores too, but still no secrets, tools or caches."""
    for entry in list(os.scandir(folder)):
        path = folder / entry.name
        if is_tool_litter(entry.name) or _holds_secrets(entry.name):
            continue
        if not entry.is_dir(follow_symlinks=False):
            yield path
        elif not _is_environment(path) and path not in (store, specloop_home()):
            yield from everything_under(path, store)


def repository_around(root: Path) -> Path | None:
    """The top of the git work tree of which `root` is a sub-folder that git does not ignore."""
    top = next((folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")), root)
    known = top != root and _git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return top if known and known != ["./"] else None


def list_files(tree: Tree) -> list[str]:
    """Sorted relative POSIX paths of the tree's files, with its links to files."""
    return sorted(path for path in walk(tree.folder) if (tree.folder / path).is_file())


def walk(folder: Path, prefix: str = "") -> Iterator[str]:
    """Relative paths of all that is not a folder. Links are not followed."""
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            yield from walk(folder / entry.name, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name


def is_tool_litter(name: str) -> bool:
    return name in _TOOL_FOLDERS or name.endswith((".egg-info", ".pyc"))


def _choose_files(root: Path, excluded: set[Path], only: Collection[str]) -> list[str]:
    wanted = {root / path for path in only}
    on_the_way = {parent for path in wanted for parent in path.parents}

    def is_left_out(path: Path) -> bool:
        if path in excluded:
            return True
        return root not in wanted and path not in on_the_way and wanted.isdisjoint([path, *path.parents])

    sizes: dict[str, int] = {}
    total = 0
    for file in _files_under(root, is_left_out):
        status = file.lstat()
        if stat.S_ISREG(status.st_mode) or (stat.S_ISLNK(status.st_mode) and _link_target(root, file)):
            sizes[file.relative_to(root).as_posix()] = status.st_size
            total += status.st_size
        if len(sizes) > MAX_FILES or total > MAX_BYTES:
            raise InputError(
                f"{root} is past the limit of {MAX_FILES:,} files or {MAX_BYTES // 10**6:,} MB (the largest "
                f"file so far is {max(sizes, key=sizes.__getitem__)!r}). "
                "Name a sub-folder, or have git ignore what the tests do not need."
            )
    return sorted(sizes)


def _files_under(folder: Path, is_left_out: Callable[[Path], bool]) -> Iterator[Path]:
    tracked = set(_git(folder, "ls-files", "-z", "--cached"))
    known = {*tracked, *_git(folder, "ls-files", "-z", "--others", "--exclude-standard")} - {"./"}
    # Git lists nothing outside a work tree, or in a folder that it ignores.
    parents = {path[:index] for path in known for index, letter in enumerate(path) if letter == "/"}

    def visit(current: Path, prefix: str) -> Iterator[Path]:
        for entry in list(os.scandir(current)):
            path, name = current / entry.name, _composed(prefix + entry.name)
            if (known and name not in known and name not in parents) or is_tool_litter(entry.name):
                continue
            if is_left_out(path):
                continue
            if not entry.is_dir(follow_symlinks=False):
                if name in tracked or not _holds_secrets(entry.name):
                    yield path
            elif os.path.lexists(path / ".git"):
                yield from _files_under(path, is_left_out)
            elif not _is_environment(path) and (known or entry.name != "node_modules"):
                yield from visit(path, name + "/")

    return visit(folder, "")


def _holds_secrets(name: str) -> bool:
    return name == ".envrc" or name.endswith(".env") or name.startswith(".env.")


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


def _git(folder: Path, *arguments: str) -> list[str]:
    # The repository's config may name programs: a file monitor, or a transport for missing objects.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    variables |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=", "-c", "safe.directory=*", *arguments]
    try:
        done = subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        return []
    return [] if done.returncode else [*filter(None, _composed(os.fsdecode(done.stdout)).split("\0"))]


def _composed(path: str) -> str:
    """On macOS, git and the file system spell an accented name differently."""
    return unicodedata.normalize("NFC", path)


def _link_target(root: Path, link: Path) -> str | None:
    """The link's target as a relative path, if it lies in the project."""
    target = Path(os.path.realpath(link))
    return os.path.relpath(target, link.parent) if target.is_relative_to(root) and link.exists() else None


def _entry(root: Path, path: str) -> tuple[str, str, str | None]:
    file = root / path
    if file.is_symlink():
        return path, "link", os.path.relpath(os.path.realpath(file), file.parent)
    with file.open("rb") as stream:
        content = hashlib.file_digest(stream, "sha256").hexdigest()
    return path, "program" if file.stat().st_mode & stat.S_IXUSR else "file", content


def _copy(root: Path, paths: list[str], store: Path) -> str:
    for old in store.iterdir():
        with suppress(FileNotFoundError):
            if old.name.startswith(".tree-") or len(old.name) == 64:
                _remove_if_unused(old)
    similar = _similar_copies(paths, store)
    with tempfile.TemporaryDirectory(dir=store, prefix=".tree-") as partial:
        copy = Path(partial) / "tree"
        copy.mkdir()
        for path in paths:
            source, target = root / path, copy / path
            target.parent.mkdir(parents=True, exist_ok=True)
            if not source.is_symlink():
                _store_file(source, target, [each / path for each in similar])
            elif link := _link_target(root, source):
                target.symlink_to(link)
        # Hashed again, since the project may have been edited meanwhile.
        key = digest([_entry(copy, path) for path in paths])
        try:
            copy.rename(store / key)
        except OSError:
            if not (store / key).is_dir():
                raise
    return key


def _similar_copies(paths: list[str], store: Path) -> list[Path]:
    """The stored copies that have most of these paths, newest first. The store holds other projects too."""
    sample, ranks = paths[:: len(paths) // _PATHS_SAMPLED + 1], {}
    for copy in store.glob("[0-9a-f]" * 64):
        with suppress(FileNotFoundError):
            ranks[copy] = sum(os.path.lexists(copy / path) for path in sample), copy.stat().st_mtime
    return sorted(ranks, key=ranks.__getitem__, reverse=True)[:_COPIES_COMPARED]


def _store_file(source: Path, target: Path, earlier: list[Path]) -> None:
    """Stored copies share an unchanged file by a hard link. The user's file and a job's are never linked."""
    mode = 0o755 if source.stat().st_mode & stat.S_IXUSR else 0o644
    for stored in earlier:
        with suppress(OSError):  # that copy lacks the file, or the file system has no hard links
            if stored.lstat().st_mode == stat.S_IFREG | mode and _same_content(source, stored):
                target.hardlink_to(stored)
                return
    shutil.copyfile(source, target)
    target.chmod(mode)


def _same_content(one: Path, other: Path) -> bool:
    filecmp.clear_cache()  # it goes by size and time, which an edit can leave as they were
    return filecmp.cmp(one, other, shallow=False)


def _remove_if_unused(folder: Path) -> None:
    if time.time() - folder.stat().st_mtime > KEPT_SECONDS:
        # Renamed first, so that a kill cannot leave half a tree under its digest.
        shutil.rmtree(folder.rename(folder.with_name(f".tree-{folder.name}")), ignore_errors=True)
