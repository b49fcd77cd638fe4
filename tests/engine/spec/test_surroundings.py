"""Which edits around a requirement change its meaning."""

import random

import pytest
from specloop.engine.spec.combine import combine
from specloop.engine.spec.context import PROSE, changed_parts, context_sketch, excerpts
from specloop.engine.spec.reader import parse_spec

# Each shape has one requirement, {id}, whose meaning depends on {value}. The second part goes at the end.
SHAPES = {
    "cell": ("| ID | Requirement | Limit |\n|---|---|---|\n| {id} | The fee is capped. | {value} |", ""),
    "status cell": ("| ID | Requirement | Status |\n|---|---|---|\n| {id} | It is refused. | {value} |", ""),
    "column": ("| ID | Requirement | Per {value} |\n|---|---|---|\n| {id} | The fee is capped. | 3 |", ""),
    "lead-in": ("For orders over {value}:\n\n- **{id}**: Shipping MUST be free.", ""),
    "opening": ("This holds for orders over {value}.\n\n- **{id}**: Wrapping MUST be free.", ""),
    "caption": ("**Orders over {value}**\n\n{id}: Returns MUST be free.", ""),
    "parent": ("- When the order is over {value}:\n  - **{id}**: Delivery MUST be free.", ""),
    "heading": ("### Orders over {value}\n\n#### Rules\n\n- **{id}**: Postage MUST be free.", ""),
    "term": ("- **{id}**: Large orders MUST be insured.", "## Glossary\n\n- **Large order**: over {value}."),
    "term's term": (
        "- **{id}**: A veteran MUST pay less.",
        "## Terms\n\nA **veteran** is a member for one season.\n\nA **season** is {value} days.",
    ),
    "glossary row": (
        "- **{id}**: A Slow_Payer MUST be reminded.",
        "## Definitions\n\n| Term | Meaning |\n|---|---|\n| Slow payer | Late by {value} days |",
    ),
    "table": (
        "- **{id}**: Duty MUST follow Table 2.",
        "## Appendix\n\nTable 2: customs\n\n| Land | Percent |\n|---|---|\n| Chile | {value} |",
    ),
    "section": (
        "- **{id}**: Dates MUST be [as agreed](#calendar).",
        "## Calendar\n\nWeeks have {value} days.",
    ),
}


def fingerprints(text, path="spec.md", documents=None):
    documents = documents or {}
    spec = parse_spec(path, text.encode())
    (spec,) = combine([spec], lambda name: documents[name].encode())
    return {each.id: each.fingerprint for each in spec.requirements}


@pytest.mark.requirement("LAG-11")
@pytest.mark.parametrize("seed", range(10))
def test_an_edit_changes_exactly_the_requirements_that_it_bears_on(seed):
    chance = random.Random(seed)
    names = chance.sample(sorted(SHAPES), 7)
    labels = {name: f"FR-{number}" for number, name in enumerate(names, 1)}
    values = {name: chance.randrange(10, 99) for name in names}

    def written(values, introduction="This is about teh shop."):
        parts = [
            [part.format(id=labels[name], value=values[name]) for part in SHAPES[name]] for name in names
        ]
        own = [f"## Requirements\n\n{first}" for first, _ in parts]
        return "\n\n".join(["# Shop", introduction, *own, *(last for _, last in parts)])

    before = fingerprints(written(values))
    assert list(before) == list(labels.values())
    assert fingerprints(written(values, "This is about the shop.")) == before
    for name in names:
        after = fingerprints(written(values | {name: values[name] + 1}))
        assert [label for label in before if before[label] != after[label]] == [labels[name]], name


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.csv", "ID,Requirement,Limit\nR1,The fee is capped.,30\n"),
        ("a.feature", "Feature: A\n Background:\n  Given a cap of 30\n Scenario: B\n  Then it is capped"),
        ("a.feature", "Feature: A\n Background:\n  Given caps\n  | 30 |\n Rule: R\n  Scenario: B\n   Then c"),
        ("a.feature", "Feature: A\n Rule: Orders over 30\n  Scenario: B\n   Then it is free"),
        ("spec.md", "# Orders over 30\n\n- R1: Shipping is free."),
        ("spec.md", "# Shop\n\nIt sells tea. For orders over 30:\n\n- R1: Shipping is free."),
        ("spec.md", "# Shop\n\n## Rules\n\nFor orders over 30:\n\n- Shipping is free.\n- Returns are free."),
        ("spec.md", "- R1: The limit of R2 holds for guests.\n- R2: A member may have 30."),
        ("spec.md", "- R1: Fees are as in the table below.\n\nText.\n\n| A | B |\n|---|---|\n| 1 | 30 |"),
    ],
)
def test_the_first_requirement_depends_on_the_number(path, text):
    before, after = (
        next(iter(fingerprints(each, path).values())) for each in (text, text.replace("30", "35"))
    )
    assert before != after


