"""The stories that a BMAD PRD or epic outlines. Each counts there until it has a file of its own."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from rapidfuzz.fuzz import ratio, token_set_ratio

from ..core.spec import Requirement, Spec
from .blocks import Block, read_blocks
from .citing import key
from .discovery import layout_of
from .drafts import Draft
from .entries import number_entries, read_entries
from .labels import status_named
from .outline import Section, outline
from .stories import criteria_of, names_criteria, stated_status
from .wording import plain, words

ALIKE = 85  # percent: a copy may be reworded a little, while a later release may number its stories anew
SHORTENED = 60  # percent: enough where the id is the same too

_TITLE = re.compile(
    r"(?i)\W*(?:(?:user )?story|hist[óo]ria(?: de usu[áa]rio)?|история|(?:用[户戶])?故事|ストーリー|스토리)"
    r":? ?[a-z]{0,2}(\d+)[a-z]?[.-](\d+[a-z]?)(?![a-z0-9])"
)
_NUMBERS = re.compile(r"(\d+)[a-z]?[.-](\d+)")
_OUTLINED_ID = re.compile(r"(?:AC|IV)(\d+)\.(\d+)[a-z]?\.\d+")
_ABOUT_THE_WORK = re.compile(
    r"(?i)\W*(?:prerequisites?|(?:technical|implementation|dev) (?:notes|details|tasks)|tasks|dependencies"
    r"|depends on|estimat\w+|effort|story points|priority|status|notes?|definition of done|files?"
    r"|(?:n?frs?|requirements)(?: \w+)?|covers)\s*(?:[:：]|$)"
)
_DONE = re.compile(r"(?i)done|completed?|implemented|in.progress|(?:in |ready for )?review")
_MARKED_DONE = re.compile(r"(?i)[✅✓✔]|[(\[](?:done|completed?)\b")

StoryNumber = tuple[int, int]


class Outline(NamedTuple):
    number: str
    blocks: list[Block]
    """Its title comes first."""


def outlines_in(document: Section) -> list[Outline]:
    blocks = document.body()
    starts = [(at, title) for at, block in enumerate(blocks) if (title := _title(block))]
    ends = [at for at, _ in starts[1:]] + [len(blocks)]
    return [
        Outline(f"{int(title[1])}.{title[2]}", [blocks[at], *_its_part(blocks[at], blocks[at + 1 : end])])
        for (at, title), end in zip(starts, ends, strict=False)
    ]


def read_outlines(outlines: Sequence[Outline]) -> list[Draft]:
    """AC1.2.3 is the third criterion of story 1.2. A list of stories may come before their details."""
    stories: dict[str, list[Draft]] = {}
    for each in outlines:
        stories.setdefault(each.number, []).extend(_criteria(each))
    for number, drafts in stories.items():
        _give_ids(drafts, number)
    return [draft for drafts in stories.values() for draft in drafts]


def stories_outlined(text: str) -> set[StoryNumber | None]:
    return {_story_in_name(each.number) for each in outlines_in(outline(read_blocks(text.split("\n"))))}


def stories_written(specs: Sequence[Spec]) -> set[StoryNumber | None]:
    """Those that have a file of their own, with criteria."""
    stories = [spec for spec in specs if layout_of(spec.path) == "story" and spec.requirements]
    return {_story_in_name(spec.path) for spec in stories}


def without_repeated_outlines(specs: Sequence[Spec]) -> list[Spec]:
    """A story's own file counts before an epic, and an epic before the PRD."""
    written = stories_written(specs)
    prds = [spec for spec in specs if layout_of(spec.path) == "bmad"]
    epics = [_without_inventory(spec, prds) for spec in specs if layout_of(spec.path) == "epic"]
    earlier: dict[str, list[str]] = {}
    revised = {}
    for spec in [*epics, *prds]:
        copied = {
            _story_of(each)
            for each in spec.requirements
            if any(ratio(each.text, text) > ALIKE for text in earlier.get(each.id, []))
        }
        elsewhere = (written | copied) - {None}
        kept = [each for each in spec.requirements if _story_of(each) not in elsewhere]
        passed_over = [each for each in spec.passed_over if _story_in_name(each.label) not in elsewhere]
        revised[spec.path] = spec.model_copy(update={"requirements": kept, "passed_over": passed_over})
        for each in kept:
            earlier.setdefault(each.id, []).append(each.text)
    return [revised.get(spec.path, spec) for spec in specs]


def _without_inventory(epic: Spec, prds: Sequence[Spec]) -> Spec:
    """epics.md repeats the PRD's requirements, often in short. Other epics may start again at FR1."""
    stated = [each for spec in prds for each in spec.requirements if not _story_of(each)]
    wordings = {tuple(words(each.text)) for each in stated}
    by_id = {key(each.id): each.text for each in stated if each.id_kind == "label"}

    def is_repeated(requirement: Requirement) -> bool:
        if text := by_id.get(key(requirement.id)):
            return epic.path.endswith("/epics.md") or token_set_ratio(requirement.text, text) > SHORTENED
        return tuple(words(requirement.text)) in wordings

    kept = [each for each in epic.requirements if _story_of(each) or not is_repeated(each)]
    return epic.model_copy(update={"requirements": kept})


def _title(block: Block) -> re.Match[str] | None:
    is_caption = block.kind == "paragraph" and block.text.startswith("**")
    return _TITLE.match(plain(block.text)) if is_caption or block.kind == "heading" else None


def _its_part(title: Block, blocks: list[Block]) -> Iterator[Block]:
    """A story ends at the next heading that is not below its title."""
    for block in blocks:
        is_below = title.kind == "heading" and block.level > title.level
        if block.kind == "heading" and not is_below and not names_criteria(block.text):
            return
        yield block


def _criteria(story: Outline) -> list[Draft]:
    section = outline(story.blocks[1:])
    blocks = list(takewhile(_is_about_the_product, criteria_of(section)))
    status = stated_status(section, story.blocks[-1].end_line + 1)
    is_begun = _DONE.match(status) or _MARKED_DONE.search(story.blocks[0].text)
    drafts = read_entries(blocks)
    for draft in drafts:
        # In BMAD's words, a story that only an epic has is in the backlog.
        draft.status = status_named(status) or (None if is_begun else "planned")
        draft.is_context_too = True
    return drafts


def _is_about_the_product(block: Block) -> bool:
    return block.kind not in ("heading", "paragraph") or not _ABOUT_THE_WORK.match(plain(block.text))


def _give_ids(drafts: Sequence[Draft], story: str) -> None:
    """The author's numbers, if those tell the criteria apart; else their positions."""
    number_entries(drafts, "AC")
    kinds = ["IV" if draft.id.startswith("IV") else "AC" for draft in drafts]
    own = [re.search(r"\d+$", draft.id) for draft in drafts]
    ids = [f"{kind}{story}.{number[0]}" for kind, number in zip(kinds, own, strict=True) if number]
    if len(set(ids)) < len(drafts):
        ids = [f"AC{story}.{position}" for position in range(1, len(drafts) + 1)]
    for draft, label in zip(drafts, ids, strict=True):
        draft.id, draft.id_kind = label, "position"


def _story_of(requirement: Requirement) -> StoryNumber | None:
    found = _OUTLINED_ID.fullmatch(requirement.id)
    return (int(found[1]), int(found[2])) if found else None


def _story_in_name(name: str) -> StoryNumber | None:
    found = _NUMBERS.search(posixpath.basename(name))
    return (int(found[1]), int(found[2])) if found else None
