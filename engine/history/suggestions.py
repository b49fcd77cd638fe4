"""Which spec an ambiguous test file is likeliest to test. For a person to check, and never a decision."""

import math
import re
from collections import Counter
from collections.abc import Iterable

from ..base.text import decode
from ..spec.naming import stem_of
from .state import FileState
from .timeline import Timeline

_WORD = re.compile(r"[A-Za-z_]{4,}|[^\x00-\x7f]{2}")  # in pairs where words are not set apart
_PATH_WORD = re.compile(r"[a-z]{3,}")


def likeliest_specs(timeline: Timeline) -> dict[str, str]:
    """By test file. Of the specs that have most of its ids, the one that shares most rare words with it."""
    texts = {spec.path: spec.text for spec in timeline.project.specs}
    files = {
        path: file
        for path, file in sorted(timeline.state.files.items())
        if any(texts.keys() & each.specs for each in file.doubts)
    }
    words = {name: _words(text) for name, text in texts.items()} if files else {}
    spread = Counter(word for each in words.values() for word in each)
    found = {}
    for path, file in files.items():
        own = _words(decode(timeline.sources.on_disk.get(file.blob, b"")))
        scores = {}
        for name in _fitting(file):
            theirs = words.get(name, set())
            shared = sum(math.log((len(words) + 1) / spread[word]) ** 2 for word in own & theirs)
            scores[name] = (1 + shared / math.sqrt(len(theirs) + 1)) * (
                2 if _is_named_alike(path, name) else 1
            )
        found[path] = max(scores, key=lambda name: scores[name])
    return found


def tests_settings(timeline: Timeline, likeliest: dict[str, str]) -> dict[str, list[str]]:
    """By spec. The setting closes a spec to other files, so it keeps the links that there are."""
    state, found = timeline.state, {}
    for name in sorted(set(likeliest.values())):
        spec = state.requirements.specs.get(name)
        linked = [
            path
            for path, file in state.files.items()
            for each in file.links
            if each.meaning and each.meaning.spec == name and each.evidence in ("only spec", "commit", "lock")
        ]
        guessed = [path for path, each in likeliest.items() if each == name]
        found[name] = sorted({*(spec.tests if spec else ()), *linked, *guessed})
    return found


def _fitting(file: FileState) -> Iterable[str]:
    fits = Counter(spec for doubt in file.doubts for spec in doubt.specs)
    return [spec for spec, number in fits.most_common() if number == max(fits.values())]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _is_named_alike(test_path: str, spec: str) -> bool:
    own = set(_PATH_WORD.findall(test_path.lower())) - {"test", "tests"}
    theirs = _PATH_WORD.findall(stem_of(spec).rpartition("/")[2].lower())
    return any(word.startswith(each) or each.startswith(word) for word in own for each in theirs)
