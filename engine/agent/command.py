"""A team's own coding program as the agent. It runs on the host, with the user's network and keys."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..sandbox.tree import is_tool_litter, walk
from ..workbench import Workbench
from .copy import Copy, materialise
from .records import Attempt

COMMAND_SECONDS = 3600
MAX_FILE_BYTES = 5_000_000
SUMMARY_CHARACTERS = 2000
_NOT_FOUND = 127
_WAY_OUT = (
    "If requirements contradict each other, change nothing and print a line `SPEC_CONFLICT: <their ids>`."
)


def run_command(bench: Workbench, command: str, copy: Copy, task: str, feedback: str) -> Attempt:
    with tempfile.TemporaryDirectory(prefix="specloop-agent-") as scratch:
        folder = Path(scratch) / "project"
        materialise(bench.code.folder, copy.overlay, folder)
        output = _execute(command, folder, f"{task}\n{_WAY_OUT}\n\n{feedback}")
        dropped = _collect(folder, copy)
    named = re.findall(r"^SPEC_CONFLICT:(.*)$", output, re.MULTILINE)
    conflict = re.findall(r"[^\s,]+", named[-1]) if named else []
    # The program is the user's, and may have changed since it last ran.
    return Attempt(
        changes=copy.changes,
        summary=output[-SUMMARY_CHARACTERS:],
        dropped=dropped,
        conflict=conflict,
        provisional=True,
    )


def _execute(command: str, folder: Path, instructions: str) -> str:
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(instructions.encode())
        given.seek(0)
        process = subprocess.Popen(
            command, shell=True, cwd=folder, stdin=given, stdout=output, stderr=output, start_new_session=True
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(COMMAND_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(max(output.seek(0, os.SEEK_END) - 10 * SUMMARY_CHARACTERS, 0))
        text = output.read().decode(errors="replace").strip()
    if process.returncode == _NOT_FOUND:
        raise InputError(f"The agent command did not start: {text[-300:]}. It runs in a copy of the project.")
    return text


def _collect(folder: Path, copy: Copy) -> list[str]:
    found = {path for path in walk(folder) if not any(map(is_tool_litter, path.split("/")))}
    dropped = []
    for path in sorted(found | set(copy.paths)):
        file = folder / path
        if path not in found:
            is_kept = copy.write(path, None)
        elif file.is_symlink():
            is_kept = copy.is_link(path)
        else:
            is_known = path in copy.paths
            is_kept = (
                file.is_file()
                and (is_known or file.stat().st_size <= MAX_FILE_BYTES)
                and copy.write(path, file.read_bytes())
            )
        if not is_kept:
            dropped.append(f"{path}: it is not a regular file of UTF-8 text")
    return dropped
