"""The built-in agent's tools. Files are changed in memory, and commands run in the sandbox."""

from collections.abc import Callable
from typing import Literal

from ..records import Record
from ..sandbox.interface import Job, Limits
from ..targets.codebase import lines
from ..workbench import Workbench
from .copy import Copy
from .guard import refusal
from .records import Changes, Goal

OUTPUT_CHARACTERS = 20_000
COMMAND_SECONDS = 120


class Action(Record):
    tool: Literal["read", "search", "list", "edit", "write", "run", "test"]
    path: str
    text: str
    replacement: str


class Tools:
    def __init__(self, bench: Workbench, goal: Goal, copy: Copy, test: Callable[[Changes], str]) -> None:
        self.refused: list[str] = []
        self._bench = bench
        self._goal = goal
        self._copy = copy
        self._test = test

    def use(self, action: Action) -> str:
        path = action.path.removeprefix("./")
        match action.tool:
            case "read":
                return self.read(path, int(action.text) if action.text.strip().isdecimal() else 1)
            case "search":
                output = self._search(path, action.text)
            case "list":
                output = "\n".join(self._under(path)) or "no files"
            case "edit":
                output = self._edit(path, action.text, action.replacement)
            case "write":
                output = self._write(path, action.text.encode(errors="replace"))
            case "run":
                output = self._run(action.text)
            case "test":
                output = self._test(self._copy.changes)
        half = OUTPUT_CHARACTERS // 2
        return output if len(output) <= OUTPUT_CHARACTERS else f"{output[:half]}\n[…]\n{output[-half:]}"

    def read(self, path: str, first_line: int = 1) -> str:
        text = self._copy.read(path)
        if text is None:
            return f"error: {path} is not a text file of the project"
        rest = "".join(lines(text.replace("\r\n", "\n"))[max(first_line - 1, 0) :])
        if len(rest) <= OUTPUT_CHARACTERS:
            return rest
        shown = rest[:OUTPUT_CHARACTERS]
        return f"{shown}\n[the file goes on at line {first_line + shown.count(chr(10))}]\n"

    def _under(self, prefix: str) -> list[str]:
        return [path for path in self._copy.paths if prefix == "." or path.startswith(prefix)]

    def _search(self, prefix: str, text: str) -> str:
        found = [
            f"{path}:{number}: {line.strip()[:200]}"
            for path in self._under(prefix)
            for number, line in enumerate(lines(self._copy.read(path) or ""), start=1)
            if text in line
        ]
        return "\n".join(found) or "no match"

    def _edit(self, path: str, old: str, new: str) -> str:
        text = self._copy.read(path)
        if text is None:
            return self.read(path)
        if "\r\n" in text:
            old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
        if not old or text.count(old) != 1:
            return f"error: the text occurs {text.count(old) if old else 0} times in {path}, not once"
        return self._write(path, text.replace(old, new).encode(errors="replace"))

    def _write(self, path: str, content: bytes | None) -> str:
        why = refusal(self._bench, self._goal, path) or (
            None if self._copy.write(path, content) else "it is not UTF-8 text"
        )
        if why:
            self.refused.append(f"{path}: {why}")
            return f"error: {path} may not be changed: {why}"
        return f"changed {path}"

    def _run(self, command: str) -> str:
        if "\0" in command:
            return "error: a command cannot hold a NUL"
        job = Job(
            argv=["sh", "-c", command],
            overlay=self._copy.overlay,
            return_changes=True,
            limits=Limits(seconds=COMMAND_SECONDS),
        )
        completed = self._bench.runner.execute(job)
        ending = "timed out" if completed.timed_out else f"exit status {completed.exit_code}"
        return "\n".join(
            [completed.output, ending, *(self._write(*each) for each in sorted(completed.changes.items()))]
        )
