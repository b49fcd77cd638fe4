"""From specs to verdicts: the part that verify and implement share."""

from dataclasses import dataclass

from ..engine.errors import InputError
from ..engine.targets.groups import Group, Inquiry, stopped_by
from ..engine.validation.blame import assign_blame
from ..engine.validation.docket import Docket, open_dockets
from ..engine.validation.dossier import Dossier, compile_dossier
from ..engine.validation.examine import Lineup
from ..engine.validation.verdict import Verdict
from ..tasks import requirements, specs
from ..tasks.scope import Run, progress
from .fan_out import FanOut


@dataclass
class Settlement:
    dockets: list[Docket]
    decided: list[tuple[Dossier, Verdict]]
    problems: list[str]


def settle(run: Run, *, implementing: bool = False) -> Settlement:
    session = run.session
    inquiries = session.inquiries(implementing=implementing)
    if not inquiries:
        raise InputError("Every requirement is retired, so there is nothing to verify.")
    groups = [group for inquiry in inquiries for group in _groups(run, inquiry)]
    problems = list(dict.fromkeys(group.trouble for group in groups if group.at_fault and group.trouble))
    if all(group.at_fault for group in groups):
        raise InputError("\n".join(problems))

    dockets = [
        docket for group in groups for docket in open_dockets(group, session.shelf, session.survey.cited)
    ]
    dockets.sort(key=lambda docket: (docket.requirement.spec, docket.requirement.line))
    FanOut(run).prove_all(dockets)
    session.remember(dockets)

    progress.info("Running the tests on the project's code")
    lineups = [
        Lineup(
            spec=spec.path,
            settings=spec.settings,
            dossiers=[compile_dossier(docket) for docket in dockets if docket.requirement.spec == spec.path],
        )
        for spec in (inquiry.spec for inquiry in inquiries)
    ]
    examinations = [specs.run_tests.submit(run.on(lineup, lineup.spec)) for lineup in lineups]
    decided = []
    for lineup, future in zip(lineups, examinations, strict=True):
        examination = future.result()
        run.recorder.supplied(lineup.spec, examination)
        blame = assign_blame(lineup.dossiers, examination)
        for dossier in lineup.dossiers:
            label = dossier.requirement.id
            scope = run.on(dossier, lineup.spec, label)
            decided.append(
                (dossier, requirements.decide(scope, examination.requirements[label], blame.get(label)))
            )
    return Settlement(dockets, decided, problems)


def _groups(run: Run, inquiry: Inquiry) -> list[Group]:
    scope = run.on(inquiry, inquiry.spec.path)
    try:
        located = specs.locate(scope)
        if located.proposal:
            run.session.proposals[inquiry.spec.path] = located.proposal
        return specs.read_interface(scope, located).groups
    except InputError as error:
        return stopped_by(inquiry, error).groups
