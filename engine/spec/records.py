"""What a spec is, once read."""

from typing import Literal

from ..records import Record

Status = Literal["active", "planned", "retired"]


class SpecSettings(Record):
    """From a spec's front matter, or its table in specloop.toml. Paths start at the project's root."""

    targets: list[str] = []
    known_good: list[str] = []
    known_bad: dict[str, list[str]] = {}
    tests: list[str] = []
    context: list[str] = []
    left_open: list[str] = []
    edge_cases: list[str] = []
    status: Status = "active"


class Example(Record):
    kind: Literal["doctest", "scenario", "block"]
    line: int
    text: str
    """Dedented, without its fence."""


class Requirement(Record):
    spec: str
    """The spec's POSIX path from the project's root."""
    id: str
    line: int
    end_line: int
    text: str
    """The wording on one line, without its label, emphasis or examples."""
    source: str
    """As the author wrote it, with nested bullets, scenarios and examples."""
    fingerprint: str
    examples: list[Example] = []
    status: Status = "active"
    clarification: str | None = None
    """The author's open question, from a [NEEDS CLARIFICATION] marker."""


class Spec(Record):
    path: str
    format: str
    title: str
    text: str
    """The whole file, decoded, with \\n line ends."""
    context: str
    """All but the front matter and the requirements."""
    context_fingerprint: str
    context_examples: list[Example] = []
    interface: str | None = None
    """The code blocks under the spec's own Interface or API heading."""
    settings: SpecSettings = SpecSettings()
    requirements: list[Requirement]
