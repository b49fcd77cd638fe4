"""Gherkin feature files: each scenario is a requirement."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from gherkin.errors import CompositeParserException, ParserException
from gherkin.parser import Parser

from ..base.errors import InputError
from ..core.spec import Example
from .drafts import Draft
from .labels import is_requirement_id

Node = dict[str, Any]


def read_feature(path: str, text: str) -> tuple[str, list[Draft]]:
    """The feature's name and its scenarios."""
    try:
        document: Any = _parse(text)
    except (CompositeParserException, ParserException) as error:
        first = error.errors[0] if isinstance(error, CompositeParserException) else error
        cause = re.sub(r"^\(\d+:\d+\): |expected: #.*?, (?=got )", "", str(first))
        raise InputError(f"{path}:{first.location['line']}: not valid Gherkin: {cause}") from None
    feature = document.get("feature")
    if not feature:
        return "", []
    scenarios = list(_scenarios(feature, [], []))
    uses = Counter(tag for _, tags, _ in scenarios for tag in tags)
    drafts = []
    for scenario, tags, surroundings in scenarios:
        draft = _draft(path, scenario, tags)
        draft.surroundings = surroundings
        own_ids = [tag for tag in _tags(scenario) if uses[tag] == 1 and is_requirement_id(tag)]
        if own_ids:
            draft.id, draft.id_kind = own_ids[0], "label"
        drafts.append(draft)
    return feature["name"], drafts


def _parse(text: str) -> Any:
    try:
        return Parser().parse(text)
    except (CompositeParserException, ParserException):
        # behave also takes ''' around a doc string, and an editor may have put in curls or hard spaces.
        text = re.sub(r"(?m)^([ \t]*)['‘’]{3}[ \t]*$", r"\1```", text.replace("\u00a0", " "))
        return Parser().parse(re.sub(r"(?m)^([ \t]*)[“”]{3}", r'\1"""', text))


def _scenarios(
    parent: Node, inherited: list[str], backgrounds: list[str]
) -> Iterator[tuple[Node, list[str], list[str]]]:
    """Each with its tags, and with its backgrounds and the heading above it."""
    inherited = inherited + _tags(parent)
    heading = [parent["name"], parent["description"] if "language" not in parent else ""]  # only a Rule's
    heading = [" ".join(text.split()) for text in heading if text.strip()]
    for child in parent["children"]:
        if background := child.get("background"):
            written = _draft("", background | {"name": "", "examples": []}, []).examples[0].text
            backgrounds = [*backgrounds, " ".join(written.split())]
        elif "rule" in child:
            yield from _scenarios(child["rule"], inherited, backgrounds)
        elif scenario := child.get("scenario"):
            of_examples = [tag for examples in scenario["examples"] for tag in _tags(examples)]
            tags = list(dict.fromkeys(inherited + _tags(scenario) + of_examples))
            yield scenario, tags, heading + backgrounds


def _tags(node: Node) -> list[str]:
    return [tag["name"].removeprefix("@") for tag in node["tags"]]


def _draft(path: str, scenario: Node, tags: list[str]) -> Draft:
    line = scenario["location"]["line"]
    name = " ".join(scenario["name"].split())
    steps = [f"{step['keyword']}{step['text']}" for step in scenario["steps"]]
    wording = " ".join([*scenario["description"].split(), *steps])
    # Written out afresh, so that indentation, comments and the padding of tables count for nothing.
    written = [f"{scenario['keyword']}: {name}"]
    end_line = line + len(scenario["description"].splitlines())
    for step, words in zip(scenario["steps"], steps, strict=True):
        written.append(f"  {words}")
        end_line = step["location"]["line"]
        if doc_string := step.get("docString"):
            content = doc_string["content"].splitlines()
            written += [f"    {each}" for each in ['"""', *content, '"""']]
            end_line = doc_string["location"]["line"] + len(content) + 1
        for row in step.get("dataTable", {}).get("rows", []):
            written.append(_row(row))
            end_line = row["location"]["line"]
    for examples in scenario["examples"]:
        written.append(f"  {examples['keyword']}:")
        for row in filter(None, [examples.get("tableHeader"), *examples["tableBody"]]):
            written.append(_row(row))
            end_line = row["location"]["line"]
    example = Example(kind="scenario", line=line, text="\n".join(written), name=name, feature=path, tags=tags)
    return Draft(line, end_line, ": ".join(filter(None, [name, wording])), title=name, examples=[example])


def _row(row: Node) -> str:
    cells = (cell["value"].replace("|", "\\|").replace("\n", "\\n") for cell in row["cells"])
    return f"    | {' | '.join(cells)} |"
