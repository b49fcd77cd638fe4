"""Where sentences end, in any script."""

import re

from .wording import CODE_SPAN

_CLOSERS = "\"'”’»)\\]*_"
_END = re.compile(rf"[.!?…]+[{_CLOSERS}]*\s+|[。！？।؟۔։።][」』）{_CLOSERS}]*\s*")
_ABBREVIATION = re.compile(
    r"(?:^|[\s(])(?:e\.g|i\.e|cf|vs|viz|approx|incl|excl|resp|fig|sec|dr|mrs?|ms|prof|st|z\. ?b|d\. ?h|bzw|ca|ggf"
    r"|vgl|inkl|nr|p\. ?ej|p\. ?ex|sra?|т\. ?е|напр|[zd]|(?:[a-z]\.)+[a-z])$",
    re.IGNORECASE,
)
_BEFORE_A_NUMBER = re.compile(r"\b(?:no|max|min|art|p|pp|v)$", re.IGNORECASE)
_ENCLOSED = re.compile(r"\([^()]*\)|（[^（）]*）|「[^「」]*」|\[[^\[\]]*\]|\"[^\"]*\"|“[^“”]*”")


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
    return [*spans, (start, len(text))]


def _mask_inside(enclosed: re.Match[str]) -> str:
    text = enclosed[0]
    kept = 2 if " " in text and text[0] in '("“' else 1
    return text[0] + "X" * (len(text) - 1 - kept) + text[-kept:]


def _continues(text: str, end: re.Match[str]) -> bool:
    if end[0][0] not in ".!?…":
        return False
    before, following = text[max(end.start() - 12, 0) : end.start()], text[end.end()]
    if following.islower():
        # A sentence may begin with a name in code, such as parse() or max_size.
        return not re.match(r"\w+(?:\(|_|\.\w)", text[end.end() : end.end() + 40]) or bool(
            _ABBREVIATION.search(before)
        )
    return bool(_ABBREVIATION.search(before) or (following.isdigit() and _BEFORE_A_NUMBER.search(before)))
