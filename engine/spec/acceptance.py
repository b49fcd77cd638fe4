"""The acceptance scenarios and edge cases of a spec-kit spec."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from ..core.spec import Example
from .blocks import Block
from .citing import cited_in_text, key
from .drafts import Draft
from .entries import GIVEN, number_entries, opens_an_entry, read_entries, with_captions_apart
from .outline import Section
from .sentences import sentences_in
from .wording import plain

_SCENARIOS = re.compile(
    r"(?i)[\W\d]*(?:acceptance (?:scenarios?|criteria|tests)|(?:escenarios|cenários|scénarios) d\W?e? ?ac\w+"
    r"|akzeptanzszenarien|сценарии при[её]мки|при[её]мочные сценарии|受け?入れ?シナリオ"
    r"|[验驗]收(?:场景|場景|情境)|(?:인수|수용|수락) 시나리오)(?: ?[(（].*)?\W*"
)
_EDGE_CASES = re.compile(
    r"(?i)[\W\d]*(?:(?:edge|corner)[ -]cases?\b|casos (?:l[ií]mite|(?:de )?bord[ae]|extremos)|cas limites"
    r"|randfälle|grenzfälle|(?:граничные|крайние) случаи|エッジケース"
    r"|[边邊][界缘](?:情[况況境]|案例|场景)|엣지 케이스)"
)
_STORY = re.compile(
    r"(?i)\W*(?:(?:user )?story|US|historia(?: de usuario)?|história(?: de usuário)?|ユーザーストーリー"
    r"|用[户戶]故事|使用者故事|사용자 스토리|пользовательская история)[ #-]*(\d+[a-z]?)(?![a-z])"
)
_FIELD = re.compile(
    r"\*\*[^*]+(?:\*\*[:：]|[:：]\*\*)\s*\S|\*\*(?:Independent Test|Why this priority|Notes?)\b"
)
_REMARK = re.compile(
    r"(?i)\s*[(\[（](?:e\.g|i\.e|for example|such as|NEEDS CLARIFICATION)[^()\[\]]*[)\]）](?=\W*$)"
)
# "Handling of emoji." names a case and gives no answer, so it asks as much as a question does.
_QUESTION = re.compile(
    r"(?:[?？]|か。?)[\"”').]*$"
    r"|^(?:[^:]{1,60}: )?(?:Handling of|Handling(?! .*\b(?:is|are)\b)|Behaviou?r (?:of|when|during|if))\b"
    r"(?!.*(?:[:;→]|->| [–—-] |\b(?i:must|shall|should|will)\b))"
)


def has_scenarios(document: Section) -> bool:
    return any(title.casefold().startswith("user scenarios") for title in (s.title for s in document.walk()))


def read_acceptance(document: Section, labelled: list[Draft], unfilled: set[int]) -> list[Draft]:
    """The new requirements. A scenario that names one of `labelled` is given to it as an example instead."""
    claimed = {line for draft in labelled for line in draft.lines} | unfilled
    owners = {key(draft.id): draft for draft in labelled if draft.id}
    found = [each for each in _read(document, "") if claimed.isdisjoint(each[0].lines)]
    uses = Counter([*owners, *(key(draft.id) for draft, _ in found)])
    drafts = []
    for draft, is_scenario in found:
        draft.id = draft.id if uses[key(draft.id)] == 1 else ""
        draft.is_context_too = True
        cited = dict.fromkeys(key(each.label) for each in cited_in_text(draft.text) if is_scenario)
        named = [owners[label] for label in cited if label in owners and owners[label].status != "retired"]
        for owner in named:
            owner.named_by.append(draft)
            owner.examples += [
                Example(kind="scenario", line=draft.line, text=draft.text, name=draft.id or None)
            ]
        drafts += [draft] * (not named)
    return drafts


def _read(section: Section, story: str) -> Iterator[tuple[Draft, bool]]:
    """Each entry, and whether it is a scenario."""
    if section.role == "aside":
        return
    own_story = _STORY.match(section.title)
    story = f"US{own_story[1]}-" if own_story else story
    if section.heading.level > 1 and _EDGE_CASES.match(section.title):
        yield from _edge_cases(section.body())
        return
    if _SCENARIOS.fullmatch(section.title) and (story or "criteria" not in section.title.casefold()):
        yield from _scenarios(read_entries(section.body()), story)
        return
    # Scenarios may have headings of their own, below their caption.
    headed = list(takewhile(lambda inner: story and opens_an_entry(inner.heading), section.subsections))
    blocks = section.blocks + [block for inner in headed for block in (inner.heading, *inner.body())]
    blocks = with_captions_apart(blocks, _SCENARIOS)
    scenarios, rest = _captioned(blocks, _SCENARIOS) if story else ([], blocks)
    edge_cases, rest = _captioned(rest, _EDGE_CASES) if story else ([], rest)
    entries = read_entries(scenarios or rest) if story else []
    yield from _scenarios([each for each in entries if scenarios or GIVEN.search(each.text)], story)
    yield from _edge_cases(edge_cases)
    for inner in section.subsections[len(headed) :]:
        yield from _read(inner, story)


def _captioned(blocks: list[Block], caption: re.Pattern[str]) -> tuple[list[Block], list[Block]]:
    """The blocks under such a caption, up to the story's next field; and the other blocks."""
    under, others, is_under = [], [], False
    for block in blocks:
        text = plain(block.text) if block.kind == "paragraph" else ""
        is_caption = len(text) < 60 and (_SCENARIOS.fullmatch(text) or _EDGE_CASES.match(text))
        if is_caption or (text and _FIELD.match(block.text) and not opens_an_entry(block)):
            is_under = bool(is_caption and caption.match(text))
            others += [block] * (not is_under)
        else:
            (under if is_under else others).append(block)
    return under, others


def _scenarios(drafts: list[Draft], story: str) -> Iterator[tuple[Draft, bool]]:
    """US1-AC2 is the second scenario of the first story."""
    for draft in drafts:
        if re.fullmatch(r"A[CS]-?\d\d?", draft.id):  # it restarts in each story
            draft.id, draft.id_kind = re.sub(r"^\D+", "", draft.id), "slug"
    number_entries(drafts, f"{story}AC")
    return ((draft, True) for draft in drafts)


def _edge_cases(blocks: list[Block]) -> Iterator[tuple[Draft, bool]]:
    for draft in read_entries(blocks):
        draft.id = draft.id if draft.id_kind == "label" else ""
        if not draft.examples and all(map(_QUESTION.search, sentences_in(_REMARK.sub("", draft.text)))):
            draft.question = draft.text
        yield draft, False
