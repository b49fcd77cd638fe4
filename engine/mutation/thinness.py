"""Operator mutants against a spec's sound tests. They show where tests are thin, and decide no verdict."""

from ..audit.records import CannotScore, Score
from ..audit.scoring import score
from ..cache import Cache
from ..records import Record
from ..validation.examine import Examination, Lineup
from ..wording import count
from ..workbench import Workbench

PLACES_NAMED = 5


class Thinness(Record):
    score: Score = Score(results=[], mutants_run=0)
    note: str

    @property
    def provisional(self) -> bool:
        return not all(result.settled for _, result in self.score.results)


def measure_thinness(bench: Workbench, cache: Cache, lineup: Lineup, examination: Examination) -> Thinness:
    tests, targets, files = set(), set(), {}
    for dossier in lineup.dossiers:
        examined = examination.requirements[dossier.requirement.id]
        passing = {test for test, case in examined.cases.items() if case.passed}
        if sound := passing & {check.node_id for check in examined.checks if check.trust == "sound"}:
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
