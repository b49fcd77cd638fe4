"""The habits of GSD, Conductor, Agent OS and BMAD: their ids, archives and records of progress."""

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from .blocks import descendants
from .deferred import DEFERRED, RELEASE
from .drafts import Draft, draft_of
from .labels import OBLIGATION, binds, names_something_else, prefix, read_label
from .outline import Section
from .wording import plain

TOOLS = ("bmad", "gsd", "conductor", "agent-os")
SERIES = 3  # fewer labels may be the names of things
BINDING_SHARE = 0.75

_PROGRESS = re.compile(r"(?i)[\W\d]*(?:status|traceability(?: matrix)?|progress|change ?log)\W*")
_STATES_PROGRESS = re.compile(r"(?i)status: [\w -]{1,20}$|.*\blast updated:")
_PROGRESS_MARK = re.compile(
    r"(?i)(?<=\S)(?:[ —–-]+[✅✓✔]\W*(?:plan|phase|done|completed?|shipped)\b.{0,30}| [—–] phase \d+)$"
)
_NEVER_REQUIREMENTS = re.compile(r"US|SC|Q|OQ|ASM|TC|CHK|ADR|NG|OOS")


def is_gsd(document: Section) -> bool:
    return any(RELEASE.match(section.title) for section in document.walk())


def is_agent_os(document: Section) -> bool:
    return any(section.title.casefold() == "existing code to leverage" for section in document.walk())


def archive_preamble(lines: Sequence[str]) -> int:
    """How many lines GSD put above the file that it archived."""
    titles = [at for at, line in enumerate(lines) if line.startswith("# Requirements")]
    return titles[1] if len(titles) > 1 and "archive" in lines[titles[0]].casefold() else 0


def progress_lines(document: Section) -> set[int]:
    """Those that say how far the work is. An edit to them makes no test stale."""
    blocks = [block for each in document.walk() if _PROGRESS.fullmatch(each.title) for block in each.body()]
    blocks += [block for block in document.body() if _STATES_PROGRESS.match(plain(block.lead))]
    return {line for block in blocks for line in block.lines}


def drop_progress_marks(drafts: Sequence[Draft]) -> None:
    """A closing mark such as "✅ Plan 04-01" is no wording, so adding one makes no test stale."""
    for draft in drafts:
        draft.text = _PROGRESS_MARK.sub("", draft.text)


def _binding_series(document: Section) -> set[str]:
    """The prefixes, such as UI, whose items mostly say "must". Those are requirements under any heading."""
    votes: dict[str, list[bool]] = defaultdict(list)
    for section in document.walk():
        for block in descendants(section.blocks):
            label = block.kind == "item" and read_label(block.lead)
            if label and not _is_something_else(label.id, section):
                votes[prefix(label.id)].append(binds(label.rest))
    found = {name for name, each in votes.items() if len(each) >= SERIES and fmean(each) >= BINDING_SHARE}
    return found - {"AC", "AS", "EC"}  # scenarios and edge cases have a reader of their own


def _is_something_else(label: str, section: Section) -> bool:
    """Under Technical Constraints, TC-001 is no test case."""
    is_constraint = prefix(label) in ("TC", "SC") and re.match(r"(?i)[\W\d]*\w+ constraints", section.title)
    return names_something_else(label) and not is_constraint


def under_any_prefix(document: Section, found: Sequence[Draft], *, by_category: bool) -> list[Draft]:
    """Items such as HTTP-01 or TASK-01 under a heading of requirements, though their letters mean more.

    With `by_category`, as in GSD, every lower heading is a topic of the product: even Notes or Changelog.
    """
    claimed, taken = {line for each in found for line in each.lines}, {each.id for each in found}
    series = _binding_series(document)
    drafts = []
    for *above, section in document.paths():
        headings = [each for each in (*above, section) if each.heading.level > 1]
        is_at_home = any(each.role == "requirements" or DEFERRED.fullmatch(each.title) for each in headings)
        is_at_home = is_at_home and (by_category or section.role in ("requirements", "interface"))
        if not is_at_home and section.role in ("aside", "context"):
            continue
        for block in descendants(section.blocks):
            label = block.kind == "item" and read_label(block.lead, may_be_standard=True)
            if not label or label.is_subject or not label.is_set_off or "-" not in label.id:
                continue
            is_rule = OBLIGATION.search(label.rest) or re.search(r"-0\d", label.id)
            is_wanted = by_category or (is_rule and not _NEVER_REQUIREMENTS.fullmatch(prefix(label.id)))
            is_in_series = prefix(label.id) in series and not _is_something_else(label.id, section)
            is_wanted = (is_wanted and is_at_home) or is_in_series
            if not is_wanted or label.id in taken or not claimed.isdisjoint(block.lines):
                continue
            if (draft := draft_of(block, label.rest)).text:
                draft.id, draft.id_kind, draft.is_context_too = label.id, "label", True
                draft.title, draft.status = label.title, label.status
                drafts.append(draft)
                claimed.update(block.lines)
                taken.add(label.id)
    return drafts
