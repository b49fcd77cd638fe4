"""Keeps every requirement's standing up to date from one revision to the next, and says what differs."""

from typing import NamedTuple

from .lock import Lock
from .proofs import ProofLag, proof_lags
from .standing import Standing, TestLag, lineage_of, standing_of, tests_of
from .state import Acknowledged, Change, Link, State


class Revision(NamedTuple):
    commit: str | None
    time: int
    position: int
    """Among all commits, parents first."""
    changes: list[Change]
    standings: list[Standing]
    """Those that differ from the revision before."""
    dropped: list[str]
    """Lineages that no longer have a standing."""


class Ledger:
    def __init__(self) -> None:
        self.state = State()
        self.acknowledged: Acknowledged = frozenset()
        self.proofs: dict[str, ProofLag] = {}
        self._lock = Lock()
        self.standings: dict[str, Standing] = {}
        self._links: dict[str, dict[str, list[Link]]] = {}  # by lineage, then path
        self._lineages: dict[str, set[str]] = {}  # by path

    def tests(self, lineage: str) -> list[TestLag]:
        by_path = self._links.get(lineage, {})
        links = ((path, link) for path in sorted(by_path) for link in by_path[path])
        found = tests_of(lineage, links, self.state.requirements, self.acknowledged, self.proofs)
        return [
            each._replace(state="current")
            if each.state == "unknown" and self._was_validated(each, lineage)
            else each
            for each in found
        ]

    def _was_validated(self, test: TestLag, lineage: str) -> bool:
        """Where the history is missing, a proof can still show that this very test fits today's words."""
        syntaxes = self.state.files[test.path].memories[test.link.function].syntaxes
        return any(
            each.lineage == lineage and each.cited.intersection(syntaxes) for each in self.proofs.values()
        )

    def move_to(self, state: State, lock: Lock) -> tuple[list[Standing], list[str]]:
        """The standings that differ, and the lineages that lost theirs."""
        old, new = self.state.requirements, state.requirements
        acknowledged = frozenset(
            (each.spec, each.requirement_id, each.fingerprint) for each in lock.acknowledgements
        )
        old_files, is_acknowledged_anew = self.state.files, acknowledged != self.acknowledged
        self.state, self.acknowledged = state, acknowledged
        touched: set[str] = set()
        if old.threads is not new.threads:
            touched = {
                lineage for lineage, each in new.threads.items() if old.threads.get(lineage) is not each
            }
        if old is not new or lock is not self._lock:
            before, self.proofs, self._lock = self.proofs, proof_lags(lock, new, acknowledged), lock
            paths = [path for path in before | self.proofs if before.get(path) != self.proofs.get(path)]
            touched |= {
                side[path].lineage for side in (before, self.proofs) for path in paths if path in side
            }
        is_regrouped = is_acknowledged_anew or (old is not new and old.threads.keys() != new.threads.keys())
        if is_regrouped:
            touched |= new.threads.keys() if is_acknowledged_anew else set()
            touched |= old.threads.keys() - new.threads.keys()
        if is_regrouped or old_files is not state.files:
            for path in old_files.keys() | state.files.keys():
                was, now = old_files.get(path), state.files.get(path)
                if is_regrouped or (was is not now and (was and was.links) != (now and now.links)):
                    touched |= self._relink(path)
        differing, dropped = [], []
        for lineage in sorted(touched):
            standing = standing_of(lineage, self.tests(lineage), new)
            if standing is None and self.standings.pop(lineage, None):
                dropped.append(lineage)
            elif standing and standing != self.standings.get(lineage):
                self.standings[lineage] = standing
                differing.append(standing)
        return differing, dropped

    def _relink(self, path: str) -> set[str]:
        """The lineages whose links from this file now differ."""
        file = self.state.files.get(path)
        grouped: dict[str, list[Link]] = {}
        for link in file.links if file else ():
            if lineage := lineage_of(link, self.state.requirements, self.acknowledged):
                grouped.setdefault(lineage, []).append(link)
        touched = self._lineages.pop(path, set()) - grouped.keys()
        for lineage in touched:
            del self._links[lineage][path]
        for lineage, links in grouped.items():
            by_path = self._links.setdefault(lineage, {})
            if by_path.get(path) != links:
                by_path[path] = links
                touched.add(lineage)
        self._lineages[path] = set(grouped)
        return touched
