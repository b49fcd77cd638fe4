"""What one spec means for another in the same project."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from rapidfuzz.fuzz import partial_ratio, token_set_ratio

from ..base.globs import matches
from ..base.text import decode
from ..core.spec import Example, Requirement, Spec
from .blocks import read_blocks
from .citing import key
from .contracts import contracts_of, meaning_of, named_in
from .discovery import is_past_milestone
from .epics import without_repeated_outlines
from .labels import binds
from .outline import outline
from .references import Referents, referents_in
from .wording import fingerprint, with_surroundings, words

ALIKE = 85  # percent: a copy may gain a remark, while a later milestone may give its id to something else
REWORDED = 50  # percent: a deferred requirement is often written anew when it is taken up
NOTES = "notes"  # the format of a file that is no spec

_FEATURE = re.compile(r"specs/\d{3}-[^/]+/spec\.md")
_BESIDE_THE_FEATURES = re.compile(r"(?i)specs/(?![^/]*(?:spec|requirement))[^/]+\.md")


def combine(
    specs: Sequence[Spec],
    read: Callable[[str], bytes | None] = lambda path: None,
    paths: Collection[str] = (),
) -> list[Spec]:
    """Joins tagged scenarios, context documents and contracts to the requirements of a revision's specs.

    `read` gives the content of a file, or None if there is none. `paths` has the files beside the specs.
    """
    specs = without_repeated_outlines(_without_copies(_with_notes_set_apart(specs)))
    joined = (_with_documents(spec, read) for spec in _with_scenarios(specs))
    return [_with_contracts(spec, contracts_of(spec, paths, read)) for spec in joined]


def _with_contracts(spec: Spec, contracts: dict[str, str]) -> Spec:
    """A contract is part of the meaning of a requirement that names it."""
    if not contracts:
        return spec
    requirements = [
        _extended(each, [meaning_of(contracts[path]) for path in named]).model_copy(
            update={"contracts": named}
        )
        for each in spec.requirements
        for named in [sorted(named_in(spec.path, each.source) & contracts.keys())]
    ]
    update = {
        "documents": spec.documents | contracts,
        "contracts": list(contracts),
        "requirements": requirements,
    }
    return spec.model_copy(update=update)


def _with_notes_set_apart(specs: Sequence[Spec]) -> Sequence[Spec]:
    """spec-kit gives each spec a folder, and its users keep their prompts and jottings beside those."""
    if not any(spec.format == "spec-kit" and _FEATURE.fullmatch(spec.path) for spec in specs):
        return specs
    emptied = {"format": NOTES, "requirements": [], "passed_over": []}
    return [
        spec.model_copy(update=emptied)
        if _BESIDE_THE_FEATURES.fullmatch(spec.path) and _is_loose(spec)
        else spec
        for spec in specs
    ]


def _is_loose(spec: Spec) -> bool:
    """Nothing in it says that it is a spec: no label, setting, doctest, "must" or heading of requirements."""
    if spec.format not in ("prose", "list") or spec.settings.model_dump(exclude_defaults=True):
        return False
    has_home = any(each.role == "requirements" for each in outline(read_blocks(spec.text.split("\n"))).walk())
    return not (has_home or ">>>" in spec.text or any(binds(each.text) for each in spec.requirements))


def _without_copies(specs: Sequence[Spec]) -> list[Spec]:
    """GSD copies requirements to milestones/, and takes deferred ones up again. The latest copy counts."""

    def age(spec: Spec) -> tuple[bool, list[int]]:
        return not is_past_milestone(spec.path), [int(each) for each in re.findall(r"\d{1,9}", spec.path)]

    later: dict[str, list[str]] = defaultdict(list)
    revised = {}
    for spec in sorted((each for each in specs if each.format == "gsd"), key=age, reverse=True):
        kept = [
            each
            for each in spec.requirements
            if not is_past_milestone(spec.path) or not any(_is_repeated(each, it) for it in later[each.id])
        ]
        revised[spec.path] = spec.model_copy(update={"requirements": kept})
        for each in kept:
            later[each.id].append(each.text)
    return [revised.get(spec.path, spec) for spec in specs]


def _is_repeated(requirement: Requirement, later: str) -> bool:
    if requirement.status == "planned" and token_set_ratio(requirement.text, later) > REWORDED:
        return True
    return partial_ratio(requirement.text, later) > ALIKE


def _with_documents(spec: Spec, read: Callable[[str], bytes | None]) -> Spec:
    """Adds the terms and tables that requirements refer to in the spec's context documents."""
    documents = {path: decode(data) for path in spec.settings.context if (data := read(path)) is not None}
    if not documents:
        return spec
    outlines = (outline(read_blocks(text.split("\n"))) for text in documents.values())
    referents = Referents(referent for document in outlines for referent in referents_in(document))
    requirements = []
    for requirement in spec.requirements:
        found = referents.named_in([requirement.text, *requirement.surroundings], requirement.source)
        requirements.append(_extended(requirement, [referent.text for referent in found]))
    return spec.model_copy(update={"documents": documents, "requirements": requirements})


