"""A BMAD story. Its acceptance criteria are requirements; its tasks, notes and the agent's log are not."""

import re
from itertools import takewhile

from .blocks import Block, descendants
from .drafts import Draft
from .entries import number_entries, opens_an_entry, read_entries, with_captions_apart
from .labels import status_named
from .outline import Section
from .wording import plain

_TITLE = re.compile(r"(?i)\W*(?:user )?story:? [a-z]{0,2}\d+[a-z]?[.-]\d")
_CRITERIA = re.compile(
    r"(?i)[\W\d]*(?:acceptance criteria|crit[eéè]r\w+ d\W?e? ?ac\w+|akzeptanzkriterien|критерии при[её]мки"
    r"|受け?入れ?(?:基準|条件)|[验驗]收[标標][准準]|(?:인수|수용) (?:기준|조건))"
)
_WORK = re.compile(
    r"(?i)(?:#{2,3} |\*\*(?=[^*]+\*\*:?\s*$))[\W\d]*"
    r"(?:tasks\b|dev(?:eloper)? (?:notes|agent record|context)|qa results|code map|context for development"
    r"|tare[af]a?s\b|tâches|aufgaben|задачи|任[务務]\W|タスク\W|notas d[eo]l? des|notes de dév"
    r"|file list)"
)
_REPORT = re.compile(
    r"(?i)(?!\W*(?:user )?story\b|\W*\d)[^:]*"
    r"\b(?:proposal|request|report|review|retrospective|summary|checklist)\W*(?::|$)"
    r"|(?:[^:]*|.* [-–—] )\b(?:validation|completion|implementation|qa|review) "
    r"(?:report|summary|checklist|results)\W*(?::|$)"
)
_STATUS = re.compile(r"(?i)(?:status|estado|statut|状态)\W+(\w[\w -]*)")
_NOT_BEGUN = re.compile(
    r"(?i)draft|ready.for.dev|approved|to.?do"
    r"|rascunho|borrador|brouillon|entwurf|a?prova[dt][oa]|aprobad[oa]|(?:pront|list)[oa] para des"
    r"|草稿|待开发"
)


def without_the_work(lines: list[str]) -> list[str]:
    """A story without its tasks, notes and log, which change daily and would show code to the blind roles."""
    has_heading = any(line.startswith("#") and _CRITERIA.match(line) for line in lines)
    marks = ("#",) if has_heading else ("#", "**")  # under a heading, a caption is a topic of the criteria
    kept, is_work, has_criteria = [], False, False
    for line in lines:
        opens_work = line.startswith(marks) and bool(_WORK.match(line))
        opens_criteria = line.startswith(marks) and bool(_CRITERIA.match(line))
        if opens_work and has_criteria:
            break
        if opens_work or opens_criteria or line.startswith("## "):  # a quick spec has its tasks first
            is_work = opens_work
        has_criteria |= opens_criteria
        kept.append("" if is_work and not line.startswith("#") else line)
    return kept


def names_criteria(title: str) -> bool:
    return bool(_CRITERIA.match(title))


def is_story(document: Section) -> bool:
    titles = [section.title for section in document.walk()][1:]
    return bool(titles and _TITLE.match(titles[0]) and any(map(_CRITERIA.match, titles)))


def is_about_a_story(document: Section) -> bool:
    """A proposal or a report lies among the stories, and quotes their criteria."""
    return any(_REPORT.match(section.title) for section in document.subsections[:1])


def read_story(document: Section, lines: list[str]) -> list[Draft]:
    blocks = [] if is_about_a_story(document) else criteria_of(document)
    drafts = read_entries(blocks)
    number_entries(drafts, "AC")
    status = stated_status(document, blocks[0].line if blocks else 0) or _status_in_front_matter(lines)
    for draft in drafts:
        draft.status = "planned" if _NOT_BEGUN.match(status) else status_named(status)
    return drafts


def criteria_of(document: Section) -> list[Block]:
    """What stands under their first heading, which reviews further down repeat; or else under a caption."""
    if section := next((each for each in document.walk() if _CRITERIA.match(each.title)), None):
        return section.body()
    for section in document.walk():
        blocks = with_captions_apart(section.blocks, _CRITERIA)
        for at, block in enumerate(blocks):
            if block.kind == "paragraph" and _CRITERIA.match(block.text):
                rest = blocks[at + 1 :]
                has_topics = not all(map(_is_no_field, rest[:1]))
                return rest if has_topics else list(takewhile(_is_no_field, rest))
    return []


def _is_no_field(block: Block) -> bool:
    return block.kind != "paragraph" or not block.text.startswith("**") or opens_an_entry(block)


def _status_in_front_matter(lines: list[str]) -> str:
    front = takewhile(lambda line: line != "---", lines[1:]) if lines[:1] == ["---"] else []
    return next((found[1] for found in map(_STATUS.match, front) if found), "")


def stated_status(document: Section, above: int) -> str:
    """From a line "Status: done", or from under a heading Status."""
    texts = [plain(block.text) for block in descendants(document.body()) if block.line < above]
    stated = (_STATUS.match(f"{text}\n{below}") for text, below in zip(texts, [*texts[1:], ""], strict=False))
    return next((found[1].strip() for found in stated if found), "")
