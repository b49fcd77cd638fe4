"""Where sentences end, in any script."""

import re

from .wording import CODE_SPAN

_CLOSERS = "\"'”’»)\\]*_"
_END = re.compile(rf"[.!?…]+[{_CLOSERS}]*\s+|[。！？।؟۔։።][」』）{_CLOSERS}]*\s*")
_ABBREVIATION = re.compile(
    r"(?:^|[\s(])(?:cf|vs|viz|approx|incl|excl|resp|fig|dr|mrs?|prof|z\.\s?b|d\.\s?h|bzw|ca|ggf|vgl|inkl|nr"
    r"|p\.\s?e[jx]|sra?|т\.\s?е|напр|(?-i:[zd])|(?:[a-z]\.)+(?-i:[a-z]))$",
    re.IGNORECASE,
)
_BEFORE_A_NUMBER = re.compile(r"\b(?:no|max|min|art|sec|p|pp|v)$", re.IGNORECASE)
_GERMAN_ORDINAL = re.compile(r"(?i)\b(?:de[rmns]|das|[ai]m|vom|zum|jede[nmrs]?)\s\d{1,2}$")
_ENCLOSED = re.compile(r"\([^()]*\)|（[^（）]*）|「[^「」]*」|\[[^\[\]]*\]|\"[^\"]*\"|“[^“”]*”")


def sentences_in(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence of a paragraph."""
    masked = CODE_SPAN.sub(lambda span: "X" * len(span[0]), text)
    # A stop inside brackets or quotes ends nothing, unless it is the last thing there and ends a phrase.
    masked = _ENCLOSED.sub(_mask_inside, masked)
    spans = []
    start = 0
    for end in _END.finditer(masked):
        if end.end() < len(text) and not _continues(masked, end):
            spans.append((start, end.start() + len(end[0].rstrip())))
            start = end.end()
    if not spans and _has_one_to_a_line(text):
        return [line.span() for line in re.finditer(".+", text)]
    return [*spans, (start, len(text))]


def _has_one_to_a_line(text: str) -> bool:
    """As in notes typed without full stops."""
    return not _END.search(text[-4:] + " ") and all(line[0].isupper() for line in text.split("\n"))


def _mask_inside(enclosed: re.Match[str]) -> str:
    text = enclosed[0]
    kept = 2 if len(text.split()) > 1 and text[0] in '("“' else 1
    return text[0] + "X" * (len(text) - 1 - kept) + text[-kept:]


def _continues(text: str, end: re.Match[str]) -> bool:
    if end[0][0] not in ".!?…":
        return False
    before, following = text[max(end.start() - 12, 0) : end.start()], text[end.end()]
    if _GERMAN_ORDINAL.search(before):
        return True
    if following.islower():
        # A sentence may begin with a name in code, such as parse() or max_size.
        is_code = re.match(r"\w+(?:\(|_|\.\w)", text[end.end() : end.end() + 40])
        return not is_code or bool(_ABBREVIATION.search(before))
    return bool(_ABBREVIATION.search(before) or (following.isdigit() and _BEFORE_A_NUMBER.search(before)))
