"""Requirement ids in running text and in function names."""

import re
import unicodedata
from collections.abc import Iterator

from ..core.citations import Citation, Form

LONGEST_RANGE = 200
CRITERIA_PER_GROUP = 30  # how far a range such as 1.2-3.1 looks within each group

# ASCII boundaries throughout: in "FR-020準拠" the id ends where \b would not.
_PREFIXED = r"(?:[A-Z][A-Z0-9]*[-_]){0,3}[A-Z]+[-_]?\d+(?:\.\d+)*[a-z]?(?:-\d+(?![\d.]*\.\d))?"
_DOTTED = r"\d+(?:\.\d+)+[a-z]?"
_END = r"(?![A-Za-z0-9%]|\.\d)"
_THROUGH = r"(?! [-–—] \d+(?!\.?\d))[ ]*(?:\.{2,3}|[-–—~〜…]|to|through|thru)[ ]*"  # not in "R1 - 3 items"
_NOUN = (
    r"requirements?|reqs?\.?|acceptance criteri(?:a|on)|criteri(?:a|on)|ac|requisit[oi]s?|requerimientos?"
    r"|anforderung(?:en)?|exigences?|требовани[ея]|要件|要求|需求|요구사항"
)
_VERB = r"validates?|verifies|covers|implements|satisfies|tests"
_START = re.compile(
    rf"(?<![A-Za-z0-9_])(?:(?P<prefixed>(?={_PREFIXED}{_END}))"
    rf"|(?i:{_NOUN})[ *_:#(\[]*(?:\n\s*(?:[-*] +)?(?={_DOTTED}))?(?=\d)"
    rf"|(?i:{_VERB})[*_]*:[ *_]*(?={_DOTTED}))"
)
_ID = rf"{_PREFIXED}|{_DOTTED}|\d+"
_ITEM = re.compile(rf"({_ID})(?:{_THROUGH}({_ID}))?{_END}")
_NEXT = re.compile(
    r"(?: ?\([^()\n]*\))?(?:\s*(?:[,;/&+、・]|and\b|e\b|y\b|und\b|et\b))+\s*|[^\n]*\n\s*[-*] +"
)
_GLUED_RANGE = re.compile(r"\D+0\d+-0\d+|([A-Z]+)\d+-\1\d+")  # FR-001-003 and R1-R3, but not FR-007-1
_LAST_NUMBER = re.compile(r"(|.*\D)(\d{1,9})")
_TITLE = re.compile(
    r"(?:\b(?i:requirement|validates|verifies|covers)[*_]*:[ *_]*)([^\W\d][^\n]*)|\[([a-z]\w*(?:-\w+)+)\]"
)
_IN_NAME = re.compile(r"(?<=_)[a-z]+_?\d+[a-z]?(?:_\d+)*(?=_|$)", re.IGNORECASE)
_NOUN_IN_NAME = re.compile(r"(?:req|requirement|ac)_?(?=\d)", re.IGNORECASE)
_PARTS = re.compile(r"\d+|[^\W\d_]+")
_HINT = re.compile(
    r"(?i:feature|spec)[*_]*:[ *_`]*([\w./-]+)|(?<![\w./-])([\w.-]*/[\w./-]+|\d+-[A-Za-z][\w-]+|[\w.-]+\.md)",
    re.ASCII,
)


def key(label: str) -> str:
    """The same for FR-007, fr7 and FR_07."""
    parts = _PARTS.findall(unicodedata.normalize("NFKC", label).casefold())
    return ".".join(part.lstrip("0") or "0" if part.isdigit() else part for part in parts)


def family(label_key: str) -> str:
    """The same for ids that are numbered alike: FR-1 and FR-20a, or 1.2 and 3.4."""
    return re.split(r"\d", label_key, maxsplit=1)[0] or "." * label_key.count(".")


