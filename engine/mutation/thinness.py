"""Operator mutants against a spec's sound tests. They show where tests are thin, and decide no verdict."""

from ..audit.records import CannotScore, Score
from ..audit.scoring import score
from ..cache import Cache
from ..records import Record
from ..validation.evidence import Lineup
from ..validation.verdict import Decisions
from ..wording import count
from ..workbench import Workbench

PLACES_NAMED = 5


class Thinness(Record):
    score: Score = Score(results=[], mutants_run=0)
    note: str

    @property
    def provisional(self) -> bool:
        return not all(result.settled for _, result in self.score.results)


def measure_thinness(bench: Workbench, cache: Cache, lineup: Lineup, decisions: Decisions) -> Thinness:
    tests, targets, files = set(), set(), {}
    for dossier in lineup.dossiers:
        verdict = decisions.by_requirement.get(dossier.requirement.id)
        reports = verdict.tests if verdict else []
        if sound := {test.id for test in reports if (test.trust, test.outcome) == ("sound", "passed")}:
            tests |= sound
            targets |= set(dossier.targets)
            files |= dossier.files
    if not targets:
        return Thinness(note=f"{lineup.spec}: no sound test passes, so no operator mutant was tried.")
    try:
        found = score(bench.runner, bench.code, cache, sorted(targets), tests=sorted(tests), test_files=files)
    except CannotScore as error:
        return Thinness(note=f"{lineup.spec}: no operator mutant was tried. {error}")
    missed = found.having("survived") + found.having("not_covered")
    places = [f"{path}:{line}" for path, line in sorted({(each.path, each.line) for each in missed})]
    shown = ", ".join(places[:PLACES_NAMED] + ["…"] * (len(places) > PLACES_NAMED))
    killed = found.counts["killed"]
    note = (
        f"{lineup.spec}: its sound tests kill {killed} of {count(killed + len(missed), 'operator mutant')}."
    )
    return Thinness(score=found, note=note + f" They are thin at {shown}." * bool(places))
