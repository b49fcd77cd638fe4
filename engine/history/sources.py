"""Files as git holds them, parsed once each. A blob is named by its content, so no entry goes out of date."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from ..base.errors import InputError
from ..base.git import Repository
from ..base.records import digest
from ..base.text import decode
from ..core.citations import Citation, TestFile, TestFunction
from ..core.header import MARK, subject_of
from ..core.spec import ProjectSettings, Requirement, Spec, SpecSettings
from ..languages.python.citations.reader import may_cite, read_tests
from ..spec.combine import combine
from ..spec.context import context_digest, context_parts
from ..spec.lineage import match
from ..spec.reader import parse_spec
from ..spec.scenarios import Scenario, read_scenarios
from ..spec.settings import SETTINGS_FILES, merged, parse_project_settings, settings_for
from .lock import Lock, parse_lock
from .memo import Memo, T
from .state import Entry

Name = tuple[str, str]  # (spec, id)
REVISIONS_AT_HAND = 4  # of each spec: its parents', its own and today's
BLOBS_AT_HAND = 32
_CONTEXT_SETTINGS = {"context", "left_open", "edge_cases"}  # read from each revision; the others are today's


class SpecFile(NamedTuple):
    blob: str
    """With a suffix where other files bear on it: scenarios, context documents or the settings."""
    entries: tuple[Entry, ...]
    lines: tuple[tuple[int, int], ...]
    tests: tuple[str, ...]
    targets: tuple[str, ...]
    context: str
    context_parts: dict[str, str]


class Sources:
    def __init__(self, repository: Repository | None, memo: Memo, settings: ProjectSettings) -> None:
        self.repository, self.memo = repository, memo
        self.on_disk: dict[str, bytes] = {}
        self.is_incomplete = False
        """Some blob is not in this clone."""
        self._settings = cache(lambda path: _without_context(settings_for(path, settings)))
        self._context_settings = cache(self._read_context_settings)
        self._salt = digest(settings.model_dump(mode="json", include={"per_spec"}, exclude_unset=True))[:12]
        self._at_hand: dict[str, dict[str, tuple[Spec | None, SpecFile | None]]] = {}
        self._scans: dict[tuple[str, bool], TestFile] = {}
        self._read = lru_cache(BLOBS_AT_HAND)(self._read_blob)
        self.scenarios = cache(self._scenarios)
        self.lock = lru_cache(REVISIONS_AT_HAND)(self._lock)

    def spec(self, path: str, blob: str) -> SpecFile | None:
        """None for a revision that cannot be read."""
        if blob in self._at_hand.get(path, ()):
            return self._at_hand[path][blob][1]
        if found := self.memo.get(f"spec {self._salt} {blob} {path}", SpecFile):
            self._keep(path, blob, None, found)
            return found
        self._parsed(path, blob)
        return self._at_hand[path][blob][1]

    def tests(self, blob: str, in_full: bool) -> TestFile:
        """Unless it is wanted in full, a file that cites nothing reads as empty."""
        if (blob, in_full) not in self._scans:
            self._scans[blob, in_full] = self._tests(blob, in_full)
        return self._scans[blob, in_full]

    def combined(self, blobs: dict[str, str], others: dict[str, str]) -> dict[str, str]:
        """The same specs, with their scenarios. `others` has the settings files and the context documents."""
        plain = {path: blob.partition("+")[0] for path, blob in blobs.items()}
        is_alone = others.keys() <= set(SETTINGS_FILES) and not self._settings_among(others).per_spec
        if is_alone and len({path.endswith(".feature") for path in plain}) < 2:
            return plain
        subject = ["combined", plain, others]
        return plain | self._remembered(subject, dict[str, str], lambda: self._combine(plain, others))

    def pairs(self, old: dict[str, str], new: dict[str, str]) -> list[tuple[Name, Name]]:
        """Which requirement of the old specs became which of the new."""
        if not old or not new:
            return []

        def paired() -> list[tuple[Name, Name]]:
            links = match(self._requirements(old), self._requirements(new))
            return [((a.spec, a.id), (b.spec, b.id)) for a, b, _ in links if a and b]

        return self._remembered(["pairs", old, new], list[tuple[Name, Name]], paired)

    def _remembered(self, subject: object, kind: type[T], work: Callable[[], T]) -> T:
        key = digest(self._salt, subject)
        found = self.memo.get(key, kind)
        if found is None:
            found = work()
            if not self.is_incomplete:
                self.memo.put(key, found)
        return found

    def _requirements(self, blobs: dict[str, str]) -> list[Requirement]:
        specs = (self._parsed(path, blob) for path, blob in sorted(blobs.items()))
        return [each for spec in specs if spec for each in spec.requirements]

    def _parsed(self, path: str, blob: str) -> Spec | None:
        spec, file = self._at_hand.get(path, {}).get(blob, (None, True))
        if spec or not file:
            return spec
        if "+" in blob:
            spec = next(
                (
                    each
                    for each in self._together(*self.memo.get(blob, list) or ({}, {}))
                    if each.path == path
                ),
                None,
            )
        elif (data := self._read(blob)) is not None:
            with suppress(InputError):
                spec = parse_spec(path, data, self._settings(path))
        self._keep(path, blob, spec, spec and _spec_file(blob, spec))
        return spec

    def _keep(self, path: str, blob: str, spec: Spec | None, file: SpecFile | None) -> None:
        at_hand = self._at_hand.setdefault(path, {})
        at_hand[blob] = (spec, file)
        if len(at_hand) > REVISIONS_AT_HAND:
            del at_hand[next(iter(at_hand))]
        if spec:
            self.memo.put(f"spec {self._salt} {blob} {path}", file)

    def _together(self, blobs: dict[str, str], others: dict[str, str]) -> list[Spec]:
        project = self._settings_among(others)
        specs = [
            spec.model_copy(update={"settings": merged(settings_for(path, project), spec.settings)})
            for path, blob in sorted(blobs.items())
            if (spec := self._parsed(path, blob))
        ]
        return combine(specs, lambda path: self._read(others[path]) if path in others else None)

    def _combine(self, plain: dict[str, str], others: dict[str, str]) -> dict[str, str]:
        altered = {}
        for spec in self._together(plain, others):
            file = _spec_file(plain[spec.path], spec)
            if file != self.spec(spec.path, file.blob):
                altered[spec.path] = blob = f"{file.blob}+{digest(spec.path, file)[:20]}"
                self.memo.put(blob, [plain, others])
                self._keep(spec.path, blob, spec, file._replace(blob=blob))
        return altered

    def _settings_among(self, blobs: dict[str, str]) -> ProjectSettings:
        return self._context_settings(*map(blobs.get, SETTINGS_FILES))

    def _read_context_settings(self, *blobs: str | None) -> ProjectSettings:
        with suppress(InputError):
            tables = parse_project_settings(*(self._read(each) if each else None for each in blobs)).per_spec
            kept = {glob: _only(table, _CONTEXT_SETTINGS) for glob, table in tables.items()}
            return ProjectSettings(
                per_spec={glob: each for glob, each in kept.items() if each.model_fields_set}
            )
        return ProjectSettings()

    def _tests(self, blob: str, in_full: bool) -> TestFile:
        def read() -> TestFile:
            data = self._read(blob)
            if data is None:
                return TestFile(problem="this clone lacks it")
            if not data.removeprefix(b"\xef\xbb\xbf").startswith(MARK.encode()):
                return read_tests(data) if in_full or may_cite(data) else TestFile()
            if not (subject := subject_of(decode(data))):
                return TestFile()
            spec, label, fingerprint = map(str, subject)
            return TestFile((TestFunction("", fingerprint, (Citation(label, "generated", spec=spec),)),))

        return self._remembered(["tests", blob, in_full], TestFile, read)

    def _scenarios(self, blob: str) -> tuple[Scenario, ...]:
        def read() -> tuple[Scenario, ...]:
            return read_scenarios(decode(self._read(blob) or b"")) or ()

        return self._remembered(["scenarios", blob], tuple[Scenario, ...], read)

    def _lock(self, blob: str | None) -> Lock:
        with suppress(InputError):
            return parse_lock(self._read(blob) or b"") if blob else Lock()
        return Lock()

    def _read_blob(self, blob: str) -> bytes | None:
        data = self.on_disk.get(blob)
        if data is None and self.repository:
            data = self.repository.blob(blob)
        self.is_incomplete |= data is None
        return data


def _without_context(settings: SpecSettings | None) -> SpecSettings | None:
    return settings and _only(settings, settings.model_fields_set - _CONTEXT_SETTINGS)


def _only(settings: SpecSettings, keys: set[str]) -> SpecSettings:
    return SpecSettings(**{key: getattr(settings, key) for key in settings.model_fields_set & keys})


def _entry(requirement: Requirement) -> Entry:
    examples, links = requirement.examples, requirement.test_links
    return Entry(
        requirement.id,
        requirement.fingerprint,
        requirement.text,
        "\n".join(each.text for each in examples) if examples else "",
        requirement.status,
        bool(examples) and any(each.kind == "doctest" for each in examples),
        _node_ids(links) if links else (),
        requirement.wording_fingerprint,
        "\n".join(requirement.surroundings),
    )


def _spec_file(blob: str, spec: Spec) -> SpecFile:
    entries = tuple(map(_entry, spec.requirements))
    lines = tuple((each.line, each.end_line) for each in spec.requirements)
    return SpecFile(
        blob,
        entries,
        lines,
        tuple(spec.settings.tests),
        tuple(spec.settings.targets),
        context_digest(spec, spec.documents),
        context_parts(spec, spec.documents),
    )


def _node_ids(links: Iterable[str]) -> tuple[str, ...]:
    return tuple(re.sub(r"#L\d+(-L?\d+)?$", "", link).replace("#", "::") for link in links)
