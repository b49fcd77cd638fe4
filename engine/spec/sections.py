"""Unlabelled requirements in documents where only some sections hold them, such as a PRD."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from .blocks import Block
from .drafts import Draft
from .labels import ID, binds, read_label
from .outline import Section, role_of
from .statements import Statement, statements_of
from .tables import read_targets
from .wording import plain

_FUNCTIONAL = re.compile(r"(?i)fun[ck]t?ional(?!i[td])|\bN?FRs?\b|fonctionnel|機能要件|功能性?[需要]求")
_NON_FUNCTIONAL = re.compile(r"(?i)\bn(?:on|o|ão|icht)\W?fun[ck]|\bNFRs?\b|非[機功]能")
_ELSEWHERE_IN_A_PRD = re.compile(r"(?i)\W*(?:epic|story) \d|[\W\d]*success (?:criteria|metrics)")
# BMAD copies choices of tools and folders to this section of its epics.
_FROM_THE_ARCHITECTURE = re.compile(r"(?i)[\W\d]*additional requirements")
_ALSO_BINDING = re.compile(
    r"(?i)constraints|success (?:criteria|metrics)|(?:functional|spec) scope|expected deliverable"
    r"|proposed changes?|specifications$|(?:^|(?:tools?|functional|feature) )specification$"
    r"|behaviou?ral|成功(?:基準|[标標][准準])|制約|[约約]束"
)
_NOT_REQUIREMENTS = re.compile(
    r"(?i)[\W\d]*(?:user (?:stor(?:y|ies)|journeys?)|tasks|todo|questions|next steps|roadmap|milestones"
    r"|(?:current |implementation )?(?:progress|status)(?: notes?| log)?"
    r"|(?:dev|implementation) notes|(?:execution|implementation) plan"
    r"|(?:\w+ ){0,2}(?:timeline|philosophy)|prerequisites|installation|the problem"
    r"|test(?:ing)? (?:requirements|strategy|approach)|documentation (?:requirements|index|updates)"
    r"|(?:deployment|migration|rollout|rollback|mitigation) (?:plan|strateg(?:y|ies))|file modifications"
    r"|risk (?:assessment|analysis|mitigation)|current (?:state|behaviou?r|implementation)(?: analysis)?"
    r"|(?:product )?vision|personas?|target (?:audience|users|market)|stakeholders"
    r"|(?:project|file|directory) structure"
    r"|(?:参考|參考)(?:资料|資料|文献|文档|链接)?|参照|関連(?:資料|ドキュメント)"
    r"|참고 ?(?:자료|문헌)?|referencias|referências"
    r"|技[术術][栈棧]|技術スタック|기술 스택|(?:开发|项目)(?:路线图?|计划)"
    r"|里程碑|(?:移行|迁移|デプロイ\w*|部署)(?:計画|计划|戦略)|スケジュール|일정|cronograma"
    r"|(?:项目|專案|系统|プロジェクト|システム|프로젝트 ?)(?:概[述要]|背景|개요)"
    r"|(?:\w+ )?not (?:implemented|included))(?: ?\(.*\))?\W*"
)
# Agent OS describes mock-ups and old code here. A rule may stand among that, so these are named in a note.
_MOSTLY_DESIGN = re.compile(
    r"(?i)[\W\d]*(?:visual design|existing code to leverage|reusable components)(?: ?\(.*\))?\W*"
)
_APPENDIX = re.compile(r"(?i)(?:[\W\d]*|.*[(（])(?:appendix\b|付録|附[录錄]).*")
_EXCLUDING = re.compile(
    r"(?i)\W*(?:explicitly )?(?:out.of.scope|not in scope|non.?goals|not included|excluded)\b[^.]{0,40}"
)
_CASE = re.compile(r"(?i)\W*(?:(?:test|use) case|(?:test )?scenario)[ #]*(?:\d[\d.]*\W*|: *)")
# Each item after such a line is a rule, though the line reads like the start of one sentence.
_ANNOUNCEMENT = re.compile(
    r"(?i)^(?:the |this )?(?:phase|track|feature|spec|story|mvp|project|work|implementation)\b[^.]{0,30}"
    r"\b(?:complete|done|successful) (?:when|if):$"
)
_FIELD = re.compile(
    r"(?i)(?:(?:request |response )?body|(?:query |path )?param(?:eter)?s|inputs?|outputs?|response|result"
    r"|returns):"
)
_CAPTION = re.compile(r"(?:\S+ ){0,2}\S+[:：]|")
# Such an item explains the rule next to it, or only suggests something.
REMARK = re.compile(
    r"(?i)(?:location|files?): `|(?:reason|rationale|objective): |(?:[^:.]{1,40}: )?consider \w+ing\b"
)
# A thing for the team to do. It may also be a product's job, so its section is named in a note.
_CHORE = re.compile(
    r"(?i)(?:[^:.]{1,40}: )?(?:investigate\b|(?:add|write|create|implement|update|run|verify|ensure)\b"
    r"[^.:]{0,40}\b(?:(?:unit|integration|existing|comprehensive) tests|tests pass)\b)"
)
_GOALS = re.compile(r"(?i)[\W\d]*(?:goals?|objectives?|目標)(?: ?\(.*\))?\W*")
# Even among the requirements, these name no part of the product.
_NEVER_THE_PRODUCT = re.compile(
    r"(?i)[\W\d]*(?:(?:\w+ )?user personas?|tech(?:nology|nical)? stack|test(?:ing)? strategy)"
    r"(?: ?\(.*\))?\W*"
)
# Whatever the product is about, these are about the work on it.
_WORK_NOTES = re.compile(
    r"(?i)[\W\d]*(?:implementation (?:phases|steps|order|status|progress)|execution plan|next steps"
    r"|progress (?:notes?|log)|dev notes)(?: ?\(.*\))?\W*"
)
_NEEDED_TO_INSTALL = re.compile(
    r"(?i)\d\.\d|\b(?:install\w*|versions?|RAM|[CG]PUs?|\d*GB|disk|linux|windows|macos|python|pip|docker)\b"
)
_PHASE = re.compile(r"(?i:phase|fase|week|sprint|フェーズ|[阶階]段) ?\d+ ?[:：(（]")
# "Phase 2: …", "created_at (TIMESTAMP)", "Cache: Redis 7.2"
_INVENTORY = re.compile(
    rf"{_PHASE.pattern}|`?[a-z]\w*`? \([^()]*\)$"
    r"|(?:[^:：]{1,20}[:：] ?)?(?:[A-Z][\w.-]* ){1,2}v?\d+\.[\dx]+\+?(?:$| [+(（])"
)
USER_STORY = re.compile(r"(?i)(?:user story\W*)?as (?:an?|the) .{1,120}?\b(?:I|we) (?:want|need|would|can)\b")


def without_work_notes(document: Section, guessed: list[Draft]) -> list[Draft]:
    """Leaves out progress notes and user stories, unless the document has nothing else."""
    lines = _lines_under(document, _WORK_NOTES)
    return [each for each in guessed if each.line not in lines and not USER_STORY.match(each.text)] or guessed


def in_their_sections(
    document: Section, layout: str, labelled: list[Draft], guessed: list[Draft]
) -> list[Draft]:
    """The labelled requirements, and the statements of each section of requirements that has no label.

    `guessed` is what would be read in any other document. It counts where there are no such sections.
    """
    claimed, labels = {line for draft in labelled for line in draft.lines}, {each.id for each in labelled}
    left_out = lines_about_the_work(document) | _lines_under(document, _APPENDIX)
    left_out |= _lines_under(document, _MOSTLY_DESIGN)
    goals = _lines_under(document, _GOALS)
    drafts: list[Draft] = []
    binding: list[Draft] = []
    for *above, section in document.paths():
        own_lines = {line for block in section.blocks for line in block.lines}
        if section.role == "aside" or role_of(section.title) == "context" or claimed & own_lines:
            continue
        headings = [each for each in (*above, section)[1:] if not _is_title(each, document)]
        if _holds_requirements(layout, headings):
            rules = [each.draft for each in _rules_of(section, takes_prose=not labelled)]
            drafts += [each for each in rules if not _is_an_index(each, labels)]
        elif not labelled and layout != "bmad" and section.role != "context":
            binding += [each.draft for each in statements_of(section) if binds(each.draft.text)]
            binding += _targets(section) if layout == "requirements" else []
    for draft in (*drafts, *binding):
        draft.id = ""
    if not labelled and layout != "epic" and (not drafts or layout == "requirements"):
        listed = set(_inventories(document)) if drafts else set()
        drafts = _joined([each for each in guessed if each.line not in listed], drafts)
    kept = [
        each
        for each in _joined(drafts, binding)
        if each.line not in left_out and not USER_STORY.match(each.text)
        if not REMARK.match(each.text) and not _CHORE.match(each.text)
        if each.line not in goals or binds(each.text)
    ]
    # docs/requirements.md is as often the list of what a user must have installed.
    installed = sum(bool(_NEEDED_TO_INSTALL.search(each.text)) for each in kept)
    return [] if layout == "requirements" and not labelled and installed > len(kept) / 2 else labelled + kept


def lines_about_the_work(document: Section) -> set[int]:
    """Those on plans, tools, the market and what is out of scope."""
    lines = _lines_under(document, _NOT_REQUIREMENTS) | _lines_under(document, _WORK_NOTES)
    apart = [each for each in document.walk() if _NEVER_THE_PRODUCT.fullmatch(each.title)]
    lines |= {line for each in apart for block in each.body() for line in block.lines}
    return lines | {line for each in document.walk() for line in _under_an_excluding_caption(each.blocks)}


def unlabelled_qualities(document: Section, labelled: list[Draft]) -> list[Draft]:
    """Authors who label their functional requirements often only list the non-functional ones."""
    claimed = {line for draft in labelled for each in (draft, *draft.named_by) for line in each.lines}
    drafts = [
        each.draft
        for *above, section in document.paths()
        if section.role not in ("aside", "context")
        if any(_NON_FUNCTIONAL.search(each.title) for each in (*above, section) if each.heading.level > 1)
        if all(claimed.isdisjoint(block.lines) for block in section.blocks)
        for each in _rules_of(section, takes_prose=False)
    ]
    drafts = [draft for draft in drafts if draft.id_kind != "label" and not read_label(draft.text)]
    for draft in drafts:
        draft.id, draft.is_context_too = "", True
    return drafts


def announces_requirements(headings: list[Section]) -> bool:
    return any(each.role == "requirements" or _ALSO_BINDING.search(each.title) for each in headings)


def _holds_requirements(layout: str, headings: list[Section]) -> bool:
    titles = [each.title for each in headings]
    if layout == "epic" and any(map(_FROM_THE_ARCHITECTURE.match, titles)):
        return False
    if layout != "bmad":
        return announces_requirements(headings)
    return any(map(_FUNCTIONAL.search, titles)) and not any(map(_ELSEWHERE_IN_A_PRD.match, titles))


def unread_sections(document: Section, drafts: Sequence[Draft]) -> list[Section]:
    """The main sections that gave no requirement, though their headings do not say that they hold none."""
    claimed = {line for draft in drafts for line in draft.lines}
    known = (_NOT_REQUIREMENTS, _NEVER_THE_PRODUCT, _WORK_NOTES, _GOALS)
    return [
        each
        for each in document.walk()
        if each.heading.level == 2 and each.role in ("other", "requirements") and (body := each.body())
        if claimed.isdisjoint(range(each.heading.line, body[-1].end_line + 1))
        if not any(heading.fullmatch(each.title) for heading in known)
    ]


def _lines_under(document: Section, heading: re.Pattern[str]) -> set[int]:
    """Among the requirements, such a heading names a part of the product."""
    sections = [
        inner for each in document.walk() if each.role != "requirements" for inner in each.subsections
    ]
    blocks = [block for each in sections if heading.fullmatch(each.title) for block in each.body()]
    return {line for block in blocks for line in block.lines}


def _under_an_excluding_caption(blocks: Sequence[Block]) -> Iterator[int]:
    """The lines of a list that follows a line such as "Out of scope:"."""
    is_excluded = False
    for block in blocks:
        if block.kind != "item":
            is_excluded = block.kind == "paragraph" and bool(_EXCLUDING.fullmatch(plain(block.text)))
        if is_excluded:
            yield from block.lines


def _inventories(document: Section) -> Iterator[int]:
    """The lines of each list apart from the requirements that is a phase's, or mostly names things."""
    for section in (each for each in document.walk() if each.role != "requirements"):
        if _PHASE.match(section.title):
            yield from (line for block in section.blocks for line in block.lines)
        for kind, run in groupby(section.blocks, key=lambda block: block.kind):
            items = list(run)
            if kind == "item" and 2 * sum(bool(_INVENTORY.match(plain(it.lead))) for it in items) >= len(
                items
            ):
                yield from (line for item in items for line in item.lines)


