"""Whether the generated tests in the lock still fit the spec. `check`, `ack` and `verify` all ask here."""

from collections.abc import Iterator
from typing import NamedTuple

from ..core.answers import Acknowledgement
from ..core.proof import Basis, Proof
from ..spec.citing import key
from ..spec.context import PROSE
from .lock import Lock
from .state import Acknowledged, RequirementHistory, Requirements, SpecState, Version
from .versions import missed_versions, what_changed


class ProofLag(NamedTuple):
    lineage: str
    missed: tuple[Version, ...]
    why: str
    """What changed. Empty if the tests are current."""
    neighbours: list[tuple[str, str]]
    """Each fingerprint that the tests rely on, in the proof's order, with today's. Empty if it is gone."""
    cited: set[str]
    """The syntax digests of the cited tests that were validated against today's requirement."""


def proof_lags(lock: Lock, requirements: Requirements, acknowledged: Acknowledged) -> dict[str, ProofLag]:
    """By the path of the test file. A proof whose requirement is gone is left out."""
    living = {thread.lineage: thread for thread in requirements.threads.values()} if lock.proofs else {}
    bearers: dict[tuple[str, str], RequirementHistory] = {}
    for thread in living.values():
        for spec in {thread.spec, *(spec for spec, _ in thread.former_names)}:
            bearers |= {(spec, version.fingerprint): thread for version in thread.versions}
    bearers |= {(each.spec, each.entry.fingerprint): each for each in living.values()}
    owners = {}
    for proof in lock.proofs:
        thread = written_for(requirements, proof.spec, proof.requirement_id, proof.basis.requirement)
        if thread and (
            thread := living.get(thread.lineage) or _bearer(requirements, thread.spec, thread.entry.id)
        ):
            owners[proof.path] = thread
            bearers.setdefault((proof.spec, proof.basis.requirement), thread)  # for a clone with no history
    said = {(each.spec, each.requirement_id): each for each in lock.acknowledgements}
    found = {}
    for proof in (each for each in lock.proofs if each.path in owners):
        thread = owners[proof.path]
        own = [said[name] for name in ((thread.spec, thread.entry.id), *thread.former_names) if name in said]
        neighbours = {each: bearers.get((proof.spec, each)) for each in proof.basis.neighbours}
        causes = list(_causes(proof, thread, neighbours, requirements.specs[thread.spec], own, acknowledged))
        missed = sorted(
            {version for _, versions in causes for version in versions}, key=lambda each: each.time
        )
        today = [
            (old, _in_force(neighbours[old] or bearers.get((thread.spec, _vouched(old, own) or ""))))
            for old in proof.basis.neighbours
        ]
        is_for_today = proof.basis.requirement == thread.entry.fingerprint
        validated = (each for each in proof.checks if is_for_today and each.trust in ("sound", "overstrict"))
        cited = {each.digest for each in validated if each.origin == "cited"}
        why = "; ".join(sentence for sentence, _ in causes)
        found[proof.path] = ProofLag(thread.lineage, tuple(missed), why, today, cited)
    return found


def written_for(
    requirements: Requirements, spec: str, label: str, fingerprint: str
) -> RequirementHistory | None:
    """The requirement, living or removed, that had this id and these words."""

    def had_the_words(thread: RequirementHistory) -> bool:
        return any(fingerprint in (each.fingerprint, each.wording) for each in thread.versions)

    bearer = _bearer(requirements, spec, label)
    if bearer and fingerprint in (bearer.entry.fingerprint, bearer.entry.wording):
        return bearer
    living = requirements.threads.values()
    nearby = [each for each in living if each.spec == spec] or living
    everyone = (*living, *requirements.removed.values())
    former = (each for each in everyone if each.has_borne(spec, label) and had_the_words(each))
    moved = (each for each in nearby if fingerprint in (each.entry.fingerprint, each.entry.wording))
    return next(former, None) or next(moved, None) or bearer


def _causes(
    proof: Proof,
    thread: RequirementHistory,
    neighbours: dict[str, RequirementHistory | None],
    spec: SpecState,
    own: list[Acknowledgement],
    acknowledged: Acknowledged,
) -> Iterator[tuple[str, tuple[Version, ...]]]:
    """Each change that the tests have missed, as a sentence and as versions."""
    if missed := missed_versions(thread, proof.basis.requirement, acknowledged):
        yield what_changed(thread.entry.id, missed), missed
    for seen, neighbour in neighbours.items():
        vouched, today = _vouched(seen, own), _in_force(neighbour)
        if not neighbour:
            if vouched is None or (vouched and vouched not in spec.fingerprints):
                yield (
                    "a requirement that these tests rely on changed or was removed",
                    (Version("?", None, 0),),
                )
        elif not today:
            if vouched != "":
                yield (
                    f"{neighbour.entry.id}, which these tests rely on, was retired",
                    (Version("?", None, 0),),
                )
        elif today != seen and (missed := missed_versions(neighbour, vouched or seen, acknowledged)):
            yield what_changed(f"{neighbour.entry.id}, which these tests rely on,", missed), missed
    if not any(_has_read_the_context(each, spec) for each in (proof.basis, *own)):
        latest = spec.contexts[spec.context]
        if proof.basis.context not in spec.contexts or not latest.part:
            latest = Version(
                "?", None, 0, part=f"{PROSE}, or a `context`, `left_open` or `edge_cases` setting,"
            )
        yield what_changed(latest.part, (latest,)), (latest,)


def _has_read_the_context(record: Basis | Acknowledgement, spec: SpecState) -> bool:
    if seen := spec.contexts.get(record.context):
        return seen.fingerprint == spec.contexts[spec.context].fingerprint
    return record.sketch == spec.sketch


def _vouched(neighbour: str, own: list[Acknowledgement]) -> str | None:
    return next((each.neighbours[neighbour] for each in own if neighbour in each.neighbours), None)


def _in_force(thread: RequirementHistory | None) -> str:
    return thread.entry.fingerprint if thread and thread.entry.status != "retired" else ""


def _bearer(requirements: Requirements, spec: str, label: str) -> RequirementHistory | None:
    lineages = requirements.specs[spec].bearers.get(key(label), ()) if spec in requirements.specs else ()
    threads = (requirements.threads[each] for each in lineages)
    return next((each for each in threads if each.entry.id == label), None)
