"""Which sound tests kill which aimed mutants."""

from ...base.records import Record
from ...base.templates import render
from ...core.proof import Kill, uncovered_clauses
from ...core.runner import TestRunner
from ...core.trials import Variant
from ...core.writing import ProofRequest
from ..trials import Cases, Trials
from .assess import DraftAssessment
from .mutants import MUTANT_TEST_SECONDS, AimedMutant, AimedMutants


class Strength(Record):
    kills: list[Kill] = []
    variants: list[Variant] = []
    """The mutants that do not rest on the project's code."""
    faults: list[str] = []
    """The survivors, as the test writer is told of them."""
    provisional: bool = False

    @property
    def survivors(self) -> list[str]:
        return [kill.mutant for kill in self.kills if not kill.killed_by]

    def clauses_to_aim_at(self, clause_count: int) -> list[int]:
        survived = {kill.clause for kill in self.kills if not kill.killed_by}
        return sorted(survived | set(uncovered_clauses(clause_count, self.kills)))


def measure_strength(
    runner: TestRunner,
    request: ProofRequest,
    assessed: DraftAssessment,
    mutants: AimedMutants,
    fitted: list[str],
) -> Strength:
    """A kill passes on the base and fails on the mutant. An error, a time-out or a missing name is none."""
    trials = Trials(
        runner,
        request.context.targets,
        request.own_files | {request.path: assessed.draft.source},
    )
    tests = [check.node_id for check in assessed.sound]
    results: dict[str, Cases] = {
        variant.id: {} for each in mutants.confirmed for variant in (each.base, each.variant)
    }

    def killers_of(mutant: AimedMutant) -> list[str]:
        on_base = results[mutant.base.id]
        return [
            test for test, case in results[mutant.variant.id].items() if case.kills and on_base[test].passed
        ]

    # Properties run only on what the quick tests leave alive.
    for some in (
        [each for each in tests if each not in assessed.properties],
        [each for each in tests if each in assessed.properties],
    ):
        alive = [each for each in mutants.confirmed if not killers_of(each)]
        variants = {variant.id: variant for each in alive for variant in (each.base, each.variant)}
        planned = [
            trials.trial(variant, some, test_seconds=MUTANT_TEST_SECONDS) for variant in variants.values()
        ]
        for name, cases in zip(variants, trials.run(planned), strict=True):
            results[name] |= cases
    kills, survivors = [], []
    for each in mutants.confirmed:
        killers = sorted(killers_of(each))
        kills.append(
            Kill(
                mutant=each.variant.id,
                clause=each.clause,
                description=each.description,
                killed_by=killers,
                fitted=each.variant.id in fitted,
                diff="" if killers else each.diff(runner.code),
            )
        )
        survivors += [] if killers else [each]
    return Strength(
        kills=kills,
        variants=[each.variant for each in mutants.confirmed if each.base.files],
        faults=[render("stages/validate/survivor.j2", mutant=each) for each in survivors],
        provisional=any(case.outcome == "timeout" for cases in results.values() for case in cases.values()),
    )