def _with_scenarios(specs: Sequence[Spec]) -> list[Spec]:
    """Makes each Gherkin scenario tagged with the id of another spec's requirement an example of it."""
    scenarios = [scenario for spec in specs if spec.format == "gherkin" for scenario in spec.requirements]
    owners: dict[str, list[Requirement]] = defaultdict(list)
    for requirement in (each for spec in specs if spec.format != "gherkin" for each in spec.requirements):
        if requirement.id_kind != "slug" and requirement.delta != "modified":
            owners[key(requirement.id)].append(requirement)

    tests = {spec.path: spec.settings.tests for spec in specs}
    gained: dict[tuple[str, str], list[Requirement]] = defaultdict(list)
    absorbed: set[tuple[str, str]] = set()
    for scenario in scenarios:
        example = scenario.examples[0]
        named = filter(None, (_owner(tag, example, owners, tests) for tag in example.tags))
        for owner in {(owner.spec, owner.id) for owner in named}:
            gained[owner].append(scenario)
            absorbed.add((scenario.spec, scenario.id))

    def revised(spec: Spec) -> Spec:
        kept = [each for each in spec.requirements if (spec.path, each.id) not in absorbed]
        requirements = [_with_examples(each, gained[spec.path, each.id]) for each in kept]
        return spec.model_copy(update={"requirements": requirements})

    return [revised(spec) for spec in specs]


def _owner(
    tag: str, scenario: Example, owners: dict[str, list[Requirement]], tests: dict[str, list[str]]
) -> Requirement | None:
    """Finds the one requirement that a scenario's tag means, if there is one."""
    label = key(tag)
    candidates = owners.get(label) or owners.get(label.removeprefix("req.").removeprefix("requirement."), [])
    feature = scenario.feature or ""
    claiming = [each for each in candidates if any(matches(glob, feature) for glob in tests[each.spec])]
    candidates = claiming or candidates
    # Ids restart in every spec: take the one whose path the feature's path or tags echo most, if one does.
    hints = set(words(" ".join([feature, *(each for each in scenario.tags if each != tag)])))
    scores = [len(hints & set(words(candidate.spec))) for candidate in candidates]
    return candidates[scores.index(max(scores))] if scores and scores.count(max(scores)) == 1 else None


def _with_examples(requirement: Requirement, scenarios: list[Requirement]) -> Requirement:
    if not scenarios:
        return requirement
    examples = [each.examples[0] for each in scenarios]
    texts = [each.text for each in examples]
    joined = requirement.model_copy(
        update={
            "examples": [*requirement.examples, *examples],
            "source": "\n\n".join([requirement.source, *texts]),
            "own_fingerprint": fingerprint(requirement.own_fingerprint, texts),
            "wording_fingerprint": fingerprint(requirement.wording_fingerprint, texts),
        }
    )
    return _extended(joined, [text for each in scenarios for text in each.surroundings])


def _extended(requirement: Requirement, more: list[str]) -> Requirement:
    surroundings = list(dict.fromkeys([*requirement.surroundings, *more]))
    whole = with_surroundings(requirement.own_fingerprint, surroundings)
    return requirement.model_copy(update={"surroundings": surroundings, "fingerprint": whole})