def test_a_tagged_scenario_brings_its_background():
    def fingerprint(cap):
        feature = f"Feature: A\n Background:\n  Given {cap}\n @FR-1\n Scenario: B\n  Then c"
        specs = [parse_spec("spec.md", b"- FR-1: It caps."), parse_spec("a.feature", feature.encode())]
        return combine(specs)[0].requirements[0].fingerprint

    assert fingerprint(30) != fingerprint(35)


def test_a_term_may_be_defined_in_a_context_document():
    text = "---\ncontext: [terms.md]\n---\n- R1: A large order is insured.\n- R2: Tea is free."
    before, after = (
        fingerprints(text, documents={"terms.md": f"**Large order**: over {n}"}) for n in (30, 35)
    )
    assert [label for label in before if before[label] != after[label]] == ["R1"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("## 2. Members", "## 3. Members"), ("Members", "*Members*"), ("| Draft", "| Done"), ("R1", "R7")],
)
def test_numbering_emphasis_and_progress_are_no_part_of_the_meaning(old, new):
    text = "# A\n## 2. Members\n| ID | Requirement | Status |\n|---|---|---|\n| R1 | Tea is free. | Draft |"
    assert [*fingerprints(text).values()] == [*fingerprints(text.replace(old, new)).values()]


@pytest.mark.parametrize(
    ("old", "new", "is_typo"),
    [
        ("Before a shopper pays", "Before the shopper pays", True),
        ("We recieve teh order", "We receive the order.", True),
        ("It is is shown", "It is shown", True),
        ("Amounts are whole cents", "Amounts are whole dollars", False),
        ("It takes 30 days", "It takes 35 days", False),
        ("It is now shown", "It is not shown", False),
        ("Each valid order", "Each invalid order", False),
        ("Each order", "Each paid order", False),
    ],
)
def test_a_typo_is_told_from_an_edit(old, new, is_typo):
    assert changed_parts({PROSE: old}, {PROSE: new}) == ([] if is_typo else [PROSE])
    assert is_typo or context_sketch({PROSE: old}) != context_sketch({PROSE: new})


def test_the_fields_under_a_title_and_other_user_stories_are_no_terms():
    stories = "".join(
        f"## Requirement {n}\n**User Story:** As a {{}}\n1. The status SHALL be {n}\n" for n in (1, 2)
    )
    text = "# A\n**Status**: {}\n" + stories
    before = fingerprints(text.format("Draft", "member", "guest"), "requirements.md")
    after = fingerprints(text.format("Final", "member", "clerk"), "requirements.md")
    assert [label for label in before if before[label] != after[label]] == ["2.1"]


def test_excerpts_are_the_words_that_differ():
    assert excerpts("It caps at 30%.", "It caps at 35%.") == ("30%", "35%")


@pytest.mark.parametrize(
    "heading",
    [*(f"{each} Requirements" for each in ("ADDED", "MODIFIED", "REMOVED", "RENAMED")), "Changelog"],
)
def test_a_living_openspec_requirement_is_active_under_any_heading(heading):
    text = f"# Fees\n## {heading}\n### Requirement: Daily fee\nIt SHALL be 2."
    (found,) = parse_spec("openspec/specs/fees/spec.md", text.encode()).requirements
    assert (found.id, found.status, found.delta) == ("daily-fee", "active", None)
