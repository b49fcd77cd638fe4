"""One spec file's bytes, as a Spec."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field

from ..base.errors import InputError
from ..base.text import decode_file
from ..core.languages import Languages
from ..core.spec import PassedOver, Requirement, Spec, SpecSettings
from .blocks import descendants, read_blocks
from .discovery import layout_of
from .docstrings import read_docstrings
from .documents import read_document
from .doorstop import is_doorstop_item, read_doorstop
from .drafts import Draft, example_of
from .features import read_feature
from .front_matter import read_front_matter
from .items import drafts_of
from .labels import is_requirement_id
from .layouts import TOOLS, archive_preamble, progress_lines
from .needs import read_needs
from .outline import Section, outline
from .passed_over import passed_over
from .references import Referent, Referents, referents_in
from .settings import merged
from .stories import without_the_work
from .strictdoc import read_strictdoc, read_strictdoc_markdown
from .surroundings import add_headings_and_lead_ins
from .tables import CSV_SUFFIXES, read_csv
from .wording import TOOL_LINK, fingerprint, mistaken_for_emphasis, plain, slug, with_surroundings

MAX_SPEC_BYTES = 8 * 2**20
MAX_LINES = 200_000  # and as many sentences: both are counted before any parsing
MAX_LINE_LENGTH = 100_000
MAX_REQUIREMENTS = 50_000
SLUG_WORDS = (6, 12, 24)  # tried in turn until a slug is unique

_CLARIFICATION = re.compile(
    r"(?<!`)\[\s*NEEDS[ _]CLARIFICATION\b[\s:：–—-]*((?:[^\[\]]|\[[^\[\]]*\])*)\]", re.I
)
_STRUCTURE = re.compile(r"^(?:#{2,6}|[-*]|\d+\.) |^\W*[A-Z]+-?\d+\W*:", re.MULTILINE)
_NUMBERED_CAPTION = re.compile(r"[\s*+-]*\*\*[\d.]+ ([^*]+)\*\*")
_OPEN_CHANGE = re.compile(r"(?:^|/)openspec/changes/")


@dataclass
class _Found:
    """What the reader of one format makes of a file."""

    format: str
    lines: list[str]
    drafts: list[Draft]
    passed_over: list[PassedOver] = field(default_factory=list)
    title: str = ""
    document: Section = field(default_factory=lambda: outline([]))
    settings: SpecSettings | None = None
    skipped: int = 0
    """The lines of front matter."""


def parse_spec(
    path: str, data: bytes, settings: SpecSettings | None = None, languages: Languages | None = None
) -> Spec:
    """Reads one spec. `path` starts at the project's root; the front matter overrides `settings`, key by key.

    `languages` is needed for a source file. Pass all the specs of a revision through `combine` afterwards.
    """
    found = _read(path, data, languages)
    lines, drafts, document, skipped = found.lines, found.drafts, found.document, found.skipped
    if len(drafts) > MAX_REQUIREMENTS:
        raise InputError(f"{path}: more than the limit of {MAX_REQUIREMENTS:,} requirements; split the spec")

    settings = merged(settings, found.settings)
    drafts.sort(key=lambda draft: draft.line)
    problems = _set_duplicates_apart(path, drafts)
    _give_slugs(drafts)
    context = _context(lines, skipped, [draft for draft in drafts if not draft.is_context_too])
    everything = [each for draft in drafts for each in (draft, *draft.named_by)]
    claimed = {line for draft in everything for line in draft.lines}
    surrounding = _add_surroundings(document, drafts, lines, claimed)
    surrounding |= progress_lines(document) if found.format in TOOLS else set()
    shared = ["" if number in surrounding else line for number, line in enumerate(lines, 1)]
    code = [block for block in descendants(document.body()) if block.kind == "code"]
    loose_examples = [example_of(block) for block in code if block.line not in claimed]
    has_prose = document.body() or found.format in ("sphinx-needs", "strictdoc")
    return Spec(
        path=path,
        format=found.format,
        title=found.title or posixpath.splitext(posixpath.basename(path))[0],
        text="\n".join(lines),
        context=context,
        context_fingerprint=fingerprint(plain(context)),
        shared_text=plain(_context(shared, skipped, everything)) if has_prose else "",
        context_examples=[example for example in loose_examples if example.kind == "doctest"],
        interface=_interface(document),
        settings=settings,
        requirements=[_requirement(path, draft, lines, settings) for draft in drafts],
        test_links=_links(path, context, "test"),
        passed_over=found.passed_over,
        problems=problems,
    )


def _read(path: str, data: bytes, languages: Languages | None) -> _Found:
    text = decode_file(path, data, MAX_SPEC_BYTES)
    lines = _checked_lines(path, text)
    suffix = posixpath.splitext(path)[1].lower()
    if languages and (language := languages.language_of(path.lower())):
        lines, drafts, undocumented = read_docstrings(path, data, language)
        first = min((each.line for each in [*drafts, *undocumented]), default=len(lines) + 1)
        return _Found(
            "docstrings", lines, drafts, undocumented, path, outline(read_blocks(lines[: first - 1]))
        )
    if suffix == ".feature":
        title, drafts = read_feature(path, text)
        return _Found("gherkin", lines, drafts, title=title)
    if suffix in CSV_SUFFIXES:
        return _Found("table", lines, read_csv(path, text))
    if suffix == ".sdoc":
        title, items = read_strictdoc(path, lines)
        return _Found("strictdoc", lines, *drafts_of(items), title)
    if is_doorstop_item(path, text):
        return _Found("doorstop", lines, *drafts_of([read_doorstop(path, text)]))
    settings, skipped = read_front_matter(path, lines)
    settings = _with_tessl_targets(path, text, settings)
    if (found := drafts_of(read_needs(lines)))[0]:
        return _Found("sphinx-needs", lines, *found, settings=settings, skipped=skipped)
    layout = layout_of(path)
    lines = without_the_work(lines) if layout == "story" else lines
    skipped = max(skipped, archive_preamble(lines)) if layout == "gsd" else skipped
    document = _document(path, lines, skipped)
    title = next((section.title for section in document.subsections), "")
    if (found := drafts_of(read_strictdoc_markdown(document, lines)))[0]:
        return _Found("strictdoc", lines, *found, title, settings=settings, skipped=skipped)
    name, drafts = read_document(path, document, lines)
    others = passed_over(document, drafts, layout)
    return _Found(name, lines, drafts, others, title, document, settings, skipped)


def _checked_lines(path: str, text: str) -> list[str]:
    """Splits the text into lines. Refuses what is over a limit or has a merge conflict."""
    if max(text.count("\n"), text.count(". "), text.count("。")) > MAX_LINES:
        raise InputError(f"{path}: more than the limit of {MAX_LINES:,} lines or sentences; split the spec")
    lines = text.split("\n")
    is_fenced = False
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(f"{path}:{number}: longer than the limit of {MAX_LINE_LENGTH:,} characters")
        is_fenced ^= line.startswith("```")
        if line.startswith("<<<<<<< ") and not is_fenced:
            raise InputError(f"{path}:{number}: an unresolved merge conflict")
    return lines


def _add_surroundings(
    document: Section, drafts: list[Draft], lines: list[str], claimed: set[int]
) -> set[int]:
    """Gives each draft its headings, lead-ins and referents. Returns the lines on which those stand."""
    used = add_headings_and_lead_ins(document, [each for each in drafts if not each.is_self_contained])
    defined = list(referents_in(document, claimed | used))
    labelled = [
        Referent([each.id], " ".join([each.text, *(example.text for example in each.examples)]))
        for each in drafts
        if is_requirement_id(each.id)
    ]
    referents = Referents([*defined, *labelled])
    used.update(line for each in defined if each.is_term for line in each.lines)
    for draft in drafts:
        source = "\n".join(lines[draft.line - 1 : draft.end_line])
        said = [draft.text, *draft.surroundings, *(each.text for each in draft.examples)]
        for referent in referents.named_in(said, source):
            if referent.names != [draft.id]:
                draft.surroundings.append(referent.text)
                used.update(referent.lines)
    return used


def _document(path: str, lines: list[str], skipped: int) -> Section:
    blocks = read_blocks(lines[skipped:], skipped + 1)
    if blocks and blocks[-1].is_unclosed and _STRUCTURE.search(blocks[-1].text):
        raise InputError(f"{path}:{blocks[-1].line}: this code block is never closed, and hides what follows")
    return outline(blocks)


def _requirement(path: str, draft: Draft, lines: list[str], settings: SpecSettings) -> Requirement:
    written = lines[draft.line - 1 : draft.end_line]
    if draft.excerpt:
        written = [draft.excerpt, *written[draft.excerpt.count("\n") + 1 :]]
    written += [line for each in draft.named_by for line in ["", *lines[each.line - 1 : each.end_line]]]
    source = "\n".join(written)
    own = settings.requirements.get(draft.id)
    is_proposed = draft.delta is not None or bool(_OPEN_CHANGE.search(path))
    usual = "planned" if is_proposed and "status" not in settings.model_fields_set else settings.status
    questions = [" ".join(asked.split()) or "needs clarification" for asked in _CLARIFICATION.findall(source)]
    if draft.question and not questions:
        questions = [draft.question]
    own_fingerprint = draft.own_fingerprint()
    text, marks = _as_written(draft, source)
    surroundings = [*draft.surroundings, *marks]
    return Requirement(
        spec=path,
        id=draft.id,
        id_kind=draft.id_kind,
        line=draft.line,
        end_line=draft.end_line,
        title=draft.title or None,
        text=text,
        source=source,
        fingerprint=with_surroundings(own_fingerprint, surroundings),
        own_fingerprint=own_fingerprint,
        wording_fingerprint=draft.fingerprint(),
        surroundings=list(dict.fromkeys(surroundings)),
        examples=draft.examples,
        status=own.status if own else draft.status or usual,
        superseded_by=own.superseded_by if own else None,
        clarification="; ".join(questions) or None,
        delta=draft.delta,
        test_links=_links(path, source, "test"),
        aliases=[each.id for each in draft.named_by if each.id],
        targets=draft.targets,
    )


def _as_written(draft: Draft, source: str) -> tuple[str, list[str]]:
    """The wording with the right marks, and the parts that were put back.

    This comes after the wording is hashed, so that the fingerprints in released locks still match.
    """
    text, marks = draft.text, []
    if (caption := _NUMBERED_CAPTION.match(source)) and text.startswith(f"{caption[1]}**"):
        text = text.replace("**", "", 1)
    scenarios = "\n".join(each.text for each in draft.examples if each.kind == "scenario")
    for written, left in mistaken_for_emphasis(source).items():
        if left in text or written in scenarios:
            text = text.replace(left, written)
            marks.append(written)
    return text, marks


def _set_duplicates_apart(path: str, drafts: list[Draft]) -> list[str]:
    """Returns a problem for each. A test could mean either, so both become open questions."""
    first: dict[str, Draft] = {}
    problems = []
    for draft in (each for each in drafts if each.id):
        if (other := first.setdefault(draft.id, draft)) is not draft:
            problems.append(f"{path}:{draft.line}: duplicate id {draft.id}, first used on line {other.line}")
            draft.question = other.question = f"is {draft.id} the one on line {other.line} or {draft.line}?"
            draft.id = ""
    return problems


def _give_slugs(drafts: list[Draft]) -> None:
    taken = Counter(draft.id for draft in drafts if draft.id)
    waiting = [draft for draft in drafts if not draft.id]
    for length in SLUG_WORDS:
        for draft in waiting:
            draft.id_kind = "slug"
            draft.id = (slug(draft.title, SLUG_WORDS[-1]) or slug(draft.text, length)) or "requirement"
        uses = taken + Counter(draft.id for draft in waiting)
        taken.update(draft.id for draft in waiting if uses[draft.id] == 1)
        waiting = [draft for draft in waiting if uses[draft.id] > 1]
    for draft in waiting:
        stem = draft.id
        while taken[draft.id]:
            taken[stem] += 1
            draft.id = f"{stem}-{taken[stem]}"
        taken[draft.id] += 1


def _context(lines: list[str], skipped: int, drafts: list[Draft]) -> str:
    """Returns the text without its front matter and its requirements."""
    kept: list[str | None] = [None] * skipped + list(lines[skipped:])
    for draft in drafts:
        pieces = draft.excerpt.split("\n") if draft.excerpt else []
        for offset, index in enumerate(range(draft.line - 1, draft.end_line)):
            rest = (kept[index] or "").replace(pieces[offset], "", 1) if offset < len(pieces) else ""
            kept[index] = rest.strip() if rest.strip(" >") else None
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in kept if line is not None)).strip()


def _interface(document: Section) -> str | None:
    blocks = [block for section in document.walk() if section.role == "interface" for block in section.blocks]
    code = [block.text for block in blocks if block.kind == "code" and example_of(block).kind != "doctest"]
    return "\n\n".join(code) or None


def _links(path: str, text: str, *kinds: str) -> list[str]:
    links = [inline or bare for kind, inline, bare in TOOL_LINK.findall(text) if kind in kinds]
    return list(dict.fromkeys(_from_root(path, link) for link in links))


def _with_tessl_targets(path: str, text: str, settings: SpecSettings | None) -> SpecSettings | None:
    if not (path.endswith(".spec.md") or TOOL_LINK.search(text)):
        return settings
    targets = [_from_root(path, target) for target in (settings.targets if settings else [])]
    targets = targets or _links(path, text, "describe", "generate")
    return merged(settings, SpecSettings(targets=targets)) if targets else settings


def _from_root(spec: str, link: str) -> str:
    """Tessl's paths start at the spec, and say so with ./ or ../"""
    if link.startswith(("./", "../")):
        return posixpath.normpath(posixpath.join(posixpath.dirname(spec), link))
    return link.removeprefix("/")
