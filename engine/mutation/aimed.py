"""Mutants aimed at one clause each. One counts only if running its witness shows a violation."""

import ast
import difflib
from contextlib import suppress

from ..prompts import prompt
from ..records import Record
from ..targets.codebase import Codebase, definitions, files_of, lines, parse
from ..targets.rewrite import Edit, apply_edits
from ..testgen.header import GENERATED_FOLDER
from ..testgen.records import Brief, Clause
from ..trials.records import Case, Variant
from ..workbench import Workbench
from .witnesses import Difference, confirm

MUTANTS_PER_CLAUSE = 2
MUTANT_TEST_SECONDS = 10
_OBSERVE = '\n\ndef test_witness(record_property):\n    record_property("observed", observe())\n'
_SLIPS = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError")


class Mutant(Record):
    variant: Variant
    base: Variant
    clause: int
    description: str
    witness: str
    difference: Difference | None = None
    confirmed: bool = False

    def diff(self, code: Codebase) -> str:
        changed = (path for path, text in self.variant.files.items() if text != self.base.files.get(path))
        return "".join(
            line
            for path in changed
            for line in difflib.unified_diff(
                lines(self.base.files.get(path) or code.source(path)),
                lines(self.variant.files[path] or ""),
                path,
                path,
                n=1,
            )
        )


class Mutants(Record):
    drawn: list[Mutant] = []

    @property
    def confirmed(self) -> list[Mutant]:
        return [mutant for mutant in self.drawn if mutant.confirmed]


class _Edit(Record):
    clause: int
    description: str
    path: str
    find: str
    replace: str
    witness: str


class _Edits(Record):
    mutants: list[_Edit]


def draw_mutants(
    bench: Workbench, brief: Brief, clauses: list[Clause], base: Variant, wanted: list[int], earlier: Mutants
) -> Mutants:
    files = {
        path: base.files.get(path) or bench.code.source(path) for path in files_of(brief.setting.targets)
    }

    def complaint(reply: _Edits) -> str | None:
        usable = {edit.clause for edit in reply.mutants if _apply(edit, files)}
        if lacking := [clause for clause in wanted if clause not in usable]:
            return (
                f"No usable mutant for clauses {lacking}. `find` must occur exactly once in the file, "
                "the edited file must be valid Python that differs, and `witness` must define observe()."
            )
        return None

    request = prompt(
        "mutator",
        "mutation/write_mutants",
        brief.subject,
        files=files,
        clauses=clauses,
        wanted=wanted,
        per_clause=MUTANTS_PER_CLAUSE,
        drawn=[mutant.description for mutant in earlier.drawn],
        **dict(brief),
    )
    seen = {mutant.variant.id for mutant in earlier.drawn}
    mutants = []
    for edit in bench.models.ask(request, _Edits, complaint).mutants:
        edited = _apply(edit, files)
        variant = Variant.of(base.files | {edit.path: edited})
        if edited and edit.clause in wanted and variant.id not in seen:
            seen.add(variant.id)
            witness = ast.unparse(parse(edit.witness))  # without comments, which could tell of the code
            mutants.append(
                Mutant(
                    variant=variant,
                    base=base,
                    clause=edit.clause,
                    description=edit.description,
                    witness=witness,
                )
            )
    return Mutants(drawn=_witnessed(bench, brief, base, mutants))


def _apply(edit: _Edit, files: dict[str, str]) -> str | None:
    edited = apply_edits(files, [Edit(path=edit.path, find=edit.find, replace=edit.replace)])
    with suppress(SyntaxError):
        if edited and "observe" in definitions(parse(edit.witness)):
            return edited[edit.path]
    return None


def _witnessed(bench: Workbench, brief: Brief, base: Variant, mutants: list[Mutant]) -> list[Mutant]:
    paths = [f"{GENERATED_FOLDER}/test_witness_{number}.py" for number in range(len(mutants))]
    tests = [f"{path}::test_witness" for path in paths]
    rig = bench.rig(
        brief.setting.targets,
        {path: each.witness + _OBSERVE for path, each in zip(paths, mutants, strict=True)},
    )
    on_base, *on_mutants = rig.run(
        [
            rig.trial(base, tests, test_seconds=MUTANT_TEST_SECONDS),
            *(
                rig.trial(each.variant, [test], test_seconds=MUTANT_TEST_SECONDS)
                for each, test in zip(mutants, tests, strict=True)
            ),
        ]
    )
    differences = {}
    for mutant, test, on_mutant in zip(mutants, tests, on_mutants, strict=True):
        right, wrong = _seen(on_base[test]), _seen(on_mutant[test])
        if right and wrong and right != wrong:
            differences[mutant.variant.id] = Difference(witness=mutant.witness, right=right, wrong=wrong)
    confirmed = confirm(bench.models, brief, list(differences.values()))
    return [
        mutant.model_copy(update={"difference": found, "confirmed": found in confirmed})
        for mutant in mutants
        for found in [differences.get(mutant.variant.id)]
    ]


def _seen(case: Case) -> str | None:
    """A crash on a misspelt name is no subtle bug, and any test would catch it."""
    if case.passed:
        return case.observed
    return (
        case.failure.actual
        if case.rejects and case.failure and case.failure.exception not in _SLIPS
        else None
    )
