"""What the built-in agent can ask for. The docstrings are sent to the model."""

from typing import Literal

from ..base.records import Record


class List(Record):
    """List the project's files, or those under the folder `path`."""

    tool: Literal["list"]
    path: str | None = None


class Search(Record):
    """Show the lines that contain `text`, which is no pattern. `path` narrows it to a folder or a file."""

    tool: Literal["search"]
    text: str
    path: str | None = None


class Read(Record):
    """Show a file. A long one comes in parts: `line` is where to start."""

    tool: Literal["read"]
    path: str
    line: int | None = None


class Edit(Record):
    """In a file, replace `old`, which must occur exactly once, with `new`."""

    tool: Literal["edit"]
    path: str
    old: str
    new: str


class Write(Record):
    """Create a file, or replace all of it, with `text`."""

    tool: Literal["write"]
    path: str
    text: str


class Run(Record):
    """Run a shell command in the project's folder, in a sandbox with no network and two minutes to run.
    What it changes in that folder becomes part of your work, so put scratch files in $TMPDIR, which starts
    empty each time."""

    tool: Literal["run"]
    command: str


class Test(Record):
    """Run the frozen tests on your work so far, and show which requirements fail."""

    tool: Literal["test"]


class Finish(Record):
    """End this attempt, saying in `summary` what you changed. Only if requirements contradict each other, so
    that no code can keep them all, give their ids in `conflict` and explain why."""

    tool: Literal["finish"]
    summary: str
    conflict: list[str] | None = None


Action = List | Search | Read | Edit | Write | Run | Test | Finish
