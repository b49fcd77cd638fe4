"""When several requirements fail at once, runs each one's failing tests on the others' mutants.

A test that a neighbour's bug trips cannot convict its own requirement while that neighbour is failing.
"""

from ..trials.rig import Cases, Rig
from .dossier import Dossier


def tripped_by(rig: Rig, dossiers: list[Dossier], on_project: Cases) -> dict[str, list[str]]:
    """For each failing generated test, the fingerprints of the failing requirements whose mutants fail it."""
    failing = [
        (dossier, tests)
        for dossier in dossiers
        if (
            tests := [
                each for each in dossier.checks if each.trust == "sound" and on_project[each.node_id].rejects
            ]
        )
    ]
    unjudged = {
        check.node_id: dossier
        for dossier, checks in failing
        for check in checks
        if check.origin == "generated" and not dossier.judges_quote(on_project[check.node_id])
    }
    runs = [
        (
            culprit,
            rig.trial(
                mutant,
                [
                    test
                    for test, owner in unjudged.items()
                    if owner is not culprit and owner.targets == culprit.targets
                ],
            ),
        )
        for culprit, _ in failing
        for mutant in culprit.mutants
    ]
    found: dict[str, list[str]] = {}
    for (culprit, _), cases in zip(runs, rig.run([trial for _, trial in runs]), strict=True):
        for test in (test for test, case in cases.items() if case.rejects):
            found.setdefault(test, []).append(culprit.requirement.fingerprint)
    return found
