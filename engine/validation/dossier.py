"""Gathers what is known of each requirement's tests before they run."""

from collections.abc import Sequence
from contextlib import suppress

from ..history.today import Survey
from ..records import digest
from ..spec.records import Requirement, Spec
from ..testgen.examples import example_tests
from ..testgen.header import GENERATED_FOLDER
from ..testgen.source import function_names
from .docket import Docket
from .evidence import SPEC_EXAMPLES, Dossier, Lineup, PlannedTest


def plan_tests(spec: Spec, chosen: Sequence[Docket], everyone: Sequence[Docket], survey: Survey) -> Lineup:
    """`chosen` are of this spec."""
    dossiers = [compile_dossier(docket, survey) for docket in chosen]
    siblings = [each for each in everyone if each.requirement.spec == spec.path]
    shared = [_spec_examples(spec, siblings)] if spec.context_examples else []
    return Lineup(spec=spec.path, settings=spec.settings, dossiers=dossiers + shared)


def compile_dossier(docket: Docket, survey: Survey) -> Dossier:
    assignment, file = docket.assignment, docket.generated_file
    proof = docket.frozen.proof if docket.frozen else None
    validated = {check.node_id: check for check in proof.checks} if proof else {}
    own = [
        PlannedTest(
            node_id=check.node_id,
            origin=check.origin,
            stale=check.why if check.trust == "stale" else "",
            unreadable=check.why if check.trust == "broken" else "",
            validation=validated.get(check.node_id),
            also_cites=check.also_cites,
        )
        for check in assignment.own
    ]
    in_file = _node_ids(assignment.path, file)
    generated = [
        PlannedTest(
            node_id=node_id,
            origin="generated",
            stale="" if node_id in validated else docket.why_stale,
            validation=validated.get(node_id),
            code_change=docket.code_change,
            approved=node_id in survey.approved,
        )
        for node_id in in_file
    ]
    # An inferred module that does not import alone may well import under its own tests' fixtures.
    runs_anyway = (
        not docket.group.at_fault and not docket.site.settled and any(each.origin == "cited" for each in own)
    )
    return Dossier(
        requirement=docket.requirement,
        targets=docket.group.setting.targets,
        tests=own + generated,
        files=assignment.own_files | ({assignment.path: file} if file else {}),
        discarded=[
            each for each in validated.values() if each.origin == "generated" and each.node_id not in in_file
        ],
        proof=proof,
        source_of_evidence=docket.source_of_evidence,
        outdated=docket.outdated,
        unwritten=docket.group.unwritten,
        trouble=None if runs_anyway else docket.group.trouble,
        setback=docket.setback,
        located_by=docket.site.evidence,
        disowned=docket.disowned,
        accepted=survey.accepted.get(docket.name, []),
        mutants=docket.frozen.mutants if docket.frozen else [],
    )


def _spec_examples(spec: Spec, dockets: Sequence[Docket]) -> Dossier:
    """The examples that belong to no requirement, run as if they were one, on all the spec's code."""
    groups = [docket.group for docket in dockets if not docket.group.trouble]
    examples = spec.context_examples
    taken = {each.id for each in spec.requirements}
    requirement = Requirement(
        spec=spec.path,
        id=next(label for label in (SPEC_EXAMPLES, f"{SPEC_EXAMPLES} of the spec") if label not in taken),
        line=examples[0].line,
        end_line=examples[-1].line + examples[-1].text.strip("\n").count("\n"),
        text="The examples of the spec as a whole.",
        source="\n\n".join(each.text for each in examples),
        fingerprint=digest([each.text for each in examples])[:16],
        examples=examples,
        status="active" if any(each.requirement.status == "active" for each in dockets) else "planned",
    )
    path = f"{GENERATED_FOLDER}/test_examples_{digest(spec.path)[:8]}.py"
    modules = sorted({module for group in groups for module in group.setting.interface.modules})
    source, checks = example_tests(spec, requirement, modules, path)
    return Dossier(
        requirement=requirement,
        targets=sorted({target for group in groups for target in group.setting.targets}),
        tests=[PlannedTest(node_id=each.node_id, origin="example", unreadable=each.why) for each in checks],
        files={path: source},
        unwritten=sorted({name for group in groups for name in group.unwritten}),
        trouble=None if groups else dockets[0].group.trouble,
        is_spec_examples=True,
    )


def _node_ids(path: str, source: str | None) -> list[str]:
    with suppress(SyntaxError):
        return [f"{path}::{name}" for name in function_names(source or "")]
    return []
