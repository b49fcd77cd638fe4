"""The contents of git's blobs, from a process that stays open."""

import subprocess
from pathlib import Path


class Blobs:
    def __init__(self, git: list[str], folder: Path, environment: dict[str, str]) -> None:
        self._git, self._folder, self._environment = git, folder, environment
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, name: str) -> bytes | None:
        process = self._process = self._process or subprocess.Popen(
            [*self._git, "cat-file", "--batch"],
            cwd=self._folder,
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert process.stdin
        assert process.stdout
        process.stdin.write(f"{name}\n".encode())
        process.stdin.flush()
        header = process.stdout.readline().split()
        if len(header) == 3 and len(data := process.stdout.read(int(header[2]) + 1)) > int(header[2]):
            return data[:-1]
        self.close()  # Some versions of git die at an object that they may not fetch.
        return None

    def close(self) -> None:
        if self._process:
            self._process.communicate()
        self._process = None
