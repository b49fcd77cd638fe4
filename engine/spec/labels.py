"""The ids that authors put in front of requirements."""

import re
from typing import NamedTuple

from ..core.spec import Status
from .wording import plain

# FR-001, R3, FR-007a, FR-007-1, REQ_AUTH_12, NFR-P1, AC1.2
ID = (
    r"[A-ZА-Я][A-ZА-Я0-9]{0,11}?(?:[-_.][A-Z][A-Za-z0-9]{0,15}?){0,4}"
    r"[-_.]?\d{1,6}[a-zA-Z]?(?:[-._]\d{1,4}[a-z]?|[-.][a-zA-Z])*"
)
OBLIGATION = re.compile(r"\b(?:must|shall)\b", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”|`[^`]*`')
_BINDING = re.compile(
    r"(?i)(?<!\byou )\b(?:must(?!-|(?-i: Haves?\b))|shall|deb(?:en?|erán?)|dev(?:em?|erá|erão|ono)"
    r"|doi(?:t|vent)|muss|müssen|долж(?:ен|н[аоы]))\b|必[须須](?!では|[ァ-ヶ])|不得|应当"
    r"|[해어여]야 (?:한다|함|합니다)|なければならない|てはならない|[るいつう]こと[。：]"
)

_ID = rf"(?P<id>{ID})(?![A-Za-z0-9]|[-_.][A-Za-z0-9])"
_ASIDE = r"(?:\s*[*_]?(?P<aside>[(（][^()（）]{1,100}[)）]|\[[^\[\]]{1,40}\])[*_]?(?=[*_]*\s*[:：]))?"
_DELIMITER = r"(?:\s*[:：]|[.)](?=\s)|\s+[-–—]+(?=\s)|—)"
_FORMS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<mark>\*\*|__|\*|`)\[?{_ID}\]?[.:：]?\s*(?P=mark){_ASIDE}(?P<delimiter>{_DELIMITER})?",
        rf"(?P<mark>\*\*|__)\[?{_ID}\]?(?P<inner>{_DELIMITER})?(?P<title>(?:[^*]|\*(?!\*)){{1,200}}?)(?P=mark)"
        rf"{_ASIDE}(?P<delimiter>{_DELIMITER})?",
        rf"(?P<mark>[\[(【]){_ID}[\])】](?!\(){_ASIDE}(?P<delimiter>{_DELIMITER})?",
        rf"{_ID}{_ASIDE}(?P<delimiter>{_DELIMITER})?",
    )
]
_NOISE = re.compile(r"(?:<a [^<>]*>(?:</a>)?|~~|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]|\s)*")
_MENTION = re.compile(rf"[a-z,/&'’~〜–]|\.\.|-?\s*{ID}\b|[のはをにがとで]")
_ANOTHER_ID = re.compile(rf"[*_`]* ?(?:[,/&~〜–]|\.\.|and |to ) ?[*_`]*{ID}")  # FR-1/FR-2, FR-1 to FR-4
_RANGE = re.compile(r"([A-Z]+)\d+-\1\d+")  # R1-R3
_STANDARDS = re.compile(
    r"(?:UTF|SHA|MD|ISO|RFC|HTTP|TLS|AES|RSA|IEEE|PEP|CVE|CWE|GPT|MP|EC|IPV|BASE|INT|X|V|HMAC-SHA|PBKDF)$"
)
# Stories, success criteria, questions, assumptions, tasks, test cases, decisions, risks, goals, priorities.
_OTHER_THINGS = re.compile(r"(?:US|SC|Q|OQ|ASM|T|TASK|TC|TEST|CHK|ADR|DEC|RISK|NG|OOS|DEP|P|STEP|PHASE)$")
_REQUIREMENT_PREFIX = re.compile(r"(?:.*[-_.])?(?:N?FR|REQ|R|RF|RNF|AC|BR|SRS?)(?:[-_.].*)?$")
_STATUS_MARK = re.compile(
    r"(?i)[*_]*[\[(](deprecated|removed|retired|obsolete|withdrawn|superseded|deferred)\b"
)
_RETIRED = re.compile(
    r"(?i)\W*(?:retired|deprecated|obsolete|removed|deleted|withdrawn|rejected|superseded|cancell?ed|dropped)\b"
)
_PLANNED = re.compile(r"(?i)\W*(?:planned|deferred|postponed|backlog|future)\b")


class Label(NamedTuple):
    id: str
    rest: str
    """The Markdown after the label."""
    title: str = ""
    status: Status | None = None
    is_set_off: bool = True
    """By emphasis, brackets or punctuation, as a definition is."""
    is_subject: bool = False
    """The sentence goes on from it, as it does from a mention: FR-2 is slow."""


def read_label(markdown: str, *, may_be_standard: bool = False) -> Label | None:
    """The label with which this text begins, if any. UTF-8 is none, unless it `may_be_standard`."""
    noise = _NOISE.match(markdown)
    start = noise.end() if noise else 0
    head = markdown[: start + 400].replace("‑", "-")
    match = next((found for form in _FORMS if (found := form.match(head, start))), None)
    if match is None or (_STANDARDS.match(prefix(match["id"])) and not may_be_standard):
        return None
    if _ANOTHER_ID.match(head, match.end("id")) or _RANGE.fullmatch(match["id"]):
        return None
    parts = match.groupdict()
    rest = markdown[match.end() :].lstrip().removeprefix("~~:").lstrip()
    title = plain(parts.get("title") or "")
    is_delimited = bool(parts["delimiter"] or re.search(r"[.:：]\s*[*_`]*$", match[0]))
    if title and (parts["inner"] or not is_delimited or not rest or OBLIGATION.search(title)):
        # The emphasis ran on over the wording, or over its first words.
        is_delimited = is_delimited or bool(parts["inner"])
        title, rest = "", f"{title}{parts['delimiter'] or ''} {rest}".strip()
    is_struck = "~~" in markdown[:start] or (rest.startswith("~~") and rest.endswith("~~"))
    is_bracketed = markdown[: match.start("id")].endswith("[")
    mark = _STATUS_MARK.match(parts["aside"] or rest)
    return Label(
        id=match["id"],
        rest=rest.replace("~~", "") if is_struck else rest,
        title=(title or parts["aside"] or "").strip("()（）[]:：. "),
        status="retired" if is_struck else mark and status_named(mark[1]),
        is_set_off=is_delimited or bool(parts.get("mark")),
        is_subject=not (is_delimited or is_bracketed) and bool(_MENTION.match(rest)),
    )


def binds(text: str) -> bool:
    """Whether it says "must" of the product, in any language. A quotation and "you must" do not."""
    return bool(_BINDING.search(_QUOTED.sub("", text)))


def status_named(word: str) -> Status | None:
    """What another tool's status means here. Most, such as "open" or "done", mean nothing."""
    return "retired" if _RETIRED.match(word) else "planned" if _PLANNED.match(word) else None


def prefix(label: str) -> str:
    """FR of FR-007a."""
    return re.split(r"[-_.]?\d", label, maxsplit=1)[0]


def is_requirement_id(label: str) -> bool:
    """Whether its letters alone say so, as in FR-1 or AUTH-REQ-2."""
    return bool(re.fullmatch(ID, label) and _REQUIREMENT_PREFIX.match(prefix(label)))


def names_something_else(label: str) -> bool:
    return bool(_OTHER_THINGS.match(prefix(label)))
