"""A model's checklist for each requirement that no test can decide. It is opinion, and decides nothing."""

from pathlib import PurePosixPath

from ..base.records import Record
from ..core.agent import Changes, Goal, Item, Opinion, Review
from ..core.calls import NoAnswer, OverBudget
from ..core.language import Code
from ..core.quotes import occurs
from ..core.spec import Requirement
from ..core.targets import files_of
from ..models.gateway import Models
from ..models.prompts import prompt
from .copy import Copy
from .patch import unified_diff
from .shell import shorten

FILES_SHOWN = 8
FILE_CHARACTERS = 12_000


class _Checklist(Record):
    items: list[Item]


def review(models: Models, code: Code, goal: Goal, changes: Changes) -> Review:
    opinions = [_opinion(models, code, goal, changes, requirement) for requirement in goal.untestable]
    return Review(opinions=opinions, provisional=any(each.why for each in opinions))


def _opinion(models: Models, code: Code, goal: Goal, changes: Changes, requirement: Requirement) -> Opinion:
    none = Opinion(spec=requirement.spec, id=requirement.id, opinion="unclear")
    if not models.has("judge"):
        return none.model_copy(update={"why": "there is no model to review it"})
    files = _files(Copy(code, goal, changes), goal, requirement)
    patch = shorten(unified_diff(code.folder, changes), 2 * FILE_CHARACTERS)
    subject = f"{requirement.spec}#{requirement.id}"
    request = prompt("judge", "agent/review", subject, requirement=requirement, files=files, patch=patch)
    try:
        reply = models.ask(request, _Checklist, lambda it: None if it.items else "Give one item or more.")
    except (NoAnswer, OverBudget) as error:
        return none.model_copy(update={"why": str(error)})
    # A yes must point at something that is there.
    items = [
        item.model_copy(update={"answer": "unclear"})
        if item.answer == "yes" and not any(occurs(item.evidence, text) for text in [*files.values(), patch])
        else item
        for item in reply.items
    ]
    answers = {item.answer for item in items}
    opinion = "not_met" if "no" in answers else "unclear" if "unclear" in answers else "met"
    return none.model_copy(update={"opinion": opinion, "checklist": items})


def _files(copy: Copy, goal: Goal, requirement: Requirement) -> dict[str, str]:
    def is_named(path: str) -> bool:
        file = PurePosixPath(path)
        return file.name in requirement.source or (file.stem.isupper() and file.stem in requirement.source)

    named = sorted(filter(is_named, copy.paths), key=lambda path: path.count("/"))
    readmes = [path for path in copy.paths if path.upper().startswith("README")]
    wanted = dict.fromkeys([*named, *sorted(copy.changes), *files_of(goal.targets), *readmes])
    texts = [(path, text) for path in wanted if path != requirement.spec and (text := copy.read(path))]
    return {path: shorten(text, FILE_CHARACTERS) for path, text in texts[:FILES_SHOWN]}
