"""Mutants aimed at one clause each. One counts only if running its witness shows a violation."""

import difflib
import re
from collections.abc import Iterator, Mapping

from ...base.records import Record
from ...base.text import lines
from ...core.language import Code
from ...core.reading import WITNESS_TEST, Probe
from ...core.runner import TestRunner
from ...core.targets import Replacement, files_of
from ...core.trials import Case, Variant
from ...core.writing import Aim, Batch
from ...models.gateway import Models
from ...models.prompts import prompt
from ..find.files import WHOLE_FILE, Files
from ..find.material import MOST_CODE
from ..trials import Trials
from .witnesses import Difference, confirm

MUTANTS_PER_CLAUSE = 2
REPLY_TOKENS = 8_000
REPLY_TOKENS_FOR_EACH = 500  # clause
MUTANT_TEST_SECONDS = 10
# What a witness returns if it catches such an error by itself.
_MISSING_NAME = re.compile(
    r"\b(Name|Reference|UnboundLocal|Import|ModuleNotFound|Attribute)Error\b|is not a (function|constructor)"
)
_NONE_USABLE = (
    "No mutant is usable. `find` must occur exactly once in the file, the edited file must still parse and "
    "must differ, and `witness`, put after `shared`, must parse, define observe() and assert nothing."
)


class AimedMutant(Record):
    variant: Variant
    base: Variant
    requirement_id: str
    clause: int
    description: str
    witness: str
    difference: Difference | None = None
    confirmed: bool = False
    accuses_base: bool = False
    """A judge said that its witness shows the base to be wrong."""
    crash: str = ""
    """The error with which its witness stopped on the base and on the mutant alike."""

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
    shared: str
    mutants: list[_PlantedBug]


def draw_mutants(
    models: Models,
    runner: TestRunner,
    batch: Batch,
    aims: list[Aim],
    base: Variant,
    earlier: Mapping[str, AimedMutants],
) -> list[AimedMutant]:
    """One call for all the aims. `earlier` has what was drawn for each requirement before."""
    code, batch = runner.code, batch.of(aim.requirement.id for aim in aims)
    shown = _shown(code, batch, base)
    files = {path: base.files.get(path) or code.source(path) for path in shown}
    wanted = [(aim.requirement.id, clause) for aim in aims for clause in aim.wanted]

    def usable(reply: _PlantedBugs) -> Iterator[tuple[_PlantedBug, str]]:
        for each in (each for each in reply.mutants if (each.requirement, each.clause) in wanted):
            edit = _unique(Replacement(path=each.path, find=each.find, replace=each.replace), shown, files)
            edited = code.language.replace(files, [edit])
            witness = f"{reply.shared}\n\n{each.witness}".lstrip()
            if edited and isinstance(code.language.probe(witness, []), Probe):
                yield each.model_copy(update={"witness": witness}), edited[each.path]

    def complaint(reply: _PlantedBugs) -> str | None:
        """What only some clauses lack is drawn later."""
        return None if any(usable(reply)) else _NONE_USABLE

    asked = prompt(
        "mutator",
        "stages/validate/write_mutants",
        batch.subject,
        max_tokens=REPLY_TOKENS + REPLY_TOKENS_FOR_EACH * len(wanted),
        context=batch.context,
        files=shown,
        aims=aims,
        per_clause=MUTANTS_PER_CLAUSE,
        drawn={
            label: [each.description for each in earlier[label].drawn if not each.crash]
            for label in batch.requests
        },
        crashes=sorted({each.crash for label in batch.requests for each in earlier[label].drawn} - {""}),
    )
    seen = {(label, each.variant.id) for label in batch.requests for each in earlier[label].drawn}
    mutants = []
    for bug, text in usable(models.ask(asked, _PlantedBugs, complaint)):
        variant = Variant.of(base.files | {bug.path: text})
        if (bug.requirement, variant.id) not in seen:
            seen.add((bug.requirement, variant.id))
            about = bug.model_dump(include={"clause", "description", "witness"})
            mutants.append(AimedMutant(variant=variant, base=base, requirement_id=bug.requirement, **about))
    return _witnessed(models, runner, batch, base, mutants)


def _shown(code: Code, batch: Batch, base: Variant) -> dict[str, str]:
    """The requirements' own functions and classes, with what those use."""
    requests = batch.requests.values()
    targets = [each for request in requests for each in (*request.context.targets, *request.helpers)]
    shown = Files(code).shown(sorted(targets), MOST_CODE)
    for path, names in files_of(targets).items():
        if text := base.files.get(path):
            shown[path] = code.language.excerpt(text, names) if names and len(text) > WHOLE_FILE else text
    return shown


def _unique(edit: Replacement, shown: dict[str, str], files: dict[str, str]) -> Replacement:
    """Text that stands once in an excerpt may stand again in its file. The lines above tell them apart."""
    part, whole = shown.get(edit.path, ""), files.get(edit.path, "")
    if not edit.find or part.count(edit.find) != 1:
        return edit
    above, more = lines(part.partition(edit.find)[0] + "\0"), ""
    above[-1] = above[-1].removesuffix("\0\n")
    while above and whole.count(more + edit.find) > 1:
        more = above.pop() + more
    return Replacement(path=edit.path, find=more + edit.find, replace=more + edit.replace)


def _witnessed(
    models: Models, runner: TestRunner, batch: Batch, base: Variant, mutants: list[AimedMutant]
) -> list[AimedMutant]:
    targets = batch.context.targets
    code = runner.code.for_files(targets)
    probes = (code.language.probe(code.fitted(mutant.witness, targets), []) for mutant in mutants)
    witnesses = [each for each in probes if isinstance(each, Probe)]
    paths = [code.test_path(targets, f"test_witness_{number}") for number in range(len(mutants))]
    tests = [f"{path}::{WITNESS_TEST}" for path in paths]
    trials = Trials(
        runner,
        batch.context.targets,
        {path: each.file for path, each in zip(paths, witnesses, strict=True)},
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
        Difference(requirement_id=mutant.requirement_id, witness=witness.blind, right=right, wrong=wrong)
        if right and wrong and right != wrong
        else None
        for mutant, witness, test, on_mutant in zip(mutants, witnesses, tests, on_mutants, strict=True)
        for right, wrong in [(_seen(on_base[test]), _seen(on_mutant[test]))]
    ]
    vote = confirm(models, batch, [each for each in differences if each])
    return [
        mutant.model_copy(
            update={
                "difference": found,
                "confirmed": found in vote.confirmed,
                "accuses_base": found in vote.on_base,
                "crash": "" if found or on_base[test].passed else on_base[test].summary[:200],
            }
        )
        for mutant, found, test in zip(mutants, differences, tests, strict=True)
    ]


def _seen(case: Case) -> str | None:
    """A crash on a misspelt name is no subtle bug, and any test would catch it."""
    if case.passed:
        return None if _MISSING_NAME.search(case.observed or "") else case.observed
    return case.failure.actual if case.kills and case.failure else None
