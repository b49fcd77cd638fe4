"""After a spec changes, finds frozen tests that a rule they never named has overruled. It needs no model."""

from ..records import Record
from ..workbench import Workbench
from .alternatives import KnownGood
from .docket import Docket


class Veterans(Record):
    targets: list[str]
    files: dict[str, str]
    tests: dict[str, list[str]]
    """By requirement id."""

    @classmethod
    def of(cls, dockets: list[Docket]) -> "Veterans":
        proofs = [docket.frozen.proof for docket in dockets if docket.frozen]
        return cls(
            targets=dockets[0].group.setting.targets,
            files={docket.assignment.path: docket.generated_file or "" for docket in dockets},
            tests={
                proof.requirement_id: [
                    each.node_id
                    for each in proof.checks
                    if (each.origin, each.trust) == ("generated", "sound")
                ]
                for proof in proofs
            },
        )


class Overruled(Record):
    ids: list[str]


def find_overruled(bench: Workbench, veterans: Veterans, good: KnownGood) -> Overruled:
    """The requirements with a test that no implementation of today's spec passes."""
    rig = bench.rig(veterans.targets, veterans.files)
    tests = [test for each in veterans.tests.values() for test in each]
    results = rig.run([rig.trial(variant, tests) for variant in good.blind or good.supplied])
    rejected = {test for test in tests if not any(cases[test].passed for cases in results)}
    return Overruled(ids=[label for label, each in veterans.tests.items() if rejected & set(each)])
