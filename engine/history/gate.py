"""The offline gate: do the tests match today's spec?"""

from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

from ..errors import ExitStatus, InputError
from ..records import digest
from ..spec.text import decode
from .lag import Lag, lags
from .standing import may_lag
from .timeline import Timeline

Finding = Literal["stale", "orphaned", "edited", "unknown", "untested"]
FINDINGS: tuple[Finding, ...] = get_args(Finding)
USUALLY_FAILING: tuple[Finding, ...] = ("stale", "orphaned", "edited", "unknown")


class Gate(NamedTuple):
    lags: list[Lag]
    edited: dict[str, str]
    """The frozen test files that are not as specloop wrote them: `edited` or `deleted`."""
    in_doubt: list[str]
    """Test files that may hide a stale test: they cannot be parsed, or their citations are ambiguous."""
    status: ExitStatus
    why: str


def findings_named(names: Collection[str]) -> set[Finding]:
    named = {name.strip().lower() for each in names for name in each.split(",")}
    if unknown := sorted(named.difference(FINDINGS)):
        raise InputError(f"--fail-on takes {', '.join(FINDINGS)}; not {unknown[0]!r}.")
    return {each for each in FINDINGS if each in named}


def run_gate(timeline: Timeline, failing: Collection[Finding]) -> Gate:
    found, edited = lags(timeline), _edited(timeline)
    in_doubt = _in_doubt(timeline)
    # What is only planned has no code to test yet.
    present = {each.state for each in found if each.state != "untested" or each.standing.status == "active"}
    present |= {"edited"} if edited else set()
    present |= {"unknown"} if in_doubt else set()
    counted = [each for each in FINDINGS if each in present and each in failing]
    if timeline.project.problems:
        status, why = ExitStatus.BAD_INPUT, "some specs or settings cannot be read"
    elif faults := [each for each in counted if each not in ("unknown", "untested")]:
        status, why = ExitStatus.FAILED, f"some tests are {' or '.join(faults)}"
    elif not any(each.is_linked for each in found):
        status, why = ExitStatus.INCONCLUSIVE, "no requirement is linked to a test, so nothing was checked"
    elif "unknown" in counted or not present & {"current", "stale"}:
        status, why = ExitStatus.INCONCLUSIVE, "whether the tests are stale cannot be known"
    elif counted:
        status, why = ExitStatus.INCONCLUSIVE, "some requirements are untested"
    else:
        status, why = ExitStatus.OK, ""
    return Gate(found, edited, in_doubt, status, why)


def _in_doubt(timeline: Timeline) -> list[str]:
    asked_for = {spec.path for spec in timeline.project.specs}
    requirements, acknowledged = timeline.state.requirements, timeline.ledger.acknowledged
    return [
        path
        for path, file in sorted(timeline.state.files.items())
        if file.problem
        or any(
            may_lag(each, requirements, acknowledged)
            for each in file.doubts
            if asked_for.intersection(each.specs)
        )
    ]


def _edited(timeline: Timeline) -> dict[str, str]:
    asked_for = {spec.path for spec in timeline.project.specs}
    elsewhere = {each.path for each in timeline.lock.proofs if each.spec not in asked_for}
    found = {}
    for path, written in timeline.lock.files.items():
        file = timeline.project.root / path
        if path in elsewhere or not file.resolve().is_relative_to(timeline.project.root):
            continue
        if not file.is_file():
            found[path] = "deleted"
        elif _content_digest(file.read_bytes(), timeline) != written:
            found[path] = "edited"
    return found


def _content_digest(data: bytes, timeline: Timeline) -> str:
    key = digest("frozen", data)
    if (found := timeline.memo.get(key, str)) is None:
        from ..testgen.source import content_digest

        found = content_digest(decode(data))
        timeline.memo.put(key, found)
    return found
