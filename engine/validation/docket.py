"""Where each requirement stands: which of its earlier evidence still holds, and whether it needs more."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..history.records import CitedTest
from ..history.today import Survey
from ..models.records import Role
from ..spec.records import Requirement
from ..targets.groups import Group, company_of
from ..targets.interface import interface_hashes
from ..targets.locate import Site
from ..testgen.examples import example_tests
from ..testgen.header import Subject, header_for
from ..testgen.records import Brief
from ..testgen.source import content_digest
from ..wording import count
from ..workbench import Workbench
from .freeze import code_digest, models_digest
from .rating import Assignment
from .records import Check, Frozen, Proof, Setback
from .shelf import Shelf, Shelved

PROVING_ROLES: tuple[Role, ...] = ("splitter", "tester", "critic", "mutator", "judge")


@dataclass(eq=False)
class Docket:
    group: Group
    assignment: Assignment
    frozen: Frozen | None = None
    """Evidence that holds for today's spec."""
    stale: Frozen | None = None
    why_stale: str = ""
    """What changed after its generated tests were written. Empty if only their own file did."""
    code_change: str = ""
    """How the targets or their interface changed after its generated tests were validated."""
    source_of_evidence: str | None = None
    """lock, home or run."""
    setback: Setback | None = None
    disowned: bool = False
    """A person has said that the spec is out of date here."""

    @property
    def name(self) -> tuple[str, str]:
        return self.requirement.spec, self.requirement.id

    @property
    def site(self) -> Site:
        return self.group.sites.get(self.requirement.id) or Site(settled=True)

    @property
    def needs_locating(self) -> bool:
        return self.site.is_open and not self.disowned and not self.requirement.clarification

    @property
    def requirement(self) -> Requirement:
        return self.assignment.brief.requirement

    @property
    def outdated(self) -> bool:
        """Another requirement on the same code changed, and might have overruled these tests."""
        return bool(
            self.frozen and self.frozen.source and self.frozen.proof.company != self.assignment.company
        )

    @property
    def generated_file(self) -> str | None:
        """As it stands, or will stand, in the project's tree."""
        kept = self.frozen or self.stale
        source = self.assignment.edited or (kept and kept.source)
        requirement = self.requirement
        subject = Subject(requirement.spec, requirement.id, requirement.fingerprint)
        return header_for(subject, requirement.text) + source if source else None

    @property
    def priority(self) -> int:
        """Changed requirements first, then untested ones."""
        if self.stale or any(check.trust == "stale" for check in self.assignment.own):
            return 0
        return 2 if self.assignment.own or self.frozen else 1

    @property
    def headline(self) -> str:
        if self.setback or not self.frozen:
            return self.setback.why if self.setback else ""
        proof = self.frozen.proof
        if proof.untestable:
            return "untestable"
        sound = sum(check.trust == "sound" for check in proof.checks)
        killed = sum(bool(kill.killed_by) for kill in proof.kills)
        repairs = f", after {count(len(proof.repairs), 'repair')}" if proof.repairs else ""
        return (
            f"{count(sound, 'sound test')}, {killed} of {count(len(proof.kills), 'mutant')} killed{repairs}"
        )

    def can_be_proved(self, bench: Workbench) -> bool:
        is_located = bool(self.group.setting.targets) and not self.site.is_guess
        is_runnable = is_located and not self.group.trouble and not self.disowned
        return (
            is_runnable and not self.requirement.clarification and all(map(bench.models.has, PROVING_ROLES))
        )

    def needs_proof(self, bench: Workbench) -> bool:
        if not self.can_be_proved(bench):
            return False
        if self.frozen is None:
            return True
        proof = self.frozen.proof
        if not proof.judged:
            return True
        if proof.doubt and proof.doubted_code != code_digest(bench.code, proof.targets):
            return True
        is_final = (proof.strong or proof.untestable) and not proof.doubt
        return not is_final and (proof.provisional or proof.models != models_digest(bench.models))

    def accept(self, frozen: Frozen) -> None:
        self.frozen, self.stale, self.why_stale, self.source_of_evidence = frozen, None, "", "run"

    def note_recheck(self, *, overruled: bool) -> None:
        if overruled:
            self.frozen, self.stale = None, self.frozen
            self.why_stale = (
                "another requirement changed, and no implementation of the spec passes these tests"
            )
        elif self.frozen:
            proof = self.frozen.proof.model_copy(update={"company": self.assignment.company})
            self.frozen = self.frozen.model_copy(update={"proof": proof})


