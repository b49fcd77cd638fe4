"""Chooses how a document in Markdown or plain text is read, from its place and its content."""

from .acceptance import has_scenarios, read_acceptance
from .deferred import mark_deferred
from .discovery import layout_of
from .drafts import Draft
from .epics import outlines_in, read_outlines
from .labels import is_requirement_id
from .layouts import drop_progress_marks, is_agent_os, is_gsd, under_any_prefix
from .marked import read_marked
from .outline import Section, outline
from .placeholders import placeholder_lines
from .sections import in_their_sections, unlabelled_qualities, without_work_notes
from .stories import is_story, read_story
from .unmarked import read_unmarked
from .wording import TOOL_LINK


def read_document(path: str, document: Section, lines: list[str]) -> tuple[str, list[Draft]]:
    """The format's name and the requirements."""
    layout = layout_of(path) or ("gsd" if is_gsd(document) else "agent-os" if is_agent_os(document) else "")
    if layout in ("bmad", "epic"):
        return "bmad", _read_with_stories(path, layout, document, lines)
    if layout == "story" or is_story(document):
        return "bmad", read_story(document, lines)
    return _read(path, layout, document, lines)


def _read_with_stories(path: str, layout: str, document: Section, lines: list[str]) -> list[Draft]:
    outlines = outlines_in(document)
    if not outlines:
        return _read(path, layout, document, lines)[1]
    in_stories = {block.line for each in outlines for block in each.blocks}
    rest = outline([block for block in document.body() if block.line not in in_stories])
    return _read(path, layout, rest, lines)[1] + read_outlines(outlines)


def _read(path: str, layout: str, document: Section, lines: list[str]) -> tuple[str, list[Draft]]:
    is_kiro = ".kiro/" in path or (path.endswith("requirements.md") and not layout)
    name, labelled = read_marked(document, lines, is_kiro=is_kiro, is_living="/openspec/specs/" in f"/{path}")
    if name == "openspec":
        return name, labelled
    labelled += under_any_prefix(document, labelled, by_category=layout == "gsd")
    guessed: list[Draft] = []
    if not any(_is_surely_an_id(draft.id) for draft in labelled):
        other_name, others = read_unmarked(document, lines, is_tessl=bool(TOOL_LINK.search("\n".join(lines))))
        # A few labels such as L1 and L2 among many rules are names of things.
        if not labelled or len(others) > 4 * len(labelled):
            name, labelled, guessed = other_name, [], without_work_notes(document, others)
    unfilled = placeholder_lines(document)
    drafts = [each for each in labelled or guessed if each.line not in unfilled]
    if layout and not (layout == "gsd" and labelled):
        drafts = in_their_sections(document, layout, labelled, guessed)
    elif not layout and (name == "spec-kit" or has_scenarios(document)):
        drafts = drafts + read_acceptance(document, drafts, unfilled)
    if not layout and name in ("spec-kit", "kiro"):
        drafts = drafts + unlabelled_qualities(document, drafts)
    if layout == "gsd":
        drop_progress_marks(drafts)
    mark_deferred(document, drafts, lines)
    if layout == "requirements":
        return "markdown" if name == "spec-kit" else name, drafts
    return layout or name, drafts


def _is_surely_an_id(label: str) -> bool:
    return label[:1].isdigit() or "-" in label or is_requirement_id(label)
