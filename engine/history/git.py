"""Reads git's objects. Only plumbing is used: the work tree is not touched, and nothing of the
repository's is run (hooks, fsmonitor, textconv, filters, signature checkers, lazy fetches)."""

import hashlib
import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InfrastructureError, InputError

_OPTIONS = (
    *("--no-optional-locks", "--no-replace-objects", "--literal-pathspecs"),
    *("-c", "core.fsmonitor=false", "-c", "protocol.allow=never"),
)
# Inside a hook these point at the repository that is committing, by paths relative to its top.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_DIFF = ("diff-tree", "-r", "-z", "--raw", "--relative", "--no-ext-diff", "--no-textconv")


class Commit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    time: int
    """Its author's date, which a rebase keeps, in seconds since the epoch."""
    changes: dict[str, str | None]
    """Against its first parent: each path's new blob, or None if it is gone."""
    replaced: dict[str, str]
    """The blob that each of those paths had before."""


class NoRepository(Exception):
    """Its message says why there is no history to read."""


class Repository:
    """Paths start at `root`, which may be a sub-folder of the repository."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._objects: subprocess.Popen[Any] | None = None
        asked = ("--is-inside-work-tree", "--show-object-format", "--git-path", "shallow", "--show-prefix")
        try:
            answer = self._run("rev-parse", *asked, "--verify", "--quiet", "HEAD^{commit}")
        except FileNotFoundError as error:
            raise NoRepository("git is not installed") from error
        lines = os.fsdecode(answer.stdout).split("\n")
        if lines[0] != "true":
            complaint = answer.stderr.decode(errors="replace").strip().partition("\n")[0]
            is_plain = not complaint or "not a git repository" in complaint
            raise NoRepository(
                "the folder is not in a git repository" if is_plain else f"git says: {complaint}"
            )
        self.object_format = lines[1]
        shallow = root / lines[2]
        self.boundary = frozenset(shallow.read_text().split()) if shallow.is_file() else frozenset()
        """The commits whose parents a shallow clone lacks."""
        self.prefix = lines[3].rstrip("/")
        self.head = lines[4] or None

    def commits(self, tip: str, after: str | None = None) -> list[Commit]:
        """Every commit, parents first, with its changes within the root."""
        listing = self.read("rev-list", "--format=%H %at %P", tip, *([f"^{after}"] if after else []), "--")
        found = {}
        for line in listing.decode().splitlines()[1::2]:
            sha, time, *parents = line.split(" ")
            found[sha] = Commit(sha, tuple(filter(None, parents)), int(time or 0), {}, {})
        pairs = "".join(" ".join([each.sha, *each.parents[:1]]) + "\n" for each in found.values())
        fields = _fields(self.read(*_DIFF, "--no-renames", "--root", "--stdin", "--", ".", stdin=pairs))
        commit = None
        for field in fields:
            if not (commit and field.startswith(":")):
                commit = found[field]
                continue
            old_mode, mode, old_blob, blob, _ = field.split(" ")
            path = next(fields)
            commit.changes[path] = blob if mode.startswith("100") else None
            if old_mode.startswith(":100"):
                commit.replaced[path] = old_blob
        return _parents_first(found, tip)

    def continuation(self, known: str) -> list[Commit] | None:
        """The commits since `known`, or None unless they build on it alone."""
        if not self.head or self._run("merge-base", "--is-ancestor", known, self.head).returncode:
            return None
        commits = self.commits(self.head, after=known)
        reachable = {known, *(each.sha for each in commits)}
        return (
            commits if all(each.parents and reachable.issuperset(each.parents) for each in commits) else None
        )

    def renames(self, commit: Commit, paths: Iterable[str]) -> dict[str, str]:
        """The former name of each of `paths` that this commit renamed."""
        answer = self._run(*_DIFF, "-M", "--diff-filter=R", commit.parents[0], commit.sha, "--", *paths)
        fields = list(_fields(answer.stdout))
        return dict(zip(fields[2::3], fields[1::3], strict=False))

    def blob(self, name: str) -> bytes | None:
        """None for one that a partial clone has not fetched. Call `close` afterwards."""
        if not self._objects:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self._objects = subprocess.Popen(**self._command("cat-file", "--batch"), **pipes)
        assert self._objects.stdin and self._objects.stdout
        self._objects.stdin.write(f"{name}\n".encode())
        self._objects.stdin.flush()
        header = self._objects.stdout.readline().split()
        if len(header) < 3:
            self.close()  # Some versions of git die at an object that they may not fetch.
            return None
        return self._objects.stdout.read(int(header[2]) + 1)[:-1]

    def close(self) -> None:
        if self._objects:
            self._objects.communicate()
        self._objects = None

    def files(self) -> list[str]:
        """Those that git tracks or would track."""
        return list(_fields(self.read("ls-files", "-z", "--cached", "--others", "--exclude-standard")))

    def resolve(self, reference: str) -> str:
        answer = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{reference}^{{commit}}")
        if answer.returncode:
            cure = " This clone is shallow: try `git fetch --unshallow`." if self.boundary else ""
            raise InputError(f"git knows no commit {reference!r}.{cure}")
        return answer.stdout.decode().strip()

    def remote(self) -> str | None:
        """The address of origin, else of the first remote."""
        entries = _fields(self._run("config", "-z", "--get-regexp", r"^remote\..*\.url$").stdout)
        urls = {name: url for name, _, url in (entry.partition("\n") for entry in entries)}
        return urls.get("remote.origin.url") or next(iter(urls.values()), None)

    def read(self, *arguments: str, stdin: str = "") -> bytes:
        answer = self._run(*arguments, stdin=stdin)
        if answer.returncode:
            raise _failure(answer)
        return answer.stdout

    def _run(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(**self._command(*arguments), input=stdin.encode(), capture_output=True)

    def _command(self, *arguments: str) -> dict[str, Any]:
        environment = {name: value for name, value in os.environ.items() if name not in _LOCATING}
        environment |= {"LC_ALL": "C", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_FLUSH": "0"}
        return {"args": ["git", *_OPTIONS, *arguments], "cwd": self.root, "env": environment}


def blob_name(data: bytes, object_format: str = "sha1") -> str:
    return hashlib.new(object_format, b"blob %d\0" % len(data) + data).hexdigest()


def _parents_first(commits: dict[str, Commit], tip: str) -> list[Commit]:
    """A merged branch comes just before its merge, so new commits never reorder the old."""
    ordered, waiting = [], dict(commits)
    stack: list[str | Commit] = [tip]
    while stack:
        top = stack.pop()
        if isinstance(top, Commit):
            ordered.append(top)
        elif commit := waiting.pop(top, None):
            stack += (commit, *reversed(commit.parents))
    return ordered


def _fields(output: bytes) -> Iterator[str]:
    return iter(os.fsdecode(output).split("\0")[:-1])


def _failure(answer: subprocess.CompletedProcess[bytes]) -> InfrastructureError:
    return InfrastructureError(
        f"git cannot read the history: {answer.stderr.decode(errors='replace').strip()}"
    )