def open_dockets(group: Group, shelf: Shelf, survey: Survey) -> list[Docket]:
    companies = _same_companies(group, shelf, survey)
    dockets = [_open(group, requirement, shelf, survey, companies) for requirement in group.requirements]
    for docket in dockets:
        docket.disowned = docket.name in survey.out_of_date
    return dockets


def with_neighbours(chosen: list[Docket], everyone: list[Docket]) -> list[Docket]:
    """A failure can be pinned only beside the results of the requirements that its test relies on."""
    relied_on = {
        (each.requirement.spec, neighbour)
        for each in chosen
        if each.frozen
        for neighbour in each.frozen.proof.basis.neighbours
    }
    names = {each.name for each in chosen}
    return [
        each
        for each in everyone
        if each.name in names or (each.requirement.spec, each.requirement.fingerprint) in relied_on
    ]


def _open(
    group: Group, requirement: Requirement, shelf: Shelf, survey: Survey, companies: set[str]
) -> Docket:
    own, own_files = _own_tests(group, requirement, shelf, survey.cited)
    candidates = _candidates(requirement, shelf, survey)
    in_lock = next((each.frozen.proof.path for each in candidates if each.place == "lock"), None)
    path = in_lock or shelf.path_for(requirement)
    assignment = Assignment(
        brief=Brief(setting=group.setting, requirement=requirement),
        path=path,
        company=group.company,
        own=own,
        own_files=own_files,
        edited=shelf.edited(path),
        project_runs=not group.unwritten and requirement.status != "planned",
    )
    for frozen, place in candidates:
        source, standing = assignment.edited or frozen.source, survey.generated.get(frozen.proof.path)
        neighbours = standing.neighbours if standing and place == "lock" else {}
        proof = _rebound(frozen.proof, assignment, neighbours, companies)
        fits_the_spec = (
            standing and not standing.why_stale if place == "lock" else _is_for(frozen.proof, assignment)
        )
        if (
            fits_the_spec
            and proof.basis.tests == content_digest(source)
            and not _code_change(proof, assignment)
        ):
            same = (each.frozen for each in candidates if each.frozen.proof.basis.tests == proof.basis.tests)
            mutants = [mutant for each in same for mutant in each.mutants]
            kept = Frozen(proof=proof, source=source, edited=assignment.edited is not None, mutants=mutants)
            return Docket(group, assignment, frozen=kept, source_of_evidence=place)
    # What the home remembers of other wordings is not in the tree, so it is nobody's stale test.
    in_tree = (each.frozen for each in candidates if each.place == "lock" and each.frozen.source)
    if not (stale := next(in_tree, None)):
        return Docket(group, assignment)
    standing = survey.generated.get(stale.proof.path)
    why = standing.why_stale if standing else "the requirement that these tests were written for is gone"
    return Docket(
        group, assignment, stale=stale, why_stale=why, code_change=_code_change(stale.proof, assignment)
    )


def _candidates(requirement: Requirement, shelf: Shelf, survey: Survey) -> list[Shelved]:
    """Less the lock's proofs that the history gives to another requirement."""
    found = shelf.candidates(requirement)
    if requirement.surroundings:  # A proof may hold the fingerprint of the wording alone.
        bare = requirement.model_copy(update={"fingerprint": requirement.wording_fingerprint})
        found = [*(each for each in shelf.candidates(bare) if each not in found), *found]
    others = {
        path
        for path, each in survey.generated.items()
        if (each.spec, each.requirement_id) != (requirement.spec, requirement.id)
    }
    return [each for each in found if each.place != "lock" or each.frozen.proof.path not in others]


