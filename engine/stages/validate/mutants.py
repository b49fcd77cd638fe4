"""Mutants aimed at one clause each. One counts only if running its witness shows a violation."""

import difflib
import re
from contextlib import suppress

from ...base.records import Record
from ...base.text import lines
from ...core.header import GENERATED_FOLDER
from ...core.language import Code, Language
from ...core.runner import TestRunner
from ...core.targets import Replacement, files_of
from ...core.trials import Case, Variant
from ...core.writing import Aim, Batch, PromptContext, ProofRequest, Split
from ...models.gateway import Models
from ...models.prompts import prompt
from ..trials import Trials
from ..write.writer import split_batch
from .witnesses import Difference, confirm

MUTANTS_PER_CLAUSE = 2
MUTANTS_MAX_TOKENS = 12_000
MUTANT_TEST_SECONDS = 10
# What a witness returns if it catches such an error by itself.
_MISSING_NAME = re.compile(r"\b(Name|UnboundLocal|Import|ModuleNotFound|Attribute)Error\b")


class AimedMutant(Record):
    variant: Variant
    base: Variant
    requirement_id: str
    clause: int
    description: str
    witness: str
    difference: Difference | None = None
    confirmed: bool = False

    def diff(self, code: Code) -> str:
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


class AimedMutants(Record):
    drawn: list[AimedMutant] = []

    @property
    def confirmed(self) -> list[AimedMutant]:
        return [mutant for mutant in self.drawn if mutant.confirmed]


class _PlantedBug(Record):
    requirement: str
    clause: int
    description: str
    path: str
    find: str
    replace: str
    witness: str


class _PlantedBugs(Record):
    mutants: list[_PlantedBug]


def first_draw(
    models: Models, runner: TestRunner, request: ProofRequest, split: Split, base: Variant, *, is_shared: bool
) -> AimedMutants:
    """Each requirement of a batch makes the same calls, of which only the first is paid for."""
    batch = request.batch if is_shared else []
    label, shared = request.requirement.id, request.among(batch)
    splits = split_batch(models, shared) if len(batch) > 1 else {}
    splits = {other: split for other, split in splits.items() if not split.untestable}
    splits = splits if splits.get(label) == split else {label: split}
    aims = [
        Aim(requirement=each, clauses=clauses, wanted=list(range(1, len(clauses) + 1)))
        for each in shared.requirements
        if each.id in splits and (clauses := splits[each.id].clauses)
    ]
    drawn = _draw(models, runner, request.context, aims, base, AimedMutants())
    return AimedMutants(drawn=[each for each in drawn if each.requirement_id == label])


def fresh_draw(
    models: Models,
    runner: TestRunner,
    request: ProofRequest,
    split: Split,
    base: Variant,
    wanted: list[int],
    earlier: AimedMutants,
) -> AimedMutants:
    aim = Aim(requirement=request.requirement, clauses=split.clauses, wanted=wanted)
    return AimedMutants(drawn=earlier.drawn + _draw(models, runner, request.context, [aim], base, earlier))


def _draw(
    models: Models,
    runner: TestRunner,
    context: PromptContext,
    aims: list[Aim],
    base: Variant,
    earlier: AimedMutants,
) -> list[AimedMutant]:
    language = runner.code.language
    batch = Batch(context=context, requirements=[aim.requirement for aim in aims])
    files = {path: base.files.get(path) or runner.code.source(path) for path in files_of(context.targets)}
    wanted = [(aim.requirement.id, clause) for aim in aims for clause in aim.wanted]

    def complaint(reply: _PlantedBugs) -> str | None:
        usable = {(edit.requirement, edit.clause) for edit in reply.mutants if _apply(language, edit, files)}
        lacking = [f"{label} clause {clause}" for label, clause in wanted if (label, clause) not in usable]
        # What a batch lacks is drawn later, for the one requirement.
        if lacking and (len(aims) == 1 or len(lacking) == len(wanted)):
            return (
                f"No usable mutant for {', '.join(lacking)}. `find` must occur exactly once in the file, "
                "the edited file must still parse and must differ, and `witness` must define observe()."
            )
        return None

    asked = prompt(
        "mutator",
        "stages/validate/write_mutants",
        batch.subject,
        max_tokens=MUTANTS_MAX_TOKENS,
        context=context,
        files=files,
        aims=aims,
        per_clause=MUTANTS_PER_CLAUSE,
        drawn=[mutant.description for mutant in earlier.drawn],
    )
    seen = {(mutant.requirement_id, mutant.variant.id) for mutant in earlier.drawn}
    mutants = []
    for edit in models.ask(asked, _PlantedBugs, complaint).mutants:
        edited = _apply(language, edit, files)
        variant = Variant.of(base.files | {edit.path: edited})
        if (
            edited
            and (edit.requirement, edit.clause) in wanted
            and (edit.requirement, variant.id) not in seen
        ):
            seen.add((edit.requirement, variant.id))
            mutants.append(
                AimedMutant(
                    variant=variant,
                    base=base,
                    requirement_id=edit.requirement,
                    clause=edit.clause,
                    description=edit.description,
                    witness=edit.witness,
                )
            )
    return _witnessed(models, runner, batch, base, mutants)


def _apply(language: Language, edit: _PlantedBug, files: dict[str, str]) -> str | None:
    edited = language.replace(files, [Replacement(path=edit.path, find=edit.find, replace=edit.replace)])
    with suppress(SyntaxError):
        if edited and language.witness(edit.witness):
            return edited[edit.path]
    return None


def _witnessed(
    models: Models, runner: TestRunner, batch: Batch, base: Variant, mutants: list[AimedMutant]
) -> list[AimedMutant]:
    language = runner.code.language
    witnesses = [language.witness(each.witness) or ("", "") for each in mutants]
    paths = [f"{GENERATED_FOLDER}/test_witness_{number}{language.suffix}" for number in range(len(mutants))]
    tests = [f"{path}::test_witness" for path in paths]
    trials = Trials(
        runner,
        batch.context.targets,
        {path: file for path, (_, file) in zip(paths, witnesses, strict=True)},
    )
    on_base, *on_mutants = trials.run(
        [
            trials.trial(base, tests, test_seconds=MUTANT_TEST_SECONDS),
            *(
                trials.trial(each.variant, [test], test_seconds=MUTANT_TEST_SECONDS)
                for each, test in zip(mutants, tests, strict=True)
            ),
        ]
    )
    differences = [
        Difference(requirement_id=mutant.requirement_id, witness=shown, right=right, wrong=wrong)
        if right and wrong and right != wrong
        else None
        for mutant, (shown, _), test, on_mutant in zip(mutants, witnesses, tests, on_mutants, strict=True)
        for right, wrong in [(_seen(on_base[test]), _seen(on_mutant[test]))]
    ]
    confirmed = confirm(models, batch, [each for each in differences if each])
    return [
        mutant.model_copy(update={"difference": found, "confirmed": found in confirmed})
        for mutant, found in zip(mutants, differences, strict=True)
    ]


def _seen(case: Case) -> str | None:
    """A crash on a misspelt name is no subtle bug, and any test would catch it."""
    if case.passed:
        return None if _MISSING_NAME.search(case.observed or "") else case.observed
    return case.failure.actual if case.kills and case.failure else None
