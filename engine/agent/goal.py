"""The sound tests that the agent must make pass, and all else that it is held to."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..spec.globs import matches
from ..spec.records import Spec
from ..targets.codebase import Codebase, is_product
from ..testgen.source import function_names
from ..validation.docket import Docket
from ..validation.evidence import Dossier
from ..validation.verdict import Verdict
from .guard import SPEC, steering_files
from .records import Feature, Goal


def goal_of(
    code: Codebase,
    specs: Sequence[Spec],
    decided: Sequence[tuple[Dossier, Verdict]],
    other_test_files: Mapping[str, str],
    gates: Sequence[str],
) -> Goal:
    """`specs` are all of the project's, and `decided` the requirements that were chosen."""
    features = [
        Feature(
            requirement=verdict.requirement,
            tests=[test.id for test in sound],
            generated=[test.id for test in sound if test.origin == "generated"],
        )
        for dossier, verdict in decided
        if not dossier.disowned and verdict.requirement.status != "retired"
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
    hidden = sorted(path for path in code.paths if any(matches(answer, path) for answer in answers))
    documents = [path for spec in specs for path in (spec.path, *spec.settings.context)]
    chosen = {verdict.requirement.spec for _, verdict in decided}
    return Goal(
        specs=[spec for spec in specs if spec.path in chosen],
        features=features,
        targets=sorted({target for dossier, _ in decided for target in dossier.targets}),
        test_files={path: text for dossier, _ in decided for path, text in dossier.files.items()},
        hidden=hidden,
        withdrawn=sorted(set(hidden) - _used_by_tests(code, hidden)),
        protected=dict(steering_files(code, gates)) | dict.fromkeys(documents, SPEC),
        other_test_files=dict(other_test_files),
        gates=list(gates),
        untestable=[verdict.requirement for _, verdict in decided if verdict.verdict == "untestable"],
        excused=[
            test.id
            for dossier, verdict in decided
            for test in verdict.tests
            if test.trust in ("stale", "overstrict", "flaky") or dossier.disowned
        ],
    )


def other_test_files(
    root: Path,
    own_paths: Collection[str],
    dockets: Sequence[Docket],
    decided: Sequence[tuple[Dossier, Verdict]],
) -> dict[str, str]:
    """What specloop wrote for the requirements that were not chosen. No copy of the project holds it."""
    chosen = [verdict.requirement for _, verdict in decided]
    theirs = {
        path
        for docket in dockets
        if docket.requirement in chosen
        for path in (docket.assignment.path, *docket.assignment.own_files)
    }
    files = {}
    for path in sorted(set(own_paths) - theirs):
        with suppress(OSError, ValueError, SyntaxError):
            if path.endswith(".py") and function_names(text := (root / path).read_text("utf-8-sig")):
                files[path] = text
    return files


def _used_by_tests(code: Codebase, hidden: Collection[str]) -> set[str]:
    used = set()
    for path in code.paths if hidden else ():
        if path.endswith(".py") and not is_product(path) and path not in hidden:
            with suppress(InputError):
                used |= {file for file, _ in code.imports(path).values()}
                used |= {each for each in hidden if each in code.source(path)}
    return used