def cited_in_text(text: str) -> list[Citation]:
    """A bare number counts only after a word such as "Requirements"."""
    text = unicodedata.normalize("NFKC", text)
    found: list[Citation] = []
    position = 0
    while start := _START.search(text, position):
        position = start.end() + 1
        for citations, position in _listed(text, start.end()):  # noqa: B007
            found += citations
    titles = (title[1] or title[2] for title in _TITLE.finditer(text))
    found += [Citation(title.strip(" *_."), "loose") for title in titles if not _START.match(title)]
    return found


def cited_in_marker(argument: str, form: Form) -> list[Citation]:
    """An id, a list or a title, optionally after `spec#` or `spec::`."""
    *spec, label = re.split(r"#|::", argument, maxsplit=1)
    listed = list(_listed(label, 0))
    if listed and listed[-1][1] == len(label):
        citations = [each for citations, _ in listed for each in citations]
    else:
        citations = [Citation(label.strip(), "text")]
    return [
        Citation(each.label, form if each.form == "text" else each.form, spec="".join(spec))
        for each in citations
    ]


def cited_in_name(name: str) -> list[Citation]:
    spaced = re.sub(r"^(Test|test)(?=[A-Z])|(?<=\d)(?=[A-Z][a-z])", r"\g<0>_", name)
    found = []
    for match in _IN_NAME.finditer(spaced):
        label = match[0]
        # One letter and a digit is too common (s3, v2) anywhere but at the front.
        if label[1].isalpha() or match.start() == len("test_") or label[0].isupper():
            found.append(Citation(label, "name"))
        if noun := _NOUN_IN_NAME.match(label):
            found.append(Citation(label[noun.end() :], "name"))
    return found


def spec_hints(text: str) -> list[str]:
    return [(found[1] or found[2]).rstrip("./") for found in _HINT.finditer(text)]


def _listed(text: str, position: int) -> Iterator[tuple[list[Citation], int]]:
    """Each item of the list that starts here, and where it ends."""
    previous = ""
    while item := _ITEM.match(text, position):
        first = _continued(previous, item[1])
        if first is None:
            return
        yield _expanded(first, item[2]), item.end()
        previous = first
        separator = _NEXT.match(text, item.end())
        if not separator or ("\n" in separator[0] and item[1].isdigit()):
            return
        position = separator.end()


def _continued(previous: str, label: str) -> str | None:
    """FR-001, 002 names FR-002; "FR-001, 3 items" and "FR-001, 2.5 s" name no more."""
    if not previous or not label[0].isdigit():
        return label
    if previous[0].isdigit() or "." in previous:
        return label if ("." in label) == ("." in previous) else None
    stem = _LAST_NUMBER.fullmatch(previous)
    padded = stem and stem[2].startswith("0") and label.startswith("0") and label.isdigit()
    return stem[1] + label if stem and padded else None


def _expanded(first: str, last: str | None) -> list[Citation]:
    if last is None and (glued := _GLUED_RANGE.fullmatch(first)):
        first, _, last = glued[0].rpartition("-")
    if last is None:
        return [Citation(first, "text")]
    low, high = _LAST_NUMBER.fullmatch(first), _LAST_NUMBER.fullmatch(last)
    if low and high and high[1] in ("", low[1]) and 0 < int(high[2]) - int(low[2]) <= LONGEST_RANGE:
        *inside, last = (f"{low[1]}{n:0{len(low[2])}}" for n in range(int(low[2]) + 1, int(high[2]) + 1))
    elif last.isdigit():
        return [Citation(first, "text")]
    else:
        inside = _across_groups(first, last)
    return [Citation(first, "text"), *(Citation(each, "loose") for each in inside), Citation(last, "text")]


def _across_groups(first: str, last: str) -> list[str]:
    if not re.fullmatch(r"(\d\d?\.\d\d? ?){2}", f"{first} {last}"):
        return []
    low, high = (tuple(map(int, each.split("."))) for each in (first, last))
    return [
        f"{group}.{criterion}"
        for group in range(low[0], high[0] + 1)
        for criterion in range(1, CRITERIA_PER_GROUP + 1)
        if low < (group, criterion) < high
    ]
