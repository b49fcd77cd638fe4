"""From specs to verdicts: the part that verify and implement share."""

from dataclasses import dataclass

from prefect.futures import PrefectFuture

from ..engine.errors import InputError
from ..engine.targets.groups import Group, Inquiry, stopped_by
from ..engine.validation.docket import Docket, with_neighbours
from ..engine.validation.dossier import plan_tests
from ..engine.validation.evidence import Dossier, Examination, Lineup
from ..engine.validation.verdict import Verdict
from ..storage.audit import record_mutants
from ..tasks import specs
from ..tasks.scope import Run, Scope, progress
from .fan_out import FanOut


@dataclass
class Settlement:
    dockets: list[Docket]
    """Of every requirement of the chosen specs."""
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

    dockets = session.dockets(groups)
    chosen = session.subject.choice.among(dockets, session.bench.code)
    FanOut(run).prove_all(chosen)
    session.remember(chosen)

    progress.info("Running the tests on the project's code")
    tested = with_neighbours(chosen, dockets)
    lineups = [
        plan_tests(spec, own, dockets, session.survey)
        for spec in session.subject.specs
        if (own := [each for each in tested if each.requirement.spec == spec.path])
    ]
    scopes = [run.on(lineup, lineup.spec) for lineup in lineups]
    examinations = [specs.run_tests.submit(scope) for scope in scopes]
    names = {docket.name for docket in chosen}
    decided = [pair for each in zip(scopes, examinations, strict=True) for pair in _decide(*each, names)]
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


def _decide(
    scope: Scope[Lineup], future: PrefectFuture[Examination], names: set[tuple[str, str]]
) -> list[tuple[Dossier, Verdict]]:
    run, lineup, examination = scope.run, scope.subject, future.result()
    run.recorder.supplied(lineup.spec, examination)
    subject = run.session.subject
    labels = [each.requirement.id for each in lineup.dossiers if not each.is_spec_examples]
    decisions = specs.decide(
        scope, examination, [each for each in labels if (lineup.spec, each) not in names]
    )
    subject.notes += decisions.notes
    if subject.options.operator_mutants:
        thinness = specs.run_operator_mutants(scope, decisions)
        record_mutants(subject.home, run.recorder.run_id, thinness.score)
        subject.notes.append(thinness.note)
    verdicts = decisions.by_requirement
    return [
        (each, verdicts[each.requirement.id]) for each in lineup.dossiers if each.requirement.id in verdicts
    ]