def _is_an_index(draft: Draft, labels: set[str]) -> bool:
    """A table may sum up the labelled requirements, or rank them."""
    opening = re.match(rf"(?:\S+: )?({ID})(?:$|[,、~～〜])", draft.text)
    return draft.id in labels or bool(opening and opening[1] in labels)


def _joined(drafts: list[Draft], more: list[Draft]) -> list[Draft]:
    lines = {line for draft in drafts for line in draft.lines}
    return drafts + [draft for draft in more if lines.isdisjoint(draft.lines)]


def _is_title(section: Section, document: Section) -> bool:
    return section.heading.level == 1 and section is document.subsections[0]


def _targets(section: Section) -> list[Draft]:
    return [draft for block in section.blocks if block.kind == "table" for draft in read_targets(block)]


def _with_their_fields(statements: list[Statement]) -> list[Statement]:
    """An item such as "Body: …" means nothing without the "Endpoint: …" above it."""
    joined: list[Statement] = []
    for each in statements:
        above, draft = joined[-1] if joined else None, each.draft
        is_part = _FIELD.match(draft.text) or (draft.examples and _CAPTION.fullmatch(draft.text))
        if above and above.form == each.form == "item" and is_part:
            above.draft.text, above.draft.end_line = f"{above.draft.text} {draft.text}", draft.end_line
            above.draft.examples += draft.examples
        else:
            joined.append(each)
    return joined


def _rules_of(section: Section, *, takes_prose: bool) -> list[Statement]:
    """Its list, or else its sentences. Prose that leads in to lower sections is no rule."""
    if (case := _CASE.match(section.title)) and section.blocks:  # its steps are no rules by themselves
        title = section.title[case.end() :]
        draft = Draft(section.heading.line, section.heading.end_line, f"{title}:" * bool(title), title=title)
        return [Statement(draft.add(section.blocks), section, "item")]
    blocks = [each for each in section.blocks if not _ANNOUNCEMENT.search(plain(each.text))]
    statements = _with_their_fields(statements_of(replace(section, blocks=blocks)))
    statements += [Statement(draft, section, "row") for draft in _targets(section)]
    has_list = any(each.form != "sentence" for each in statements)
    takes_prose = takes_prose and not (has_list or section.subsections)
    return [
        each
        for each in statements
        if each.form != "sentence" or takes_prose or (binds(each.draft.text) and not section.subsections)
    ]
