"""The agent's changes as a patch that `git apply` takes, and applying them without losing anyone's work."""

import difflib
import io
from pathlib import Path

from ..errors import InputError
from ..files import write_atomically
from .records import Changes


def unified_diff(tree: Path, changes: Changes) -> str:
    patch = []
    for path, after in sorted(changes.items()):
        before = _content(tree / path)
        tab = "\t" * (" " in path)
        names = (
            "/dev/null" if before is None else f"a/{path}{tab}",
            "/dev/null" if after is None else f"b/{path}{tab}",
        )
        old, new = (
            io.StringIO(text, newline="\n").readlines() for text in ((before or b"").decode(), after or "")
        )
        for line in difflib.unified_diff(old, new, *names):
            patch.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(patch)


def apply_changes(root: Path, tree: Path, changes: Changes) -> None:
    """All of them or, if one of the files is no longer as the agent found it, none."""
    for path in changes:
        file = root / path
        is_blocked = file.is_dir() or any(parent.is_file() for parent in file.parents)
        if is_blocked or file.resolve() != file or _content(file) != _content(tree / path):
            raise InputError(f"{path} is not as it was when the run began, so the patch is not applied.")
    for path, text in changes.items():
        file = root / path
        if text is None:
            file.unlink()
            continue
        mode = file.stat().st_mode if file.exists() else None
        write_atomically(file, text)
        if mode:
            file.chmod(mode)


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None
