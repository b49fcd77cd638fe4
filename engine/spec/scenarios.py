"""The scenarios of a feature file, and the tests that pytest-bdd makes of them."""

import posixpath
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from gherkin.errors import ParserError
from gherkin.parser import Parser

from ..base.records import short_hash
from ..core.citations import Citation
from .citing import cited_in_text
from .features import Node, Nodes, scenarios_in, tags_of


class Scenario(NamedTuple):
    title: str
    line: int
    digest: str
    """A hash of its steps and examples, its background's included."""
    citations: tuple[Citation, ...]


def read_scenarios(text: str) -> tuple[Scenario, ...] | None:
    """Returns None if the file is not Gherkin."""
    try:
        feature: Any = Parser().parse(text).get("feature")
    except ParserError:
        return None
    return tuple(_scenario(*found) for found in scenarios_in(feature)) if feature else ()


def features_at(written: str, test_path: str, features: Iterable[str]) -> list[str]:
    """pytest-bdd starts from the test's folder or from a configured one: take the nearest that fits."""
    features = sorted(features)
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(test_path), written))
    if found := [each for each in features if f"{each}/".startswith(f"{beside}/") or beside == "."]:
        return found
    tail = "/".join(part for part in written.split("/") if part not in ("", ".", ".."))
    bases = {f"/{each}/".rpartition(f"/{tail}/")[0] for each in features if f"/{tail}/" in f"/{each}/"}
    if len(bases) != 1:
        return []
    base = bases.pop()
    return [each for each in features if f"/{each}/".startswith(f"{base}/{tail}/")]


def function_name(title: str, taken: Iterable[str]) -> str:
    """What scenarios() calls the test of this scenario."""
    plain = re.sub(r"^\d+_*", "", re.sub(r"\W", "", title.replace(" ", "_"))).lower()
    name, count, taken = f"test_{plain}", 0, set(taken)
    while name in taken:
        count += 1
        name = f"test_{plain}_{count}"
    return name


def _scenario(scenario: Node, groups: Nodes, backgrounds: Nodes) -> Scenario:
    before = [_content(background["steps"]) for background in backgrounds]
    digest = short_hash(repr([before, _content(scenario["steps"]), _content(scenario["examples"])]))
    citations = tuple(
        citation._replace(distance=distance)
        for distance, node in enumerate([scenario, *reversed(groups)])
        for citation in _cited_in(tags_of(node))
    )
    return Scenario(scenario["name"], scenario["location"]["line"], digest, citations)


def _cited_in(tags: list[str]) -> list[Citation]:
    texts = [re.sub(r"^(?i:req|requirement)[:=(-]", "requirement ", tag) for tag in tags]
    whole = [Citation(tag, "loose") for tag in tags]
    return [citation for text in texts for citation in cited_in_text(text)] + whole


def _content(node: Any) -> object:
    if isinstance(node, dict):
        return [_content(value) for name, value in node.items() if name not in ("id", "location", "tags")]
    return [_content(each) for each in node] if isinstance(node, list) else node
