"""What one spec means for another in the same project."""

from collections import defaultdict
from collections.abc import Sequence

from .globs import matches
from .labels import comparable
from .records import Example, Requirement, Spec
from .wording import fingerprint, words


def combine(specs: Sequence[Spec]) -> list[Spec]:
    """Makes each Gherkin scenario tagged with the id of another spec's requirement an example of it.

    Pure. Call it on all the specs of one revision, so that every command sees the same requirements.
    """
    features = [spec for spec in specs if spec.format == "gherkin"]
    if not features or len(features) == len(specs):
        return list(specs)
    owners: dict[str, list[Requirement]] = defaultdict(list)
    for spec in specs:
        for requirement in spec.requirements if spec.format != "gherkin" else []:
            if requirement.id_kind != "slug" and requirement.delta != "modified":
                owners[comparable(requirement.id)].append(requirement)

    tests = {spec.path: spec.settings.tests for spec in specs}
    gained: dict[tuple[str, str], list[Example]] = defaultdict(list)
    absorbed: set[tuple[str, str]] = set()
    for scenario in (requirement for feature in features for requirement in feature.requirements):
        example = scenario.examples[0]
        named = filter(None, (_owner(tag, example, owners, tests) for tag in example.tags))
        for owner in {(each.spec, each.id) for each in named}:
            gained[owner].append(example)
            absorbed.add((scenario.spec, scenario.id))

    def revised(spec: Spec) -> Spec:
        kept = [each for each in spec.requirements if (each.spec, each.id) not in absorbed]
        return spec.model_copy(
            update={"requirements": [_with(each, gained.get((each.spec, each.id))) for each in kept]}
        )

    return [revised(spec) for spec in specs]


def _owner(
    tag: str, scenario: Example, owners: dict[str, list[Requirement]], tests: dict[str, list[str]]
) -> Requirement | None:
    key = comparable(tag)
    candidates = owners.get(key) or owners.get(key.removeprefix("req.").removeprefix("requirement."), [])
    feature = scenario.feature or ""
    claiming = [each for each in candidates if any(matches(glob, feature) for glob in tests[each.spec])]
    candidates = claiming or candidates
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    # Ids restart in every spec: take the one whose path the feature's path or tags echo most, if one does.
    hints = set(words(" ".join([feature, *(each for each in scenario.tags if each != tag)])))
    scores = [len(hints & set(words(candidate.spec))) for candidate in candidates]
    return candidates[scores.index(max(scores))] if scores.count(max(scores)) == 1 else None


def _with(requirement: Requirement, scenarios: list[Example] | None) -> Requirement:
    if not scenarios:
        return requirement
    return requirement.model_copy(
        update={
            "examples": [*requirement.examples, *scenarios],
            "source": "\n\n".join([requirement.source, *(scenario.text for scenario in scenarios)]),
            "fingerprint": fingerprint(requirement.fingerprint, (each.text for each in scenarios)),
        }
    )
