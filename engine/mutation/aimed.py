"""Mutants aimed at one clause each. One counts only if running its witness shows a violation."""

import ast
import difflib
import re
from contextlib import suppress

from ..prompts import prompt
from ..records import Record
from ..spec.records import Requirement
from ..targets.codebase import Codebase, definitions, files_of, lines, parse
from ..targets.rewrite import Edit, apply_edits
from ..testgen.header import GENERATED_FOLDER
from ..testgen.records import Aim, Batch, Brief, Setting, Split
from ..testgen.writer import split_batch
from ..trials.records import Case, Variant
from ..workbench import Workbench
from .witnesses import Difference, confirm

MUTANTS_PER_CLAUSE = 2
MUTANTS_MAX_TOKENS = 12_000
MUTANT_TEST_SECONDS = 10
_OBSERVE = '\n\ndef test_witness(record_property):\n    record_property("observed", observe())\n'
# What a witness returns if it catches such an error by itself.
_MISSING_NAME = re.compile(r"\b(Name|UnboundLocal|Import|ModuleNotFound|Attribute)Error\b")


class Mutant(Record):
    variant: Variant
    base: Variant
    requirement_id: str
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
    requirement: str
    clause: int
    description: str
    path: str
    find: str
    replace: str
    witness: str


class _Edits(Record):
    mutants: list[_Edit]


def first_draw(
    bench: Workbench, brief: Brief, parts: Split, base: Variant, batch: list[Requirement]
) -> Mutants:
    """Each requirement of a batch makes the same calls, of which only the first is paid for."""
    label, shared = brief.requirement.id, brief.among(batch)
    splits = split_batch(bench.models, shared) if len(batch) > 1 else {}
    splits = {other: split for other, split in splits.items() if not split.untestable}
    splits = splits if splits.get(label) == parts else {label: parts}
    aims = [
        Aim(requirement=each, clauses=clauses, wanted=list(range(1, len(clauses) + 1)))
        for each in shared.requirements
        if each.id in splits and (clauses := splits[each.id].clauses)
    ]
    drawn = _draw(bench, brief.setting, aims, base, Mutants())
    return Mutants(drawn=[each for each in drawn if each.requirement_id == label])


def fresh_draw(
    bench: Workbench, brief: Brief, parts: Split, base: Variant, wanted: list[int], earlier: Mutants
) -> Mutants:
    aim = Aim(requirement=brief.requirement, clauses=parts.clauses, wanted=wanted)
    return Mutants(drawn=_draw(bench, brief.setting, [aim], base, earlier))


def _draw(
    bench: Workbench, setting: Setting, aims: list[Aim], base: Variant, earlier: Mutants
) -> list[Mutant]:
    batch = Batch(setting=setting, requirements=[aim.requirement for aim in aims])
    files = {path: base.files.get(path) or bench.code.source(path) for path in files_of(setting.targets)}
    wanted = [(aim.requirement.id, clause) for aim in aims for clause in aim.wanted]

    def complaint(reply: _Edits) -> str | None:
        usable = {(edit.requirement, edit.clause) for edit in reply.mutants if _apply(edit, files)}
        lacking = [f"{label} clause {clause}" for label, clause in wanted if (label, clause) not in usable]
        # What a batch lacks is drawn later, for the one requirement.
        if lacking and (len(aims) == 1 or len(lacking) == len(wanted)):
            return (
                f"No usable mutant for {', '.join(lacking)}. `find` must occur exactly once in the file, "
                "the edited file must be valid Python that differs, and `witness` must define observe()."
            )
        return None

    request = prompt(
        "mutator",
        "mutation/write_mutants",
        batch.subject,
        max_tokens=MUTANTS_MAX_TOKENS,
        setting=setting,
        files=files,
        aims=aims,
        per_clause=MUTANTS_PER_CLAUSE,
        drawn=[mutant.description for mutant in earlier.drawn],
    )
    seen = {(mutant.requirement_id, mutant.variant.id) for mutant in earlier.drawn}
    mutants = []
    for edit in bench.models.ask(request, _Edits, complaint).mutants:
        edited = _apply(edit, files)
        variant = Variant.of(base.files | {edit.path: edited})
        if (
            edited
            and (edit.requirement, edit.clause) in wanted
            and (edit.requirement, variant.id) not in seen
        ):
            seen.add((edit.requirement, variant.id))
            mutants.append(
                Mutant(
                    variant=variant,
                    base=base,
                    requirement_id=edit.requirement,
                    clause=edit.clause,
                    description=edit.description,
                    witness=ast.unparse(parse(edit.witness)),  # no comments, which could tell of the code
                )
            )
    return _witnessed(bench, batch, base, mutants)


def _apply(edit: _Edit, files: dict[str, str]) -> str | None:
    edited = apply_edits(files, [Edit(path=edit.path, find=edit.find, replace=edit.replace)])
    with suppress(SyntaxError):
        if edited and "observe" in definitions(parse(edit.witness)):
            return edited[edit.path]
    return None


def _witnessed(bench: Workbench, batch: Batch, base: Variant, mutants: list[Mutant]) -> list[Mutant]:
    paths = [f"{GENERATED_FOLDER}/test_witness_{number}.py" for number in range(len(mutants))]
    tests = [f"{path}::test_witness" for path in paths]
    rig = bench.rig(
        batch.setting.targets,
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
    differences = [
        Difference(requirement_id=mutant.requirement_id, witness=mutant.witness, right=right, wrong=wrong)
        if right and wrong and right != wrong
        else None
        for mutant, test, on_mutant in zip(mutants, tests, on_mutants, strict=True)
        for right, wrong in [(_seen(on_base[test]), _seen(on_mutant[test]))]
    ]
    confirmed = confirm(bench.models, batch, [each for each in differences if each])
    return [
        mutant.model_copy(update={"difference": found, "confirmed": found in confirmed})
        for mutant, found in zip(mutants, differences, strict=True)
    ]


def _seen(case: Case) -> str | None:
    """A crash on a misspelt name is no subtle bug, and any test would catch it."""
    if case.passed:
        return None if _MISSING_NAME.search(case.observed or "") else case.observed
    return case.failure.actual if case.kills and case.failure else None
