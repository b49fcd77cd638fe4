"""Requirements that a heading or a caption puts off until later."""

import re
from collections.abc import Iterator, Sequence

from .blocks import Block
from .drafts import Draft
from .outline import Section
from .wording import plain

RELEASE = re.compile(r"(?i)v\d[\d.x+]* requirements")
_LATER = r"(?:deferred|future|backlog|later|post[- ]mvp)"
_LATER_HEADING = re.compile(
    rf"(?i)[\W\d]*(?:v[\d.+]+\W+|optional )?{_LATER}(?:\W+(?:{_LATER}|v[\d.+]+|requirements|features|scope"
    rf"|enhancements|work|milestones?|releases?|to .*))*(?: ?\(.*\))?\W*"
)
_LATER_IN_OTHER_LANGUAGES = (
    r"[\W\d]*(?:(?:将来|今後|未来|未來|后续|後續|향후|추후)[的の ]?"
    r"(?:[拡扩擴][張展]|機能|功能|要件|需求|規劃|规划|計画|计划|확장|기능|개선).{0,20}"
    r"|(?:mejoras|melhorias|funcionalidades|requisitos|évolutions|améliorations) futur[aoe]s\W*)"
)
_PHASE = re.compile(r"(?i)[\W\d]*(?:phase|fase|フェーズ|[阶階]段) ?\d")
_MVP = re.compile(r"(?i)(?<!post.)\bMVP\b")
_BEGUN = re.compile(r"(?i)[✅✓✔]|\b(?:done|completed?|implemented|shipped|current|in progress)\b")
DEFERRED = re.compile(
    rf"{_LATER_HEADING.pattern}|{_LATER_IN_OTHER_LANGUAGES}"
    rf"|.*(?:[(\[]|[–—-] ){_LATER}(?:[)\],;]| to | [–—-]|$).*"
)


def mark_deferred(document: Section, drafts: Sequence[Draft], lines: Sequence[str]) -> None:
    """What stands under a heading such as Future Requirements is planned, unless a box there is ticked."""
    releases = [section for section in document.walk() if RELEASE.match(section.title)]
    deferred: set[int] = set()
    after_the_mvp = {each for section in document.walk() for each in _phases_after_the_mvp(section)}
    for section in document.walk():
        opening = plain(section.blocks[0].text) if section.blocks else ""
        # In GSD only the release in hand has boxes to tick.
        is_later = section in releases[1:] and not any(_has_box(each, lines) for each in section.body())
        is_later = is_later or section in after_the_mvp
        is_said = DEFERRED.fullmatch(section.title) or re.match(r"Deferred(?: to| until|\.)", opening)
        is_begun = any(re.match(r"\s*[-*+] \[[xX]\]", lines[each.line - 1]) for each in section.blocks)
        if section.heading.level > 1 and (is_later or is_said) and not is_begun:
            deferred.update(line for block in section.body() for line in block.lines)
        deferred.update(_under_a_deferring_caption(section.blocks))
    for draft in drafts:
        draft.status = draft.status or ("planned" if draft.line in deferred else None)


def _phases_after_the_mvp(section: Section) -> list[Section]:
    """Phase 2 comes later only where the author calls an earlier phase the MVP, and has not begun it."""
    phases = [each for each in section.subsections if _PHASE.match(each.title)]
    last = max((at for at, each in enumerate(phases) if _MVP.search(each.title)), default=len(phases))
    return [each for each in phases[last + 1 :] if not _BEGUN.search(each.title)]


def _under_a_deferring_caption(blocks: Sequence[Block]) -> Iterator[int]:
    """The lines of a list that follows a line such as **Future enhancements:**"""
    is_deferred = False
    for block in blocks:
        if block.kind != "item":
            is_deferred = block.text.startswith("**") and bool(_LATER_HEADING.fullmatch(plain(block.text)))
        elif is_deferred:
            yield from block.lines


def _has_box(block: Block, lines: Sequence[str]) -> bool:
    return bool(re.match(r"\s*[-*+] \[.\]", lines[block.line - 1]))
