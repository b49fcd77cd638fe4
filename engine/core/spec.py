"""What a spec is, once read."""

from typing import Literal

from ..base.records import Record
from ..base.settings import SpecSettings, Status


class Example(Record):
    kind: Literal["doctest", "scenario", "block"]
    line: int
    text: str
    """Dedented, without its fence."""
    name: str | None = None
    """A scenario's name."""
    feature: str | None = None
    """The path of a Gherkin scenario's file, in which `line` counts."""
    tags: list[str] = []
    """A Gherkin scenario's tags and those of its Rule and Feature, without the @."""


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
    """Of its wording, examples and surroundings. With no surroundings, it is `own_fingerprint`."""
    own_fingerprint: str = ""
    """Of its wording and examples, those elsewhere in the spec included, but not of its scenarios' names."""
    wording_fingerprint: str = ""
    """Of all that is written in its own lines. Some lock entries hold only this."""
    surroundings: list[str] = []
    """What else decides its meaning: its row's other cells, headings, lead-ins and all that it refers to."""
    examples: list[Example] = []
    status: Status = "active"
    clarification: str | None = None
    """The author's open question, from a [NEEDS CLARIFICATION] marker."""
    title: str | None = None
    id_kind: Literal["label", "position", "slug"] = "label"
    """Only a label (FR-3, an OpenSpec name) outlasts edits: 2.1 is a position, a slug the first words."""
    superseded_by: str | None = None
    delta: Literal["added", "modified"] | None = None
    """In an OpenSpec change. A modified one bears the id of the living requirement that it will replace."""
    test_links: list[str] = []
    """Tessl's [@test] links as paths from the project's root, with any ::name or #name kept."""
    contracts: list[str] = []
    """The OpenAPI files that it names."""
    aliases: list[str] = []
    """The ids of the acceptance scenarios that are its examples. A test that cites one cites it."""
    targets: list[str] = []
    """For a docstring: the function or class that has it."""


class PassedOver(Record):
    """A labelled line, or a section, that defines no requirement."""

    label: str
    line: int
    is_expected: bool
    """It names a story, a test case or the like, or stands where no requirement would."""
    may_bind: bool = False
    """It is a section with unlabelled text that reads like a requirement."""


class Docstring(Record):
    name: str
    """Dotted for a member of a class, and empty for the file's own."""
    line: int
    text: str
    text_line: int


class Spec(Record):
    path: str
    format: str
    title: str
    text: str
    """The whole file, decoded, with \\n line ends. Of a source file, only the names and docstrings."""
    context: str
    """All but the front matter and the requirements. Acceptance scenarios and edge cases stay in it."""
    context_fingerprint: str
    shared_text: str = ""
    """The context as plain words, less the terms and all that is among some requirement's surroundings."""
    documents: dict[str, str] = {}
    """The text of each contract and each file that `context` names. `combine` fills this in."""
    contracts: list[str] = []
    """The OpenAPI files that it names, or that lie beside it."""
    context_examples: list[Example] = []
    interface: str | None = None
    """The code blocks under the spec's own Interface or API heading."""
    settings: SpecSettings = SpecSettings()
    requirements: list[Requirement]
    test_links: list[str] = []
    """The [@test] links that belong to no one requirement."""
    passed_over: list[PassedOver] = []
    problems: list[str] = []
    """Faults, such as a duplicate id, that leave the rest of it readable."""
