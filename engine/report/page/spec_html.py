"""A spec as HTML, in which each requirement's words carry its number as `data-requirement`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from html import escape
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ...base.errors import InputError
from ...spec.front_matter import read_front_matter

WHOLE_PARAGRAPH = 0.7  # a requirement with less of its paragraph is marked inside it
_BLOCKS = {"list_item_open", "tr_open", "heading_open", "paragraph_open", "blockquote_open"}
_WHOLE_BLOCKS = {"bullet_list_open", "ordered_list_open", "table_open", "fence", "code_block"}


class Place(NamedTuple):
    number: int
    line: int
    end_line: int
    text: str


class _Places:
    def __init__(self, places: list[Place]) -> None:
        self.unmarked = set(places)
        self._by_line: dict[int, list[Place]] = defaultdict(list)
        for place in places:
            for line in range(place.line - 1, place.end_line):
                self._by_line[line].append(place)

    def on(self, lines: Iterable[int]) -> list[Place]:
        return sorted({place for line in lines for place in self._by_line.get(line, ())})

    def inside(self, text: str, places: list[Place]) -> str:
        """The text, with the words of each requirement marked."""
        pieces, done = [], 0
        for place, start, end in _located(text, places):
            pieces += [escape(text[done:start]), self.wrap("span", place, text[start:end])]
            done = end
        return "".join(pieces) + escape(text[done:])

    def wrap(self, tag: str, place: Place, text: str) -> str:
        self.unmarked.discard(place)
        return f'<{tag} data-requirement="{place.number}">{escape(text)}</{tag}>'


def spec_html(path: str, text: str, places: list[Place]) -> str:
    known, lines = _Places(places), text.split("\n")
    is_markdown = path.lower().endswith((".md", ".markdown"))
    html = _markdown(path, lines, known) if is_markdown else f"<pre>{''.join(_plain(lines, known))}</pre>"
    rest = "".join(known.wrap("p", place, place.text) for place in sorted(known.unmarked))
    return html + (rest and f"<hr>{rest}")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # The page is read offline, and a spec is not to send its reader anywhere.
    parser.add_render_rule("link_open", lambda *_: "<u>")
    parser.add_render_rule("link_close", lambda *_: "</u>")
    parser.add_render_rule("image", lambda _, tokens, index, *rest: escape(tokens[index].content))
    return parser


def _markdown(path: str, lines: list[str], places: _Places) -> str:
    try:
        _, skipped = read_front_matter(path, lines)
    except InputError:
        skipped = 0
    tokens = _parser().parse("\n".join([""] * skipped + lines[skipped:]))
    marked_until = 0
    for index, token in enumerate(tokens):
        if not token.map or token.map[0] < marked_until or token.type not in _BLOCKS | _WHOLE_BLOCKS:
            continue
        filled = [line for line in range(*token.map) if line < len(lines) and lines[line].strip()]
        if not (found := places.on(filled)):
            continue
        words = tokens[index + 1].children or [] if token.type == "paragraph_open" else []
        plain = "".join(each.content or " " * each.type.endswith("break") for each in words)
        if words and (len(found) > 1 or _is_small_part(plain, found[0])):
            tokens[index + 1].children = [Token("html_inline", "", 0, content=places.inside(plain, found))]
        elif len(found) == 1 and not token.hidden and _fills(found[0], token, filled):
            token.attrSet("data-requirement", found[0].number)
            places.unmarked.discard(found[0])
            marked_until = token.map[1]
        elif words:
            tokens[index + 1].children = [
                Token("html_inline", "", 0, content=places.wrap("span", found[0], plain))
            ]
    return _parser().renderer.render(tokens, _parser().options, {})


def _fills(place: Place, block: Token, lines: list[int]) -> bool:
    if block.type in _WHOLE_BLOCKS:
        return place.line - 1 < lines[0] and lines[-1] < place.end_line
    return block.type == "paragraph_open" or (place.line - 1 <= lines[0] and lines[-1] < place.end_line)


def _is_small_part(text: str, place: Place) -> bool:
    return any(end - start < WHOLE_PARAGRAPH * len(text) for _, start, end in _located(text, [place]))


def _plain(lines: list[str], places: _Places) -> Iterator[str]:
    start = 0
    while start < len(lines):
        end, found = start + 1, places.on([start])
        while found and (reach := max(place.end_line for place in found)) > end:
            end, found = reach, places.on(range(start, reach))
        text = "\n".join(lines[start:end])
        yield places.wrap("div", found[0], text) if len(found) == 1 else places.inside(text, found) + "\n"
        start = end


def _located(text: str, places: list[Place]) -> Iterator[tuple[Place, int, int]]:
    """By letters and digits alone, since a requirement's text has lost its wrapping and markup."""
    offsets = [offset for offset, character in enumerate(text) if character.isalnum()]
    letters, done = "".join(text[offset] for offset in offsets), 0
    for place in places:
        wanted = "".join(filter(str.isalnum, place.text))
        if wanted and (start := letters.find(wanted, done)) >= 0:
            done = start + len(wanted)
            yield place, offsets[start], offsets[done - 1] + 1