def _own_tests(
    group: Group, requirement: Requirement, shelf: Shelf, cited: list[CitedTest]
) -> tuple[list[Check], dict[str, str]]:
    checks, files = [], {}
    if any(example.kind == "doctest" for example in requirement.examples):
        path = shelf.path_for(requirement, "examples")
        files[path], checks = example_tests(
            group.setting.spec, requirement, group.setting.interface.modules, path
        )
    me = (requirement.spec, requirement.id)
    for test in (each for each in cited if (each.spec, each.requirement_id) == me):
        others = [each for each in cited if each.node_id == test.node_id and each is not test]
        check = Check(
            node_id=test.node_id,
            origin="cited",
            digest=test.digest,
            also_cites=[each.requirement_id for each in others],
        )
        checks.append(check.rated("stale", test.why_stale) if test.stale else check)
    return checks, files


def _is_for(proof: Proof, assignment: Assignment) -> bool:
    """The home is only a cache, so its proof must have been made for exactly today's spec."""
    setting, basis = assignment.brief.setting, proof.basis
    in_force = {each.fingerprint for each in setting.spec.requirements if each.status != "retired"}
    return (
        basis.requirement == assignment.brief.requirement.fingerprint
        and basis.context == setting.context_fingerprint
        and set(basis.neighbours) <= in_force
    )


def _code_change(proof: Proof, assignment: Assignment) -> str:
    """How the code that the tests call has changed since they were proved, if it has."""
    setting = assignment.brief.setting
    if proof.targets != setting.targets:
        return f"the targets changed: {', '.join(proof.targets)} → {', '.join(setting.targets) or 'none'}"
    changed = sorted(
        name for name, _ in proof.basis.interface.items() - interface_hashes(setting.interface).items()
    )
    return f"the interface of {', '.join(changed)} changed after these tests were written" if changed else ""


def _same_companies(group: Group, shelf: Shelf, survey: Survey) -> set[str]:
    """The hashes that the group's requirements have had with the meaning that they have today."""
    proved = {
        (standing.spec, standing.requirement_id): proof.basis.requirement
        for proof in shelf.lock.proofs
        if (standing := survey.generated.get(proof.path)) and not standing.why_stale
    }
    members = [(proved.get((each.spec, each.id)), each) for each in group.requirements]
    return {
        company_of([old or each.fingerprint for old, each in members]),
        company_of([old or each.wording_fingerprint for old, each in members]),
    }


def _rebound(
    proof: Proof, assignment: Assignment, neighbours: Mapping[str, str], companies: set[str]
) -> Proof:
    """The proof under today's labels, file names and fingerprints."""

    def today(fingerprints: list[str]) -> list[str]:
        return sorted(filter(None, (neighbours.get(each, each) for each in fingerprints)))

    own = {each.digest: each.node_id for each in assignment.own}
    generated = [each for each in proof.checks if each.origin == "generated"]
    node_ids = {each.node_id: f"{assignment.path}::{each.name}" for each in generated}
    # Old results say nothing of a test of the author's that has changed since.
    node_ids |= {each.node_id: own[each.digest] for each in proof.checks if each.digest in own}
    kills = [
        each.model_copy(update={"killed_by": [node_ids[test] for test in each.killed_by if test in node_ids]})
        for each in proof.kills
    ]
    lost_a_killer = any(
        old.killed_by and not new.killed_by for old, new in zip(proof.kills, kills, strict=True)
    )
    brief = assignment.brief
    basis = proof.basis.model_copy(
        update={
            "requirement": brief.requirement.fingerprint,
            "neighbours": today(proof.basis.neighbours),
            "context": brief.setting.context_fingerprint,
        }
    )
    if basis != proof.basis:
        basis = basis.model_copy(update={"sketch": brief.setting.context_sketch})
    return proof.model_copy(
        update={
            "spec": assignment.brief.requirement.spec,
            "requirement_id": assignment.brief.requirement.id,
            "path": assignment.path,
            "basis": basis,
            "company": assignment.company if proof.company in companies else proof.company,
            "checks": [
                each.model_copy(
                    update={"node_id": node_ids[each.node_id], "relies_on": today(each.relies_on)}
                )
                for each in proof.checks
                if each.node_id in node_ids
            ],
            "kills": kills,
            "provisional": proof.provisional or lost_a_killer,
        }
    )
