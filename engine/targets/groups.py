"""A spec's requirements, grouped by the code that they are about."""

from collections import defaultdict
from contextlib import suppress

from ..adoption.deletions import mentioned_in
from ..errors import InputError
from ..history.records import CitedTest
from ..models.records import NoAnswer, OverBudget
from ..records import Record, digest
from ..spec.records import Requirement, Spec
from ..spec.text import decode
from ..testgen.records import Interface, Proposal, Setting
from ..trials.records import PROJECT, Case
from ..workbench import Workbench
from .ask import ask_for_targets, propose_interface
from .codebase import Codebase, files_of
from .interface import declared_names, interface_of, unwritten
from .locate import Locator, Site, named_targets

RETIRE = "update the spec, or set `status: retired`"
MAX_DOCUMENT_BYTES = 200_000


class Inquiry(Record):
    """A spec, and what is already known of where its code is."""

    spec: Spec
    cited: list[CitedTest] = []
    pinned: dict[str, list[str]] = {}
    vanished: dict[str, str] = {}
    """What became of each target, or name in the spec, that history had and today's code lacks."""
    unasked: list[str] = []
    """The requirements that this run is not about."""
    proposal: Proposal | None = None
    implementing: bool = False

    @property
    def requirements(self) -> list[Requirement]:
        return [each for each in self.spec.requirements if each.status != "retired"]


class Located(Record):
    sites: dict[str, Site]
    proposal: Proposal | None = None
    provisional: bool = False


class Group(Record):
    setting: Setting
    requirements: list[Requirement]
    sites: dict[str, Site] = {}
    unwritten: list[str] = []
    """Target files, or names in them, that the project does not have yet."""
    trouble: str | None = None
    """Why the targets cannot be run."""
    at_fault: bool = False
    """The trouble lies in the project, not in its environment."""

    @property
    def company(self) -> str:
        return company_of([each.fingerprint for each in self.requirements])


class Groups(Record):
    groups: list[Group]
    provisional: bool = False


def company_of(fingerprints: list[str]) -> str:
    return digest(sorted(fingerprints))[:16]


def locate(bench: Workbench, inquiry: Inquiry) -> Located:
    located = locate_without_model(bench.code, inquiry)
    with suppress(NoAnswer, OverBudget):
        return _completed_by_model(bench, inquiry, located.sites)
    return Located(sites=located.sites, provisional=True)


def locate_without_model(code: Codebase, inquiry: Inquiry) -> Located:
    locator, named = Locator(code, inquiry.spec), targets_in_settings(code, inquiry)
    sites = {}
    for each in inquiry.requirements:
        cited = [test.node_id for test in inquiry.cited if test.requirement_id == each.id]
        site = locator.about_files(cited)
        if not site and inquiry.spec.settings.targets:
            site = Site(targets=named, evidence="the settings", settled=True)
        gone = [fate for name, fate in inquiry.vanished.items() if name in mentioned_in(each)]
        if not site and gone and not cited and each.status != "planned":
            site = Site(evidence=f"{gone[0]}; {RETIRE}", settled=True)
        sites[each.id] = site or locator.infer(each, cited, inquiry.pinned.get(each.id, []))
    return Located(sites=sites, proposal=inquiry.proposal)


def targets_in_settings(code: Codebase, inquiry: Inquiry) -> list[str]:
    spec = inquiry.spec
    is_planned = any(each.status == "planned" for each in inquiry.requirements)
    gone = [inquiry.vanished[target] for target in spec.settings.targets if target in inquiry.vanished]
    if gone and inquiry.requirements and not is_planned:
        raise InputError(f"{spec.path}: the target {gone[0]}; {RETIRE}.")
    return (
        named_targets(code, spec, may_be_absent=is_planned or inquiry.implementing)
        if inquiry.requirements
        else []
    )


def _completed_by_model(bench: Workbench, inquiry: Inquiry, sites: dict[str, Site]) -> Located:
    spec, code, may_ask = inquiry.spec, bench.code, bench.models.has("splitter")
    lost = [
        each for each in inquiry.requirements if sites[each.id].is_open and each.id not in inquiry.unasked
    ]
    if lost and may_ask:
        answers = ask_for_targets(bench.models, code, spec, lost)
        sites = sites | {
            each.id: Site(targets=targets, evidence="a model's reading")
            if (targets := answers[each.id])
            else Site(evidence="a model found no code for it")
            for each in lost
            if each.id in answers
        }
    is_new = inquiry.implementing and not code.product_files
    homeless = [
        each.id for each in lost if not sites[each.id].targets and (each.status == "planned" or is_new)
    ]
    absent = sorted({path for site in sites.values() for path in files_of(site.targets)} - code.paths)
    if not homeless and (len(absent) != 1 or declared_names(spec)):
        return Located(sites=sites)
    proposal = inquiry.proposal or (
        propose_interface(bench.models, code, spec, next(iter(absent), None)) if may_ask else None
    )
    if proposal:
        sites = sites | dict.fromkeys(homeless, Site(targets=[proposal.path], evidence="a model's proposal"))
    return Located(sites=sites, proposal=proposal)


def form_groups(bench: Workbench, inquiry: Inquiry, located: Located) -> Groups:
    """Also proves that the targets import, before any model is asked about them."""
    code, spec = bench.code, inquiry.spec
    members: dict[tuple[str, ...], list[Requirement]] = defaultdict(list)
    for requirement in inquiry.requirements:
        members[tuple(located.sites[requirement.id].targets)].append(requirement)
    written = sorted({path for targets in members for path in files_of(targets)} & code.paths)
    troubles = bench.rig(written).import_troubles(PROJECT)
    documents = {path: _document(code, spec, path) for path in spec.settings.context}

    def group(targets: list[str], requirements: list[Requirement]) -> Group:
        is_proposed = located.proposal and located.proposal.path in targets and not declared_names(spec)
        shown = (
            spec.model_copy(update={"interface": located.proposal.stub})
            if located.proposal and is_proposed
            else spec
        )
        interface = interface_of(code, shown, targets, bench.runner.environment)
        path, case = next(
            ((path, troubles[path]) for path in files_of(targets) if path in troubles), (None, None)
        )
        return Group(
            setting=Setting(spec=shown, documents=documents, targets=targets, interface=interface),
            requirements=requirements,
            sites={each.id: located.sites[each.id] for each in requirements},
            unwritten=unwritten(code, shown, targets),
            trouble=f"{path} does not import: {_explained(case)}" if case else None,
            at_fault=bool(case and not case.environment and spec.settings.targets),
        )

    return Groups(
        groups=[group(list(targets), requirements) for targets, requirements in members.items()],
        provisional=any(case.outcome == "timeout" for case in troubles.values()),
    )


def stopped_by(inquiry: Inquiry, error: InputError) -> Groups:
    setting = Setting(spec=inquiry.spec, targets=[], interface=Interface(modules=[], symbols=[]))
    return Groups(
        groups=[Group(setting=setting, requirements=inquiry.requirements, trouble=str(error), at_fault=True)]
    )


def _explained(case: Case) -> str:
    places = [
        line.partition(": ")[0]
        for line in (case.failure.trace if case.failure else [])
        if "test_specloop" not in line
    ]
    return case.summary + (f" (at {places[-1]})" if places else "")


def _document(code: Codebase, spec: Spec, path: str) -> str:
    if path not in code.paths:
        raise InputError(f"{spec.path}: `context` names {path}, which is not in the project.")
    data = (code.folder / path).read_bytes()
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{spec.path}: the context {path} is past the limit of {MAX_DOCUMENT_BYTES:,} bytes."
        )
    return decode(data)
