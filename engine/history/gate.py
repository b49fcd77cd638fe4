"""The offline gate: do the tests match today's spec?"""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple, get_args

from ..base.errors import ExitStatus, InputError
from ..spec.citing import key
from .answers import accepted_findings
from .lag import Lag
from .lock import Lock
from .scope import Scope
from .state import RequirementHistory
from .timeline import Timeline
from .versions import missed_versions

Finding = Literal["stale", "orphaned", "edited", "unknown", "untested"]
FINDINGS: tuple[Finding, ...] = get_args(Finding)
USUALLY_FAILING: tuple[Finding, ...] = ("stale", "orphaned", "edited", "unknown")
DELETED = "deleted"


class Gate(NamedTuple):
    lags: list[Lag]
    accepted: set[str]
    """The lineages among them whose state the baseline lets pass."""
    edited: dict[str, str]
    """The frozen test files that are not as specloop wrote them: `edited` or `deleted`."""
    in_doubt: list[str]
    """Test files that may hide a stale test: they cannot be parsed, or their citations are ambiguous."""
    status: ExitStatus
    why: str

    @property
    def news(self) -> list[Lag]:
        return [each for each in self.lags if each.lineage not in self.accepted]


def findings_named(names: Collection[str] | None, *, strict: bool) -> set[Finding]:
    """What fails the gate: the names given to --fail-on, else the usual ones."""
    names = [*(names or USUALLY_FAILING), *["untested"] * strict]
    named = {name.strip().lower() for each in names for name in each.split(",")}
    if unknown := sorted(named.difference(FINDINGS)):
        raise InputError(f"--fail-on takes {', '.join(FINDINGS)}; not {unknown[0]!r}.")
    return {each for each in FINDINGS if each in named}


def run_gate(timeline: Timeline, failing: Collection[Finding], scope: Scope) -> Gate:
    selected = [each for each in timeline.lags if scope.selects(each)]
    found = [each for each in selected if scope.is_recent(each)]
    baseline = _Baseline(timeline)
    accepted = {each.lineage for each in found if baseline.lets_pass(each)}
    edited = {
        path: DELETED if now == DELETED else "edited"
        for path, now in edited_files(timeline, timeline.lock).items()
        if scope.has_frozen(path) and timeline.lock.accepted_files.get(path) != now
    }
    in_doubt = {
        path
        for path, now in unparsed_files(timeline).items()
        if scope.has_file(path) and timeline.lock.accepted_files.get(path) != now
    } | {
        path
        for path, history in doubted(timeline)
        if scope.has_doubt(path, history) and not baseline.lets_doubt_pass(history)
    }
    present = {each.state for each in found if is_finding(each) and each.lineage not in accepted}
    present |= {"edited"} if edited else set()
    present |= {"unknown"} if in_doubt else set()
    counted = [each for each in FINDINGS if each in present and each in failing]
    knows_nothing = all(
        each.state == "unknown" and not baseline.lets_pass(each) for each in selected if each.is_linked
    )
    if timeline.project.problems:
        status, why = ExitStatus.BAD_INPUT, "some specs or settings cannot be read"
    elif faults := [each for each in counted if each not in ("unknown", "untested")]:
        status, why = ExitStatus.FAILED, f"some tests are {' or '.join(faults)}"
    elif not any(each.is_linked for each in selected):
        status, why = ExitStatus.INCONCLUSIVE, "no requirement is linked to a test, so nothing was checked"
    elif "unknown" in counted or knows_nothing:
        status, why = ExitStatus.INCONCLUSIVE, "whether the tests are stale cannot be known"
    elif counted:
        status, why = ExitStatus.INCONCLUSIVE, "some requirements are untested"
    else:
        status, why = ExitStatus.OK, ""
    return Gate(found, accepted, edited, sorted(in_doubt), status, why)


def is_finding(lag: Lag) -> bool:
    """What is only planned has no code to test yet."""
    return lag.status == "active" if lag.state == "untested" else lag.state != "current"


def doubted(timeline: Timeline) -> Iterator[tuple[str, RequirementHistory]]:
    """Each test file with an ambiguous citation, and a meaning under which it would lag."""
    requirements, acknowledged = timeline.state.requirements, timeline.lock.acknowledged
    for path, file in timeline.state.files.items():
        for doubt in (doubt for doubt in file.doubts if timeline.asked_for.intersection(doubt.specs)):
            for meaning in doubt.meanings:
                history = requirements.find(meaning.lineage)
                if history and missed_versions(history, meaning.fingerprint, acknowledged):
                    yield path, history


def unparsed_files(timeline: Timeline) -> dict[str, str]:
    """The hash of each."""
    paths = (path for path, file in timeline.state.files.items() if file.problem)
    return {path: timeline.content_digest(path) or DELETED for path in paths}


def edited_files(timeline: Timeline, lock: Lock) -> dict[str, str]:
    """The hash, or `deleted`, of each frozen test that has changed since it was written or taken over."""
    root, asked_for = timeline.project.root, timeline.asked_for
    elsewhere = {each.path for each in lock.proofs if each.spec not in asked_for}
    expected = lock.files | lock.taken_over
    today = {
        path: timeline.content_digest(path) or DELETED
        for path in expected
        if path not in elsewhere and (root / path).resolve().is_relative_to(root)
    }
    return {path: now for path, now in today.items() if now != expected[path]}


class _Baseline:
    def __init__(self, timeline: Timeline) -> None:
        self.findings = accepted_findings(timeline)
        gone = [each for each in timeline.lock.accepted if not each.fingerprint]
        self.gone = {(each.spec, each.requirement_id) for each in gone}
        self.orphans = {
            (key(each.requirement_id), test) for each in timeline.lock.accepted for test in each.tests
        }

    def lets_pass(self, lag: Lag) -> bool:
        if lag.state == "orphaned":
            return all((key(lag.requirement_id), each.node_id) in self.orphans for each in lag.tests)
        return lag.state in self.findings.get(lag.name, ())

    def lets_doubt_pass(self, history: RequirementHistory) -> bool:
        if history.is_removed:
            return history.name in self.gone
        return "unknown" in self.findings.get(history.name, ())
