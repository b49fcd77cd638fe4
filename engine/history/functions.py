"""A test file's functions, with the citations that other files give them: [@test] links and scenarios."""

import posixpath
from collections.abc import Iterator

from ..base.records import short_hash
from ..core.citations import Citation, TestFile, TestFunction
from ..spec.scenarios import Scenario, features_at, function_name
from .sources import Sources
from .state import SpecState, State

WHOLE_FILE = ""


def functions_of(
    path: str, file: TestFile, links: list[tuple[str, str]], state: State, sources: Sources
) -> list[TestFunction]:
    """`links` are (function or WHOLE_FILE, lineage). The file as a whole comes last, if anything cites it."""
    functions = {each.name: each for each in file.functions}
    for scenario in _scenario_tests(path, file, state, sources):
        own = functions.get(scenario.name, TestFunction(scenario.name, ""))
        functions[own.name] = own._replace(
            digest=short_hash(own.digest + scenario.digest),
            syntax=short_hash(own.syntax + scenario.syntax),
            citations=scenario.citations + own.citations,
            hints=own.hints + scenario.hints,
        )
    whole = list(file.citations)
    for target, lineage in links:
        if target == WHOLE_FILE:
            whole.append(Citation(lineage, "link"))
        for name, function in functions.items():
            if f"::{target}::" in f"::{name}::":
                functions[name] = function._replace(
                    citations=(*function.citations, Citation(lineage, "link"))
                )
    found = list(functions.values())
    if whole and found:
        digest = short_hash("".join(sorted({each.digest for each in found})))
        syntax = short_hash("".join(sorted(each.syntax for each in found)))
        found.append(TestFunction(WHOLE_FILE, digest, tuple(whole), syntax=syntax))
    return found


def _scenario_tests(path: str, file: TestFile, state: State, sources: Sources) -> Iterator[TestFunction]:
    taken = {each.name for each in file.functions}
    bound = set()
    features = [each for each in state.tree if each.endswith(".feature")] if file.scenarios else []
    # scenarios() leaves out what an @scenario has taken.
    for binding in sorted(file.scenarios, key=lambda each: not each.function):
        for feature in features_at(binding.path, path, features):
            for scenario in sources.scenarios(state.tree[feature]):
                is_free = not binding.function and (feature, scenario.title) not in bound
                if is_free or (binding.function and binding.title == scenario.title):
                    name = binding.function or function_name(scenario.title, taken)
                    taken.add(name)
                    bound.add((feature, scenario.title))
                    own = _own_requirement(state.requirements.specs.get(feature), scenario)
                    hints = (
                        posixpath.basename(feature).partition(".")[0],
                        *(each.label for each in scenario.citations),
                    )
                    yield TestFunction(
                        name, scenario.digest, own or scenario.citations, hints, scenario.digest
                    )


def _own_requirement(feature: SpecState | None, scenario: Scenario) -> tuple[Citation, ...]:
    pairs = zip(feature.lineages, feature.spec.requirements, strict=True) if feature else ()
    return tuple(
        Citation(lineage, "scenario") for lineage, own in pairs if own.line <= scenario.line <= own.end_line
    )
