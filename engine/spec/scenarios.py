"""The scenarios of a feature file, and the tests that pytest-bdd makes of them."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..core.citations import Citation
from ..languages.python.citations.syntax import short_hash
from .citing import cited_in_text


class Scenario(NamedTuple):
    title: str
    line: int
    digest: str
    """Of its steps and examples, its background's included."""
    citations: tuple[Citation, ...]


def read_scenarios(text: str) -> tuple[Scenario, ...] | None:
    """None if the file is not Gherkin."""
    from gherkin.errors import ParserError
    from gherkin.parser import Parser

    try:
        feature = Parser().parse(text).get("feature")
    except ParserError:
        return None
    return tuple(_scenarios(feature, [], [])) if feature else ()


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


def _scenarios(group: Any, background: list[object], outer: list[Citation]) -> Iterator[Scenario]:
    outer = [each._replace(distance=each.distance + 1) for each in (*_tags(group), *outer)]
    for child in group["children"]:
        if "background" in child:
            background = [*background, _content(child["background"]["steps"])]
        elif "rule" in child:
            yield from _scenarios(child["rule"], background, outer)
        else:
            scenario = child["scenario"]
            digest = short_hash(
                repr([background, _content(scenario["steps"]), _content(scenario["examples"])])
            )
            yield Scenario(scenario["name"], scenario["location"]["line"], digest, (*_tags(scenario), *outer))


def _tags(node: Any) -> list[Citation]:
    tags = [re.sub(r"^(?i:req|requirement)[:=(-]", "requirement ", tag["name"][1:]) for tag in node["tags"]]
    whole = [Citation(tag["name"][1:], "loose") for tag in node["tags"]]
    return [each for tag in tags for each in cited_in_text(tag)] + whole


def _content(node: Any) -> object:
    if isinstance(node, dict):
        return [_content(value) for name, value in node.items() if name not in ("id", "location", "tags")]
    return [_content(each) for each in node] if isinstance(node, list) else node
