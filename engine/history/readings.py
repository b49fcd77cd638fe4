"""What each citation of a test meant when it was written, and which wording the test has seen since."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..core.citations import Citation, TestFunction
from ..spec.citing import key
from .linking import Linker
from .proofs import written_for
from .state import Memory, Reading, RequirementHistory, Requirements, Stamp
from .upgrade import whole_fingerprint


class Moment(NamedTuple):
    requirements: Requirements
    stamp: Stamp
    specs_worked_on: frozenset[str]
    specs_without_past: frozenset[str]
    first_seen: dict[str, tuple[str, bool]]
    """As in a state. `remember` adds to it."""


def remember(function: TestFunction, earlier: Sequence[Memory], moment: Moment, linker: Linker) -> Memory:
    """`earlier` is what each parent revision knew of this function."""
    unchanged = [each for each in earlier if each.digest == function.digest]
    old = {label: found for each in reversed(unchanged or earlier) for label, found in each.readings.items()}
    citations = {key(each.label): each for each in reversed(function.citations)}
    if function.citations[0].form == "generated":
        found = next(iter(old.values())) if unchanged and old.keys() == citations.keys() else ()
        return Memory(function.digest, dict.fromkeys(citations, found or _generated_for(function, moment)))
    scopes = {label: linker.scopes(function, each) for label, each in citations.items()}
    before = {each.lineage: each for found in old.values() for each in found}
    written = {
        label: _read(each, moment, scopes[label]) for label, each in citations.items() if label not in old
    }
    # Whoever brings one id up to date after a renumbering has checked the others too.
    is_renumbered = any(each.lineage in before for found in written.values() for each in found)
    readings = {}
    for label, citation in citations.items():
        if citation.form == "scenario":
            found = tuple(each._replace(is_known=True) for each in _read(citation, moment, ()))
        elif is_renumbered or not old.get(label):
            found = written.get(label) or _read(citation, moment, scopes[label])
            found = _carried_over(found, before, keep_wording=bool(unchanged)) or old.get(label, ())
        else:
            found = old[label] if unchanged else _after_edit(old[label], citation, moment)
            found += _come_into_scope(found, citation, moment, scopes[label], is_edited=not unchanged)
        if citation.form != "scenario":
            found = tuple(
                _as_first_seen(each, function, before, moment, is_new=not unchanged) for each in found
            )
        readings[label] = found
    syntaxes = {syntax for each in unchanged for syntax in each.syntaxes} - {function.syntax}
    return Memory(function.digest, readings, (*sorted(syntaxes), function.syntax))


def _as_first_seen(
    reading: Reading, function: TestFunction, before: dict[str, Reading], moment: Moment, *, is_new: bool
) -> Reading:
    """Checks have seen the wording under which they first appeared, so bringing them back clears nothing."""
    thread = moment.requirements.threads.get(reading.lineage)
    if is_new and thread and reading.fingerprint == thread.entry.fingerprint:
        reading = reading._replace(
            fingerprint=_when_written(thread, before.get(reading.lineage), moment.stamp)
        )
    seen = moment.first_seen.setdefault(
        f"{function.digest} {reading.lineage}", (reading.fingerprint, reading.is_known)
    )
    return reading._replace(fingerprint=seen[0], is_known=seen[1]) if is_new else reading


def _when_written(thread: RequirementHistory, earlier: Reading | None, stamp: Stamp) -> str:
    """A commit that was rebased has not seen the versions made between its writing and its rebasing."""
    fingerprints = [each.fingerprint for each in thread.versions]
    seen = max(
        (at for at, each in enumerate(fingerprints) if earlier and each == earlier.fingerprint), default=0
    )
    later = range(seen + 1, len(fingerprints))
    unseen = next((at for at in later if stamp.time < thread.versions[at].time <= stamp.committed), 0)
    return fingerprints[unseen - 1]


def _read(citation: Citation, moment: Moment, scopes: Sequence[frozenset[str]]) -> tuple[Reading, ...]:
    """All that bear the cited id at this moment: in the first scope that has any, else in any spec."""
    if citation.form in ("link", "scenario"):
        return (_reading(moment.requirements.threads[citation.label], moment),)
    found = (_bearers(citation, moment, each) for each in (*scopes, moment.requirements.specs))
    return next(filter(None, found), ())


def _bearers(citation: Citation, moment: Moment, specs: Iterable[str]) -> tuple[Reading, ...]:
    requirements = moment.requirements
    states = [requirements.specs[each] for each in sorted(specs) if each in requirements.specs]
    for label in _labels_to_try(citation):
        lineages = [lineage for spec in states for lineage in spec.bearers.get(label, ())]
        if lineages:
            threads = (requirements.threads[each] for each in lineages)
            return tuple(_reading(each, moment, is_in_group=label.endswith(".")) for each in threads)
    return ()


def _come_into_scope(
    known: tuple[Reading, ...],
    citation: Citation,
    moment: Moment,
    scopes: Sequence[frozenset[str]],
    *,
    is_edited: bool,
) -> tuple[Reading, ...]:
    """In a spec that was added or named after the test was written: it has seen only the first wording."""
    threads = moment.requirements.threads
    for scope in scopes:
        if any(
            each.spec in scope or (each.lineage in threads and threads[each.lineage].spec in scope)
            for each in known
        ):
            break
        if found := _bearers(citation, moment, scope):
            return (
                found
                if is_edited
                else tuple(
                    each._replace(fingerprint=threads[each.lineage].versions[0].fingerprint) for each in found
                )
            )
    return ()


def _labels_to_try(citation: Citation) -> Iterator[str]:
    label = key(citation.label)
    yield label
    if citation.form == "name":  # test_fr001_2_items
        while (label := label.rpartition(".")[0])[-1:].isdigit() and ("." in label):
            yield label
    elif citation.form in ("text", "marker"):
        yield f"{label}."  # "Requirement 3" for 3.1, 3.2 and so on
        if label[-2:-1] == "." and label[-1].isalpha():  # FR-7a for a part of FR-7
            yield label[:-2]


def _reading(thread: RequirementHistory, moment: Moment, *, is_in_group: bool = False) -> Reading:
    is_known = not moment.stamp.is_blind and thread.spec not in moment.specs_without_past
    came_with_test = is_known and thread.spec in moment.specs_worked_on
    return Reading(
        thread.lineage, thread.spec, thread.entry.fingerprint, is_known, is_in_group, came_with_test
    )


def _after_edit(old: tuple[Reading, ...], citation: Citation, moment: Moment) -> tuple[Reading, ...]:
    """An edited test has seen today's wording. If its requirement is gone, it means the id's new bearer."""
    found = []
    for reading in old:
        thread = moment.requirements.find(reading.lineage)
        if thread and thread.lineage in moment.requirements.threads:
            found.append(reading._replace(fingerprint=thread.entry.fingerprint, is_known=True))
            continue
        heirs = _bearers(citation, moment, [thread.spec]) if thread and not reading.is_in_group else ()
        found += [each._replace(came_with_test=reading.came_with_test) for each in heirs] or [reading]
    return tuple(found)


def _carried_over(
    found: tuple[Reading, ...], before: dict[str, Reading], *, keep_wording: bool
) -> tuple[Reading, ...]:
    """Citing a requirement by its new id neither refreshes the test nor changes which spec it means."""
    if not any(each.lineage in before for each in found):
        return found
    carried = []
    for each in found:
        old = before.get(each.lineage)
        if old and keep_wording:
            each = each._replace(fingerprint=old.fingerprint, is_known=old.is_known)
        carried.append(each._replace(came_with_test=bool(old and old.came_with_test)))
    return tuple(carried)


def _generated_for(function: TestFunction, moment: Moment) -> tuple[Reading, ...]:
    """A generated file's header gives spec, id and fingerprint; the last stands in for its digest."""
    citation, fingerprint = function.citations[0], function.digest
    thread = written_for(moment.requirements, citation.spec, citation.label, fingerprint)
    return (Reading(thread.lineage, thread.spec, whole_fingerprint(thread, fingerprint)),) if thread else ()
