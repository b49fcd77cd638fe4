import pytest

SPEC = """
    # Feature Specification: Loans

    ## User Scenarios & Testing *(mandatory)*

    ### User Story 1 - Borrow (Priority: P1)

    A member takes a book home.

    **Why this priority**: It is what a library is for.

    **Acceptance Scenarios**:

    1. **Given** a free book, **When** a member borrows it, **Then** it is due in 14 days (FR-001).
    2. **Given** a lent book, **When** a member borrows it,
       **Then** the loan is refused.

    ### User Story 2 - Return (Priority: P2)

    **Acceptance Scenarios**:

    1. **Given** a late book, **When** it comes back, **Then** a fine is due.

    ### Edge Cases

    - A return before the loan began is rejected.
    - **Lost card**: The loans move to the new card, as FR-001 allows.
    - What happens when the library is shut on the due date?
    - What if a book comes back twice? The second return is ignored.

    ## Requirements *(mandatory)*

    - **FR-001**: A loan MUST last 14 days.

    ## Success Criteria

    - **SC-001**: Nine in ten loans take under a minute.
"""


@pytest.mark.requirement("READ-10")
def test_scenarios_and_edge_cases_are_requirements(read):
    spec = read(SPEC)
    assert [(each.id, each.line, bool(each.clarification)) for each in spec.requirements] == [
        ("US1-AC2", 14, False),
        ("US2-AC1", 21, False),
        ("a-return-before-the-loan-began", 25, False),
        ("lost-card", 26, False),
        ("what-happens-when-the-library-is", 27, True),
        ("what-if-a-book-comes-back", 28, False),
        ("FR-001", 32, False),
    ]
    assert (
        spec.requirements[0].text == "Given a lent book, When a member borrows it, Then the loan is refused."
    )


@pytest.mark.requirement("READ-10")
def test_a_scenario_that_names_a_requirement_is_its_example(read):
    rule, edited = (read(text).requirements[-1] for text in (SPEC, SPEC.replace("in 14 days", "in 15 days")))
    assert ([each.line for each in rule.examples], rule.aliases) == ([13], ["US1-AC1"])
    assert rule.fingerprint != edited.fingerprint


def test_the_hashes_that_a_lock_holds_do_not_change(read):
    """These values come from the reader that took scenarios for context."""
    spec = read(SPEC)
    assert (spec.context_fingerprint, spec.requirements[-1].wording_fingerprint) == (
        "254dfa2d3d419c91",
        "bc74ccfa24a074a3",
    )


@pytest.mark.parametrize(
    "scenarios",
    [
        "- **Given** a, **When** b, **Then** c\n- **Given** d, **When** e, **Then** f",
        "- **Given** a\n- **When** b\n- **Then** c\n\n- **Given** d\n- **When** e\n- **Then** f",
        "1. **Given** a\n   - **When** b\n   - **Then** c\n1. **Given** d\n   - **When** e\n   - **Then** f",
        "#### Scenario 1: A\nGiven a\nWhen b\nThen c\n#### Scenario 2: D\nGiven d\nWhen e\nThen f",
        "| # | Given | When | Then |\n|-|-|-|-|\n| 1 | a | b | c |\n| 2 | d | e | f |",
    ],
)
def test_layouts_of_scenarios(found, scenarios):
    story = f"## User Scenarios\n### User Story 3\n**Acceptance Scenarios**:\n\n{scenarios}\n"
    texts = found(f"{story}## Requirements\n- **FR-001**: It MUST run.")
    assert {label: text[-1] for label, text in texts.items()} == {
        "US3-AC1": "c",
        "US3-AC2": "f",
        "FR-001": ".",
    }


def test_edge_cases_in_a_plain_spec_stay_context(found):
    assert list(found("## Rules\n- **R1**: It adds.\n## Edge Cases\n- An empty list gives 0.")) == ["R1"]


@pytest.mark.parametrize(
    ("edge_case", "is_open"),
    [
        ("What if the title is long (e.g., 900 letters)?", True),
        ("What if the title is long? (e.g., 900 letters)", True),
        ("What if the title is long? (It is cut at 80 letters.)", False),
        ("**Long titles**: Handling of titles over 80 letters.", True),
        ("Handling titles over 80 letters.", True),
        ("Handling long titles is left to the browser.", False),
        ("Behavior when the title is long", True),
        ("Behavior when the title is long: it is cut at 80 letters.", False),
        ("Handling of long titles must keep their first 80 letters.", False),
    ],
)
def test_an_example_does_not_answer_a_question(read, edge_case, is_open):
    (requirement,) = read(
        f"## Edge Cases\n- {edge_case}\n## Requirements\n- **FR-001**: It MUST run."
    ).requirements[:1]
    assert bool(requirement.clarification) == is_open


UNFILLED = """
    # Feature Specification: [FEATURE NAME]
    ## User Scenarios & Testing
    Say in plain words what the user does.
    ### Acceptance Scenarios
    1. **Given** [a state], **When** [an action], **Then** [an outcome]
    ### Edge Cases
    - What happens when [some limit]?
    ## Requirements
    - **FR-001**: System MUST [do a thing, e.g., "lend books"]
    - **FR-002**: System MUST keep data for [NEEDS CLARIFICATION: how long]
"""


def test_a_template_that_is_not_filled_in_states_nothing(read):
    assert read(UNFILLED).requirements == []
    spec = read(SPEC + UNFILLED)
    assert [each.id for each in spec.requirements] == [each.id for each in read(SPEC).requirements]
    assert spec.problems == []
    assert [each.label for each in spec.passed_over] == ["SC-001", "the template's placeholders"]


def test_a_question_counts_once_its_section_has_a_real_requirement(found):
    assert list(found(UNFILLED + "    - **FR-003**: System MUST return [] for no loans.")) == [
        "FR-002",
        "FR-003",
    ]


def test_a_scenario_may_follow_its_caption_with_no_blank_line(found):
    story = "## User Scenarios\n### User Story 1\nA member borrows.\n**Acceptance Scenarios**:\n"
    text = f"{story}**Given** a book, **Then** it is lent.\n## Requirements\n- **FR-001**: It MUST lend."
    assert found(text)["US1-AC1"] == "Given a book, Then it is lent."
