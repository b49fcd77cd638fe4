"""After a spec changes, finds frozen tests that a rule they never named has overruled."""

from ...base.records import Record
from ...core.evidence import RequirementEvidence
from ...core.proof import StageFailure
from ...core.runner import TestRunner
from ...core.writing import PromptContext
from ..trials import Trials
from .alternatives import Alternative, known_good


class Rechecked(Record):
    is_overruled: dict[str, bool]
    """By requirement id. Empty if there was no implementation to try the tests on."""


def recheck_frozen_tests(
    runner: TestRunner,
    context: PromptContext,
    evidence: list[RequirementEvidence],
    alternatives: list[Alternative],
) -> Rechecked:
    """A requirement is overruled if no implementation of today's spec passes one of its generated tests."""
    good = known_good(runner.code, context, alternatives)
    if isinstance(good, StageFailure):
        return Rechecked(is_overruled={})
    tests = {
        each.requirement.id: [
            test.node_id
            for test in each.tests
            if test.origin == "generated" and test.validation and test.validation.trust == "sound"
        ]
        for each in evidence
    }
    trials = Trials(
        runner, context.targets, {each.request.path: each.generated_file or "" for each in evidence}
    )
    everything = [test for own in tests.values() for test in own]
    results = trials.run([trials.trial(variant, everything) for variant in good.blind or good.supplied])
    passed = {test for cases in results for test, case in cases.items() if case.passed}
    return Rechecked(is_overruled={label: not passed.issuperset(own) for label, own in tests.items()})
