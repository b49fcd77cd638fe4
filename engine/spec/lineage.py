"""Which requirement of one revision became which of the next."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from ..core.spec import Requirement
from .wording import words

Change = Literal["added", "changed", "moved", "removed"]

# The share of words, in order, that two wordings need in common to be one requirement.
ALIKE_UNDER_ONE_ID = 0.25  # and between the same neighbours
ALIKE_IN_PLACE = 0.4  # between the same neighbours
ALIKE_IN_FILE = 0.6
ALIKE_ACROSS_FILES = 0.75
SAME_LABEL_BONUS = 0.25
RARE_WORDS = 4  # a requirement is compared with those that share one of its rarest words,
MAX_SHARING = 40  # unless more than this many do

_FILLER = frozenset(words("a an the of to and system shall must should when then if given is be it"))


class Link(NamedTuple):
    old: Requirement | None
    new: Requirement | None
    change: Change | None
    """None when its words, id and file are all as they were."""


def match(before: Sequence[Requirement], after: Sequence[Requirement]) -> list[Link]:
    """A link for each of `after`, in its order, then one for each requirement that was removed."""
    pairing = _Pairing(before, after)
    pairing.pair_equal(lambda each: (each.spec, each.id, each.fingerprint))
    pairing.pair_equal(lambda each: (each.spec, each.fingerprint))
    pairing.pair_equal(lambda each: (each.spec, each.id, each.wording_fingerprint))
    pairing.pair_equal(lambda each: (each.spec, each.wording_fingerprint))
    # A MODIFIED delta is a proposal: when it is archived, the living requirement changes and the delta goes.
    pairing.pair_equal(lambda each: (each.id, each.wording_fingerprint, each.delta == "modified"))
    pairing.pair_equal(lambda each: (each.wording_fingerprint, each.delta == "modified"))
    pairing.pair_reworded()
    origins = {new: before[old] for new, old in pairing.origins.items()}
    links = [Link(origins.get(at), new, _change(origins.get(at), new)) for at, new in enumerate(after)]
    return links + [Link(old, None, "removed") for old in pairing.olds.values()]


def _change(old: Requirement | None, new: Requirement) -> Change | None:
    if old is None:
        return "added"
    if old.fingerprint != new.fingerprint:
        return "changed"
    return "moved" if (old.spec, old.id) != (new.spec, new.id) else None


class _Pairing:
    def __init__(self, before: Sequence[Requirement], after: Sequence[Requirement]) -> None:
        self.before, self.after = before, after
        self.olds, self.news = dict(enumerate(before)), dict(enumerate(after))  # not yet paired
        self.origins: dict[int, int] = {}

    def pair(self, old: int, new: int) -> None:
        self.origins[new] = old
        del self.olds[old], self.news[new]

    def pair_equal(self, key: Callable[[Requirement], Hashable]) -> None:
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for index, old in reversed(self.olds.items()):
            waiting[key(old)].append(index)
        for index in list(self.news):
            if twins := waiting.get(key(self.news[index])):
                self.pair(twins.pop(), index)

    def pair_reworded(self) -> None:
        for _, old, new in sorted(self._scored()):
            if old in self.olds and new in self.news:
                self.pair(old, new)

    def _scored(self) -> Iterator[tuple[float, int, int]]:
        """The plausible pairs, each with its score negated so that the best sorts first."""
        renamed, renumbered = self._renamed_files(), self._renumbered_files()
        old_words = {index: _telling_words(old) for index, old in self.olds.items()}
        new_words = {index: _telling_words(new) for index, new in self.news.items()}
        old_places = _places(self.before, {old: old for old in self.origins.values()}, renamed)
        new_places = _places(self.after, self.origins, {})
        by_word, by_place, by_id = defaultdict(list), defaultdict(list), {}
        for index, old in self.olds.items():
            by_id[renamed.get(old.spec, old.spec), old.id] = index
            by_place[old_places[index]].append(index)
            for word in set(old_words[index]):
                by_word[word].append(index)

        for index, new in self.news.items():
            shared = sorted((len(by_word[word]), word) for word in set(new_words[index]) if word in by_word)
            groups = [by_word[word] for _, word in shared[:RARE_WORDS]] + [by_place[new_places[index]]]
            candidates = {each for group in groups if len(group) <= MAX_SHARING for each in group}
            namesake = by_id.get((new.spec, new.id))
            for candidate in candidates | ({namesake} if namesake is not None else set()):
                old = self.olds[candidate]
                if (old.delta == "modified") != (new.delta == "modified") and old.spec != new.spec:
                    continue
                score = Indel.normalized_similarity(old_words[candidate], new_words[index])
                in_place = old_places[candidate] == new_places[index]
                if candidate == namesake and new.id_kind == "label" and new.spec not in renumbered:
                    yield -(score + SAME_LABEL_BONUS), candidate, index  # however much it was rewritten
                    continue
                in_file = renamed.get(old.spec, old.spec) == new.spec
                ids_hold = new.spec not in renumbered
                if in_place and not (ids_hold and old.id_kind == new.id_kind == "label"):
                    needed = ALIKE_UNDER_ONE_ID if ids_hold and candidate == namesake else ALIKE_IN_PLACE
                else:
                    needed = ALIKE_IN_FILE if in_file else ALIKE_ACROSS_FILES
                if score >= needed:
                    tie_break = 0.02 * (in_file + in_place + (candidate == namesake))
                    yield -(score + tie_break), candidate, index

    def _renumbered_files(self) -> set[str]:
        """Where a label has passed from one requirement to another, labels prove nothing."""
        pairs = ((self.before[old], self.after[new]) for new, old in self.origins.items())
        relabelled = [(old, new) for old, new in pairs if old.id != new.id]
        held, kept = ({(each.spec, each.id) for each in side} for side in (self.before, self.after))
        return {
            new.spec for old, new in relabelled if (new.spec, new.id) in held or (old.spec, old.id) in kept
        }

    def _renamed_files(self) -> dict[str, str]:
        """For each file that is gone, the new file that took most of its requirements."""
        old_files, new_files = {each.spec for each in self.before}, {each.spec for each in self.after}
        gone, come = old_files - new_files, new_files - old_files
        moves = Counter((self.before[old].spec, self.after[new].spec) for new, old in self.origins.items())
        return {old: new for (old, new), _ in reversed(moves.most_common()) if old in gone and new in come}


def _telling_words(requirement: Requirement) -> list[str]:
    found = words(requirement.text)
    return [word for word in found if word not in _FILLER] or found


def _places(
    requirements: Sequence[Requirement], anchors: dict[int, int], renamed: dict[str, str]
) -> dict[int, tuple[str, int | None]]:
    """Each requirement's file, and the nearest one above it there that both revisions have."""
    places = {}
    above: dict[str, int] = {}
    for index, requirement in enumerate(requirements):
        if index in anchors:
            above[requirement.spec] = anchors[index]
        else:
            places[index] = (renamed.get(requirement.spec, requirement.spec), above.get(requirement.spec))
    return places
