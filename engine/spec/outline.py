"""A document's sections, and what their headings say about them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from .blocks import Block
from .wording import plain, words

Role = Literal["requirements", "context", "interface", "other"]

REQUIREMENT_WORD = (
    r"requirements?|requisitos?|requerimientos?|requisit[oi]|exigences?|anforderung(?:en)?|vereisten?|krav"
    r"|wymagani[ae]|požadav\w+|gereksinim\w*|persyaratan|yêu cầu|требовани[ея]|вимог[аи]"
    r"|要件|要求事項|要求|需求|요구 ?사항"
)
_REQUIREMENTS = re.compile(
    rf"{REQUIREMENT_WORD}|\b(?:rules|acceptance|behaviou?rs?|capabilities|invariants|reglas|regras|règles|regeln"
    r"|regole|правила|aceptaci[oó]n|aceitação|acceptation|akzeptanz\w+)\b|受け?入れ?|验收|規則|规则|규칙"
)
_INTERFACE = re.compile(r"(?:(?:public|python|the) )?(?:interfaces?|api|signatures?)(?: reference| surface)?")
# Whole titles only: "Background" is context, "Background jobs" is not.
_CONTEXT = re.compile(
    r"(?:(?:key|open|known|related|future|resolved|normative|informative|project|business|design|document"
    r"|requirements?|external|explicit|additional|implementation|technical|revision|version|change) )*"
    r"(?:glossary|background|context|terminology|terms|definitions?|introduction|overview|purpose|motivation"
    r"|summary|abstract|rationale|assumptions?|dependencies|references?|see also|entities|questions?|issues"
    r"|clarifications?|non.?goals?|out.of.scope|not in scope|work|enhancements|risks?|decisions?|history|log"
    r"|changelog|traceability(?: matrix)?|coverage(?: matrix)?|mapping|(?:table of )?contents|notes"
    r"|acknowledge?ments?|authors?(?:' address(?:es)?)?|licen[cs]e|copyright(?: notice)?|status of this memo"
    r"|tasks|todo|test plan|rollout|rollback|problem(?: statement)?|left open|conventions|notation"
    r"|(?:review & acceptance )?checklist|execution (?:flow|status)|alternatives(?: considered)?"
    r"|glosario|glossário|glossaire|glossar|glossario|contexto|contexte|kontext|contesto|hintergrund|antecedentes"
    r"|introducción|introdução|introduzione|einleitung|einführung|objetivo|resumen|überblick|definiciones"
    r"|définitions|begriffe|fuera de alcance|no incluye|hors périmètre|глоссарий|введение|термины|контекст|обзор"
    r"|用語集?|用語定義|背景|はじめに|概要|目的|前提条件|术语表?|简介|概述|引言|용어집?|배경|개요|소개)"
)
_DECORATION = re.compile(r"^[\W\d_]+|^appendix \w\W+|\s*[(（][^()（）]*[)）]|\W+$")
_JOINER = re.compile(r" (?:and|&|/) |, ")
_NUMBERED_TITLE = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.?\s+\S")


@dataclass(slots=True)
class Section:
    heading: Block | None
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

    def body(self) -> list[Block]:
        """Every block below the heading, lower headings included."""
        blocks = list(self.blocks)
        for subsection in self.subsections:
            blocks += [subsection.heading, *subsection.body()] if subsection.heading else []
        return blocks


def outline(blocks: list[Block]) -> Section:
    root = Section(None, "", "other")
    if not any(block.kind == "heading" for block in blocks):
        blocks = [_as_title(block) or block for block in blocks]
    open_sections = [(0, root)]
    for block in blocks:
        if block.kind != "heading":
            open_sections[-1][1].blocks.append(block)
            continue
        while open_sections[-1][0] >= block.level:
            open_sections.pop()
        parent = open_sections[-1][1]
        title = plain(block.text)
        role = role_of(title)
        if block.level == 1 and parent is root and not root.subsections:
            role = "other"  # the document's title
        section = Section(block, title, parent.role if role == "other" else role)
        parent.subsections.append(section)
        open_sections.append((block.level, section))
    return root


@lru_cache(4096)
def role_of(title: str) -> Role:
    name = _DECORATION.sub("", title[:200].casefold())
    parts = _JOINER.split(name)
    if _CONTEXT.fullmatch(name) or (_CONTEXT.fullmatch(parts[0]) and not _REQUIREMENTS.search(name)):
        return "context"
    if _INTERFACE.fullmatch(name):
        return "interface"
    return "requirements" if _REQUIREMENTS.search(name) else "other"


def _as_title(block: Block) -> Block | None:
    """Plain text has no heading marks: a title is a few words alone, such as "Glossary" or "2. Errors"."""
    text = block.lead
    if block.line != block.end_line or not text or block.kind == "quote":
        return None
    if block.kind == "item" and not (block.number and role_of(text) != "other"):
        return None
    is_short = len(words(text)) <= 6 and text[-1] not in ".!?。;," and not text[0].islower()
    if is_short and (role_of(text) != "other" or _NUMBERED_TITLE.match(text) or text.isupper()):
        return Block("heading", block.line, block.line, f"{block.marker} {text}".strip(), level=2)
    return None
