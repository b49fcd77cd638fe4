"""Chooses the spec that each citation means, or records a doubt. It never guesses."""

from collections.abc import Iterator
from functools import lru_cache

from ..base.globs import matches
from ..core.citations import Citation, TestFunction
from ..spec.citing import family, key
from ..spec.naming import named_by
from .functions import WHOLE_FILE
from .state import Doubt, Evidence, Link, Memory, Reading, Requirements


class Linker:
    """For the citations of one file."""

    def __init__(self, path: str, hints: tuple[str, ...], requirements: Requirements) -> None:
        self.hints, self.requirements = hints, requirements
        specs = requirements.specs
        self.claimed_by = frozenset(
            name for name, spec in specs.items() if any(matches(glob, path) for glob in spec.tests)
        )
        self.closed = frozenset(name for name, spec in specs.items() if spec.tests) - self.claimed_by
        self.known = _shared(frozenset(specs))

    def scopes(self, function: TestFunction, citation: Citation) -> list[frozenset[str]]:
        """The specs that are pointed to, by the strongest evidence first."""
        if citation.spec:
            return [named_by((citation.spec,), self.known)]
        if self.claimed_by:
            return [self.claimed_by]
        return [found for hints in (function.hints, self.hints) if (found := named_by(hints, self.known))]

    def link(
        self, function: TestFunction, memory: Memory, narrower: list[Link]
    ) -> tuple[list[Link], list[Doubt]]:
        """Only its narrowest citations count. `narrower` are the links of the file's other functions."""
        outcomes = [
            (citation.distance, outcome)
            for citation in function.citations
            for outcome in self._resolve(function, citation, memory)
        ]
        narrowest = min((distance for distance, _ in outcomes), default=0)
        kept = [outcome for distance, outcome in outcomes if distance == narrowest]
        links = {_subject(each): each for each in reversed(kept) if isinstance(each, Link)}
        cited = {_subject(each) for each in narrower} if function.name == WHOLE_FILE else ()
        doubts = [each for each in kept if isinstance(each, Doubt)]
        return [each for subject, each in reversed(links.items()) if subject not in cited], doubts

    def _resolve(self, function: TestFunction, citation: Citation, memory: Memory) -> Iterator[Link | Doubt]:
        readings = memory.readings[key(citation.label)]
        evidence: Evidence = "link"
        scope = self.known
        if citation.form not in ("link", "scenario", "generated"):
            chosen, scope, evidence = self._choose(function, citation, readings)
            specs = sorted({self._spec(each) for each in chosen or readings})
            # Either several specs fit, or only those that have the id are ruled out.
            if (len(specs) > 1 and chosen) or (not chosen and specs and evidence in ("nearby", "only spec")):
                if citation.form != "loose" or chosen:
                    is_shut_out = not chosen and evidence == "only spec"  # by `tests`: the user's own word
                    yield Doubt(citation.label, tuple(specs), () if is_shut_out else chosen or readings)
                return
            readings = chosen
        for reading in readings:
            yield Link(function.name, citation.label, citation.form, reading, evidence)
        if not readings and self._should_exist(citation, scope):
            yield Link(function.name, citation.label, citation.form, None, evidence)

    def _choose(
        self, function: TestFunction, citation: Citation, readings: tuple[Reading, ...]
    ) -> tuple[tuple[Reading, ...], frozenset[str], Evidence]:
        """Narrows by each kind of evidence in turn, the strongest first."""
        evidence: Evidence = "only spec"
        former = {each.spec for each in readings} - self.known
        scope = self.known | former if former else self.known
        named = named_by((citation.spec,), scope) if citation.spec else None
        if named is not None or self.claimed_by:
            evidence, scope = ("setting", self.claimed_by) if named is None else ("citation", named)
            readings = self._within(readings, scope)
        nearby = [found for hints in (function.hints, self.hints) if (found := named_by(hints, scope))]
        if nearby and (evidence == "only spec" or self._is_open(readings)):
            fitting = (self._within(readings, each) for each in nearby)
            readings, scope, evidence = next(filter(None, fitting), ()), nearby[0], "nearby"
        if evidence == "only spec":
            scope -= self.closed
            readings = tuple(each for each in readings if self._spec(each) not in self.closed)
        if self._is_open(readings):
            # An open change to an OpenSpec requirement bears the same name as the requirement.
            readings = tuple(each for each in readings if not self._is_planned(each)) or readings
        if self._is_open(readings) and (came := tuple(each for each in readings if each.came_with_test)):
            readings, evidence = came, "commit"
        return readings, scope, evidence

    def _within(self, readings: tuple[Reading, ...], specs: frozenset[str]) -> tuple[Reading, ...]:
        return tuple(each for each in readings if each.spec in specs or self._spec(each) in specs)

    def _should_exist(self, citation: Citation, scope: frozenset[str]) -> bool:
        """FR-99 among FR-1 and FR-2 is a fault; UTF-8 and SC-001 are not."""
        if citation.form in ("marker", "case", "generated"):
            return True
        if citation.form == "loose":
            return False
        cited = family(key(citation.label))
        return any(cited in self.requirements.specs[spec].families for spec in scope & self.known)

    def _is_open(self, readings: tuple[Reading, ...]) -> bool:
        return len({self._spec(each) for each in readings}) > 1

    def _is_planned(self, reading: Reading) -> bool:
        thread = self.requirements.find(reading.lineage)
        return bool(thread and thread.entry.status == "planned" and "/changes/" in thread.spec)

    def _spec(self, reading: Reading) -> str:
        thread = self.requirements.find(reading.lineage)
        return thread.spec if thread else reading.spec


def _subject(link: Link) -> str:
    return link.reading.lineage if link.reading else key(link.label)


@lru_cache(maxsize=8)
def _shared(specs: frozenset[str]) -> frozenset[str]:
    """One object for equal sets, so that the cache of `named_by` finds it without comparing."""
    return specs
