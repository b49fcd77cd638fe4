"""A BMAD story. Its acceptance criteria are requirements; its tasks, notes and the agent's log are not."""

import re
from itertools import takewhile

from .blocks import Block, descendants
from .drafts import Draft
from .entries import number_entries, read_entries
from .labels import status_named
from .outline import Section
from .wording import plain

_TITLE = re.compile(r"(?i)\W*(?:user )?story:? \d+[a-z]?[.-]\d")
_CRITERIA = re.compile(
    r"(?i)[\W\d]*(?:acceptance criteria|crit[eéè]r\w+ d\W?e? ?ac\w+|akzeptanzkriterien|критерии при[её]мки"
    r"|受け?入れ?(?:基準|条件)|[验驗]收[标標][准準]|(?:인수|수용) (?:기준|조건))"
)
_WORK = re.compile(
    r"(?i)#{2,3} [\W\d]*(?:tasks\b|dev(?:eloper)? (?:notes|agent record|context)|qa results"
    r"|code map|context for development)"
)
_REPORT = re.compile(
    r"(?i)(?!\W*(?:user )?story\b|\W*\d)[^:]*"
    r"\b(?:proposal|request|report|review|retrospective|summary|checklist)\W*(?::|$)"
    r"|[^:]*\b(?:validation|completion|implementation|qa|review) "
    r"(?:report|summary|checklist|results)\W*(?::|$)"
)
_STATUS = re.compile(r"(?i)status\W+(\w[\w -]*)")
_NOT_BEGUN = re.compile(r"(?i)draft|ready.for.dev|approved|to.?do")


def without_the_work(lines: list[str]) -> list[str]:
    """A story without its tasks, notes and log, which change daily and would show code to the blind roles."""
    kept, is_work, has_criteria = [], False, False
    for line in lines:
        if _WORK.match(line) and has_criteria:
            break
        is_criteria = line.startswith(("#", "**")) and bool(_CRITERIA.match(line))
        if is_criteria or line.startswith("## ") or _WORK.match(line):  # a quick spec has its tasks first
            is_work = bool(_WORK.match(line))
        has_criteria |= is_criteria
        kept.append("" if is_work and not line.startswith("#") else line)
    return kept


def is_story(document: Section) -> bool:
    titles = [section.title for section in document.walk()][1:]
    return bool(titles and _TITLE.match(titles[0]) and any(map(_CRITERIA.match, titles)))


def is_about_a_story(document: Section) -> bool:
    """A proposal or a report lies among the stories, and quotes their criteria."""
    return any(_REPORT.match(section.title) for section in document.subsections[:1])


def read_story(document: Section, lines: list[str]) -> list[Draft]:
    blocks = [] if is_about_a_story(document) else _criteria(document)
    drafts = read_entries(blocks)
    number_entries(drafts, "AC")
    status = _status(document, blocks[0].line if blocks else 0) or _status_in_front_matter(lines)
    for draft in drafts:
        draft.status = "planned" if _NOT_BEGUN.match(status) else status_named(status)
    return drafts


def _criteria(document: Section) -> list[Block]:
    """What stands under their first heading, which reviews further down repeat; or else under a caption."""
    if section := next((each for each in document.walk() if _CRITERIA.match(each.title)), None):
        return section.body()
    for section in document.walk():
        for at, block in enumerate(section.blocks):
            if block.kind == "paragraph" and _CRITERIA.match(block.text):
                return section.blocks[at + 1 :]
    return []


def _status_in_front_matter(lines: list[str]) -> str:
    front = takewhile(lambda line: line != "---", lines[1:]) if lines[:1] == ["---"] else []
    return next((found[1] for found in map(_STATUS.match, front) if found), "")


def _status(document: Section, above: int) -> str:
    """From a line "Status: done", or from under a heading Status."""
    texts = [plain(block.text) for block in descendants(document.body()) if block.line < above]
    stated = (_STATUS.match(f"{text}\n{below}") for text, below in zip(texts, [*texts[1:], ""], strict=False))
    return next((found[1].strip() for found in stated if found), "")
