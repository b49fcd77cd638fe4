"""The sound tests that the agent must make pass."""

from collections.abc import Sequence

from ..spec.globs import matches
from ..spec.records import Spec
from ..targets.codebase import Codebase
from ..validation.dossier import Dossier
from ..validation.verdict import Verdict
from .records import Feature, Goal


def goal_of(code: Codebase, specs: Sequence[Spec], decided: Sequence[tuple[Dossier, Verdict]]) -> Goal:
    features = [
        Feature(
            requirement=verdict.requirement,
            tests=[test.id for test in sound],
            generated=[test.id for test in sound if test.origin == "generated"],
        )
        for dossier, verdict in decided
        if not dossier.disowned
        if (
            sound := [
                test
                for test in verdict.tests
                if test.trust == "sound" and not (test.origin == "generated" and dossier.outdated)
            ]
        )
    ]
    settings = [spec.settings for spec in specs]
    answers = [
        path for each in settings for paths in (each.known_good, *each.known_bad.values()) for path in paths
    ]
    return Goal(
        specs=list(specs),
        features=features,
        targets=sorted({target for dossier, _ in decided for target in dossier.targets}),
        test_files={path: text for dossier, _ in decided for path, text in dossier.files.items()},
        hidden=sorted(path for path in code.paths if any(matches(answer, path) for answer in answers)),
        excused=[
            test.id
            for dossier, verdict in decided
            for test in verdict.tests
            if test.trust in ("stale", "overstrict", "flaky") or dossier.disowned
        ],
    )
