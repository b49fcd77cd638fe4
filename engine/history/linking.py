"""Chooses the spec that each citation means, or records a doubt. It never guesses."""

from collections.abc import Iterator

from ..base.globs import matches
from ..core.citations import Citation, TestFunction
from ..spec.citing import family, key, looks_like_an_id
from ..spec.discovery import is_past_milestone, layout_of
from ..spec.naming import is_named_alike, named_by, stem_of
from .functions import WHOLE_FILE
from .state import Doubt, Evidence, FileState, Link, Meaning, Requirements, TestState

WORDS_IN_A_SURE_TITLE = 6


class Linker:
    """For the citations of one file."""

    def __init__(self, path: str, file: FileState, requirements: Requirements) -> None:
        self.file, self.hints, self.requirements = file, file.parsed.hints, requirements
        specs, self.path = requirements.specs, path
        self.claimed_by = frozenset(
            name for name, spec in specs.items() if any(matches(glob, path) for glob in spec.tests)
        )
        self.closed = frozenset(name for name, spec in specs.items() if spec.tests) - self.claimed_by
        self.known = frozenset(specs)

    def scopes(self, function: TestFunction, citation: Citation) -> list[frozenset[str]]:
        """The specs that are pointed to, by the strongest evidence first."""
        if citation.spec:
            return [named_by((citation.spec,), self.known)]
        if self.claimed_by:
            return [self.claimed_by]
        return [found for hints in (function.hints, self.hints) if (found := named_by(hints, self.known))]

    def link_all(self, tests: dict[str, TestState]) -> FileState:
        """The file, with the links and the doubts that follow from these meanings of its citations."""
        links, doubts = [], []
        for function in self.file.parsed.functions:
            if function.name in tests:
                own_links, own_doubts = self._link(function, tests[function.name], links)
                links += own_links
                doubts += own_doubts
        return self.file._replace(tests=tests, links=tuple(links), doubts=tuple(dict.fromkeys(doubts)))

    def _link(
        self, function: TestFunction, test: TestState, narrower: list[Link]
    ) -> tuple[list[Link], list[Doubt]]:
        """Only its narrowest citations count. `narrower` are the links of the file's other functions."""
        outcomes = [
            (citation.distance, outcome)
            for citation in function.citations
            for outcome in self._resolve(function, citation, test)
        ]
        narrowest = min((distance for distance, _ in outcomes), default=0)
        kept = [outcome for distance, outcome in outcomes if distance == narrowest]
        links = {_subject(each): each for each in reversed(kept) if isinstance(each, Link)}
        cited = {_subject(each) for each in narrower} if function.name == WHOLE_FILE else ()
        doubts = [each for each in kept if isinstance(each, Doubt)]
        return [each for subject, each in reversed(links.items()) if subject not in cited], doubts

    def _resolve(self, function: TestFunction, citation: Citation, test: TestState) -> Iterator[Link | Doubt]:
        meanings = test.meanings[key(citation.label)]
        evidence: Evidence = "link"
        scope = self.known
        if citation.form not in ("link", "scenario", "generated"):
            if citation.form == "title":
                meanings = tuple(each for each in meanings if self._is_meant(function, citation, each))
            chosen, scope, evidence = self._choose(function, citation, meanings)
            rivals = self._other_milestones(citation, chosen) & scope if evidence == "only spec" else ()
            specs = sorted({*map(self._spec, chosen or meanings), *rivals})
            # Either several specs fit, or only those that have the id are ruled out.
            if (len(specs) > 1 and chosen) or (not chosen and specs and evidence in ("nearby", "only spec")):
                if citation.form != "title" and (citation.form != "loose" or chosen):
                    is_shut_out = not chosen and evidence == "only spec"  # by `tests`: the user's own word
                    yield Doubt(citation.label, tuple(specs), () if is_shut_out else chosen or meanings)
                return
            meanings = chosen
        for meaning in meanings:
            yield Link(function.name, citation.label, citation.form, meaning, evidence)
        if not meanings and self._should_exist(citation, scope):
            yield Link(function.name, citation.label, citation.form, None, evidence)

    def _choose(
        self, function: TestFunction, citation: Citation, meanings: tuple[Meaning, ...]
    ) -> tuple[tuple[Meaning, ...], frozenset[str], Evidence]:
        """Narrows by each kind of evidence in turn, the strongest first."""
        evidence: Evidence = "only spec"
        if not citation.spec and self._goes_from_story_to_prd(function, citation, meanings):
            return meanings, self.known, evidence
        former = {each.spec for each in meanings} - self.known
        scope = self.known | former
        named = named_by((citation.spec,), scope) if citation.spec else None
        if named is not None or self.claimed_by:
            evidence, scope = ("setting", self.claimed_by) if named is None else ("citation", named)
            meanings = self._within(meanings, scope)
        nearby = [found for hints in (function.hints, self.hints) if (found := named_by(hints, scope))]
        if nearby and (evidence == "only spec" or self._is_open(meanings)):
            fitting = (self._within(meanings, each) for each in nearby)
            meanings, scope, evidence = next(filter(None, fitting), ()), nearby[0], "nearby"
        if evidence == "only spec":
            scope -= self.closed
            meanings = tuple(each for each in meanings if self._spec(each) not in self.closed)
        if self._is_open(meanings):
            # An open change to an OpenSpec requirement has the same name as the requirement.
            # GSD may use the id of a deferred one again.
            meanings = tuple(each for each in meanings if not self._is_planned(each)) or meanings
        if self._is_open(meanings) and (came := tuple(each for each in meanings if each.came_with_test)):
            meanings, evidence = came, "commit"
        return meanings, scope, evidence

    def _other_milestones(self, citation: Citation, chosen: tuple[Meaning, ...]) -> set[str]:
        """A test written after its milestone ended may come from a branch that lacked the next one."""
        if not any(is_past_milestone(each.spec) for each in chosen):
            return set()
        return {
            path
            for path, spec in self.requirements.specs.items()
            for lineage in spec.lineages_by_id.get(key(citation.label), ())
            if layout_of(path) == "gsd" and self.requirements.living[lineage].requirement.status != "planned"
        }

    def _is_meant(self, function: TestFunction, title: Citation, meaning: Meaning) -> bool:
        """A title such as "error handling" may match by chance, so more must point to the spec."""
        spec, label = self._spec(meaning), key(title.label)
        if len(self.known) == 1 or any(spec in scope for scope in self.scopes(function, title)):
            return True
        # An open change repeats the titles of the spec whose name it has.
        specs = self.requirements.specs
        names = {stem_of(path).rpartition("/")[2] for path in specs if label in specs[path].lineages_by_id}
        is_long = label.count(".") + 1 >= WORDS_IN_A_SURE_TITLE
        return len(names) == 1 and (is_long or is_named_alike(self.path, spec))

    def _goes_from_story_to_prd(
        self, function: TestFunction, citation: Citation, meanings: tuple[Meaning, ...]
    ) -> bool:
        """A test of a BMAD story cites the story's criteria and its PRD's ids side by side."""
        specs = {self._spec(each) for each in meanings}
        if not specs or any(layout_of(each) != "bmad" for each in specs):
            return False
        named = [path for scope in self.scopes(function, citation) for path in scope]
        return bool(named) and all(layout_of(path) == "story" for path in named)

    def _within(self, meanings: tuple[Meaning, ...], specs: frozenset[str]) -> tuple[Meaning, ...]:
        return tuple(each for each in meanings if each.spec in specs or self._spec(each) in specs)

    def _should_exist(self, citation: Citation, scope: frozenset[str]) -> bool:
        """FR-99 among FR-1 and FR-2 is a fault; UTF-8 and SC-001 are not."""
        if citation.form in ("marker", "case", "generated"):
            return True
        if citation.form in ("loose", "title") or not looks_like_an_id(citation):
            return False
        label, specs = key(citation.label), [self.requirements.specs[path] for path in scope & self.known]
        if any(each.is_expected and key(each.label) == label for it in specs for each in it.spec.passed_over):
            return False  # the spec has it as a heading, a test case or the like
        return any(family(label) in each.families for each in specs)

    def _is_open(self, meanings: tuple[Meaning, ...]) -> bool:
        return len({self._spec(each) for each in meanings}) > 1

    def _is_planned(self, meaning: Meaning) -> bool:
        history = self.requirements.find(meaning.lineage)
        if not history or history.requirement.status != "planned":
            return False
        return "/changes/" in history.spec or is_past_milestone(history.spec)

    def _spec(self, meaning: Meaning) -> str:
        history = self.requirements.find(meaning.lineage)
        return history.spec if history else meaning.spec


def _subject(link: Link) -> str:
    return link.meaning.lineage if link.meaning else key(link.label)
