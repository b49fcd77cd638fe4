"""Unlabelled text that reads like requirements, and gave none. The author is told where it is."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from .citing import cited_in_text
from .labels import binds, is_requirement_id, read_label
from .outline import Section, role_of
from .sections import REMARK, USER_STORY, announces_requirements, lines_about_the_work
from .statements import Statement, statements_of

# These say "must" of the work, of other people's products, or of the spec itself.
_NOT_OF_THE_PRODUCT = re.compile(
    r"(?i)[\W\d]*(?:(?:\w+ )?dependencies\b.*|risks?\b.*|problem\b.*|(?:background|business) \w+|background"
    r"|priority|project description \(input|quick guidelines"
    r"|(?:removed|renamed) requirements|success metrics|known limitations|reference documents"
    r"|epic list|(?:user )?journeys?\b.*|story \d.*)\W*"
)
_FIELD = re.compile(r"(?i)\W*(?:why this priority|independent test|input|core value|user story)\W{0,3}[:：]")
_ENTITIES = re.compile(r"(?i)entit(?:ies|és|äten)|entidades|[实實][体體]|エンティティ|엔티티")


def leftovers(document: Section, taken: Collection[int], *, any_list: bool) -> Iterator[tuple[Section, int]]:
    """Each section that says "must", or has items or a table under a heading of requirements.

    `taken` are the lines of the requirements. A higher heading of requirements with none stands for all.
    `any_list` is for a document with no labels, where a heading is all that kept a list out.
    """
    about_the_work = lines_about_the_work(document)
    empty_homes = {each for each in document.walk() if _is_an_empty_home(each, taken)}
    named: set[Section] = set()
    for path in document.paths():
        headings = [each for each in path if each.heading.level > 1]
        if path[-1].role == "aside" or any(_NOT_OF_THE_PRODUCT.fullmatch(each.title) for each in headings):
            continue
        explains = role_of(path[-1].title) == "context" or _ENTITIES.search(path[-1].title)
        is_at_home = not explains and (announces_requirements(headings) or (any_list and bool(headings)))
        blocks = [block for block in path[-1].blocks if not _FIELD.match(block.text)]
        lines = [
            each.draft.line
            for each in statements_of(replace(path[-1], blocks=blocks))
            if each.draft.line not in about_the_work and not any(line in taken for line in each.draft.lines)
            if _is_a_rule(each, is_at_home)
        ]
        tables = (block for block in blocks if is_at_home and block.kind == "table")
        lines += [
            each.line
            for each in tables
            if each.line not in about_the_work and not any(line in taken for line in each.lines)
            if not any(is_requirement_id(cited.label) for cited in cited_in_text(each.text))
        ]
        empty = (each for each in headings if each in empty_homes)
        if lines and (section := next(empty, path[-1])) not in named:
            named.add(section)
            yield section, lines[0]


def _is_a_rule(statement: Statement, is_at_home: bool) -> bool:
    text = statement.draft.text
    if REMARK.match(text) or USER_STORY.match(text) or text.startswith("This spec"):
        return False
    if statement.draft.id_kind == "label" or read_label(text):  # these have a note of their own
        return False
    is_index = any(is_requirement_id(each.label) for each in cited_in_text(text))
    return binds(text) or (is_at_home and statement.form != "sentence" and not is_index)


def _is_an_empty_home(section: Section, taken: Collection[int]) -> bool:
    """Its heading announces requirements, and nothing under it was read as one."""
    if not announces_requirements([section]):
        return False
    return not any(line in taken for block in section.body() for line in block.lines)
