"""Collects what the lock and the history already say of where each spec's code is."""

from collections.abc import Mapping

from ...core.writing import Proposal
from ...history.deletions import vanished
from ...history.today import HistoryFacts
from ..project import Project
from ..store import EvidenceStore
from .groups import LocateRequest


def locate_requests(
    project: Project,
    store: EvidenceStore,
    facts: HistoryFacts,
    proposals: Mapping[str, Proposal],
    *,
    implementing: bool,
) -> list[LocateRequest]:
    gone = vanished(project.root, project.chosen_specs, project.language)
    requests = [
        LocateRequest(
            spec=spec,
            cited=[test for test in facts.cited if test.spec == spec.path],
            pinned={
                requirement.id: each.frozen.proof.targets
                for requirement in spec.requirements
                for each in store.candidates(requirement)[:1]
                if not spec.settings.targets
            },
            vanished={
                name: fate
                for name, fate in gone.items()
                if name in spec.text or name in spec.settings.targets
            },
            unasked=[
                each.id for each in spec.requirements if (spec.path, each.id) not in project.choice.named
            ],
            proposal=proposals.get(spec.path) or store.lock.interfaces.get(spec.path),
            implementing=implementing,
        )
        for spec in project.chosen_specs
    ]
    return [each for each in requests if each.requirements]
