"""A document's sections, and what their headings say about them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from .blocks import Block
from .wording import plain, words

Role = Literal["requirements", "context", "aside", "interface", "other"]
"""Context explains the requirements. An aside, such as a changelog, may cite ids but never defines one."""

REQUIREMENT_WORD = (
    r"requirements?|requisitos?|requerimientos?|requisit[oi]|exigences?|anforderung(?:en)?|vereisten?|krav"
    r"|wymagani[ae]|požadav\w+|gereksinim\w*|persyaratan|yêu cầu|требовани[ея]|вимог[аи]"
    r"|要件|要求事項|要求|需求|요구 ?사항"
)
METADATA_WORD = r"status|version|authors?|date|owner|created|(?:last )?updated"
_REQUIREMENTS = re.compile(
    rf"{REQUIREMENT_WORD}|\b(?:rules|acceptance|behaviou?rs?|capabilities|invariants|reglas|regras|règles|regeln"
    r"|regole|правила|aceptaci[oó]n|aceitação|acceptation|akzeptanz\w+)\b|受け?入れ?|验收|規則|规则|규칙"
)
_INTERFACE = re.compile(r"(?:(?:public|python|the) )?(?:interfaces?|api|signatures?)(?: reference| surface)?")
# Whole titles only: "Background" is context, "Background jobs" is not.
_QUALIFIERS = (
    r"(?:(?:key|known|related|normative|informative|project|business|design|document|requirements?"
    r"|external|explicit|additional|implementation|technical|notational) )*"
)
_CONTEXT = re.compile(
    rf"{_QUALIFIERS}(?:glossary|background|context|terminology|terms|definitions?|introduction|overview"
    r"|purpose|motivation|summary|abstract|rationale|assumptions?|dependencies|entities|risks?|decisions?"
    r"|notes|known issues|test plan|rollout|rollback|problem(?: statement)?|conventions|notation|faq"
    r"|glosario|glossário|glossaire|glossar|glossario|contexto|contexte|kontext|contesto|hintergrund"
    r"|antecedentes|introducción|introdução|introduzione|einleitung|einführung|objetivo|resumen|überblick"
    r"|definiciones|définitions|begriffe|глоссарий|введение|термины|контекст|обзор"
    r"|用語集?|用語定義|背景|はじめに|概要|目的|前提条件|术语表?|简介|概述|引言|용어집?|배경|개요|소개)"
)
_ASIDE = re.compile(
    rf"{_QUALIFIERS}(?:non.?goals?|non.?requirements|out.of.scope|not in scope|left open|references?|see also"
    r"|(?:open|resolved) (?:questions?|issues)|clarifications?|future (?:work|enhancements|ideas)"
    r"|(?:revision|version|change|document) (?:history|log)|changelog|traceability(?: matrix)?"
    r"|(?:requirements?|[n/]*frs?) (?:coverage|mapping)(?: map| matrix)?|coverage (?:map|matrix)"
    r"|(?:table of )?contents|acknowledge?ments?"
    r"|authors?'s? address(?:es)?|copyright(?: notice)?|status of this memo|alternatives considered"
    r"|review & acceptance checklist|execution (?:flow|status)|implementation (?:plan|tasks)"
    r"|fuera de alcance|no incluye|fora de escopo|hors périmètre|スコープ外|対象外|変更履歴)"
)
_DECORATION = re.compile(r"^[\W\d_]+|^appendix \w\W+|\s*[(（][^()（）]*[)）]|\W+$")
_JOINER = re.compile(r" (?:and|&|/) |, ")
_NUMBERED_TITLE = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.?\s+\S")


@dataclass(slots=True, eq=False)
class Section:
    heading: Block
    """The whole document has an empty heading of level 0."""
    title: str
    role: Role
    """Its own heading's, else its parent's."""
    blocks: list[Block] = field(default_factory=list)
    subsections: list["Section"] = field(default_factory=list)

    @property
    def number(self) -> str:
        numbered = _NUMBERED_TITLE.match(self.title)
        return numbered[1] if numbered else ""

    def walk(self) -> Iterator["Section"]:
        yield self
        for subsection in self.subsections:
            yield from subsection.walk()

    def paths(self, *above: "Section") -> Iterator[tuple["Section", ...]]:
        """Like `walk`, with the sections above each one in front of it."""
        yield *above, self
        for subsection in self.subsections:
            yield from subsection.paths(*above, self)

    def body(self) -> list[Block]:
        """Every block below the heading, lower headings included."""
        return self.blocks + [block for inner in self.subsections for block in (inner.heading, *inner.body())]


def outline(blocks: list[Block]) -> Section:
    root = Section(Block("heading", 1, 0), "", "other")
    if not any(block.kind == "heading" for block in blocks):
        blocks = [_as_title(block) or block for block in blocks]
    open_sections = [root]
    for block in blocks:
        if block.kind != "heading":
            open_sections[-1].blocks.append(block)
            continue
        while open_sections[-1].heading.level >= block.level:
            open_sections.pop()
        parent = open_sections[-1]
        title = plain(block.text)
        role = role_of(title)
        if block.level == 1 and parent is root and not root.subsections:
            role = "other"  # the document's title
        section = Section(block, title, parent.role if role == "other" or parent.role == "aside" else role)
        parent.subsections.append(section)
        open_sections.append(section)
    return root


def role_of(title: str) -> Role:
    name = _DECORATION.sub("", title[:200].casefold())
    first = name if _REQUIREMENTS.search(name) else _JOINER.split(name)[0]
    if _ASIDE.fullmatch(name) or _ASIDE.fullmatch(first):
        return "aside"
    if _CONTEXT.fullmatch(first):
        return "context"
    if _INTERFACE.fullmatch(name):
        return "interface"
    return "requirements" if _REQUIREMENTS.search(name) else "other"


def _as_title(block: Block) -> Block | None:
    """Plain text has no heading marks: a title is a few words alone, such as "Glossary" or "2. Errors"."""
    text = block.lead
    if block.line != block.end_line or not text or block.kind == "quote":
        return None
    if block.kind == "item" and not (block.number and _names_a_section(text)):
        return None
    is_short = len(words(text)) <= 6 and text[-1] not in ".!?。;," and not text[0].islower()
    if is_short and (_names_a_section(text) or _NUMBERED_TITLE.match(text) or text.isupper()):
        return Block("heading", block.line, block.line, f"{block.marker} {text}".strip(), level=2)
    return None


def _names_a_section(text: str) -> bool:
    role = role_of(text)
    return role != "other" and (role != "requirements" or len(words(text)) <= 4)
