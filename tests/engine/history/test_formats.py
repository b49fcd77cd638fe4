"""Drift and lag in the formats whose requirements have no plain label."""

import pytest

LOANS = """\
    ## User Scenarios & Testing
    ### User Story 1 - Borrow
    **Acceptance Scenarios**:

    1. **Given** a free book, **When** it is borrowed, **Then** it is due in 14 days (FR-001).
    2. **Given** a lent book, **When** it is borrowed, **Then** the loan is refused.
    ### Edge Cases
    - A return before the loan began is rejected.
    ## Requirements
    - **FR-001**: A loan MUST last two weeks.
    """


@pytest.mark.requirement("READ-10")
def test_scenarios_and_edge_cases_drift_and_lag(repo):
    tests = '''\
        def test_us1_ac1_due(): assert due() == 14
        def test_lent():
            """User Story 1, scenario 2"""
            assert not borrow()
        def test_early():
            """[a-return-before-the-loan-began]"""
            assert not give_back()
        '''
    repo.commit({"spec.md": LOANS, "tests/test_loans.py": tests})
    assert repo.lag() == dict.fromkeys(["US1-AC2", "a-return-before-the-loan-began", "FR-001"], "current")
    edited = (
        LOANS.replace("14 days", "15 days").replace("refused", "queued").replace("A return", "Any return")
    )
    repo.commit({"spec.md": edited})
    assert repo.lag() == dict.fromkeys(
        ["US1-AC2", "any-return-before-the-loan-began", "FR-001"], ("stale", 1)
    )


def test_a_baseline_accepts_the_untested_scenarios(repo):
    repo.commit({"spec.md": LOANS, "tests/test_loans.py": "def test_fr001(): assert due() == 14"})
    assert [repo.run("check"), repo.run("check", "--strict")] == [0, 3]
    assert [repo.run("baseline"), repo.run("check", "--strict")] == [0, 0]


def need(label, text="The door shall lock at 200 degrees."):
    return f".. req:: Lock\n   :id: {label}\n\n   {text}\n"


def cites(words, name="test_lock"):
    return f'def {name}():\n    """{words}"""\n    assert locked()\n'


LOCK = "The door shall lock at 200 degrees."
STORY = f"# Story 2.3: Door\n## Acceptance Criteria\n1. {LOCK}\n"
GSD = f"## v1 Requirements\n- [ ] **DOOR-01**: {LOCK}\n"
SDOC = f"[DOCUMENT]\nTITLE: Kiln\n\n[REQUIREMENT]\nUID: KILN-SRS-2-1\nSTATEMENT: {LOCK}\n"
DOORSTOP = {"reqs/REQ002.yml": f"active: true\ntext: {LOCK}\n", "reqs/.doorstop.yml": "settings: {}"}
DOCSTRING = {"kiln.py": f'def lock():\n    """{LOCK}"""\n', "specloop.toml": 'specs = ["kiln.py"]'}


@pytest.mark.requirement("READ-11", "READ-12")
@pytest.mark.parametrize(
    ("files", "test", "label"),
    [
        ({".planning/REQUIREMENTS.md": GSD}, cites("", "test_door_01_locks"), "DOOR-01"),
        ({"docs/stories/2.3.story.md": STORY}, cites("Story 2.3 (AC: 1)"), "AC1"),
        ({"docs/kiln.rst": need("R_DOOR_LOCK")}, cites(":need:`R_DOOR_LOCK`"), "R_DOOR_LOCK"),
        ({"docs/kiln.rst": need("R_DOOR_LOCK")}, cites("Checks R_DOOR_LOCK."), "R_DOOR_LOCK"),
        ({"docs/stories/2.3.story.md": STORY}, cites("AC1-2"), "AC1"),
        (
            {"fan/docs/a.rst": need("R_FAN"), "docs/a.rst": need("R_LID", "It shuts.")},
            cites("R_FAN"),
            "R_FAN",
        ),
        ({"docs/kiln.rst": need("R_5A3F1")}, cites("Checks R_5A3F1."), "R_5A3F1"),
        ({"docs/kiln.sdoc": SDOC}, cites("@relation(KILN-SRS-2-1, scope=function)"), "KILN-SRS-2-1"),
        (DOORSTOP, cites("Verifies REQ002."), "REQ002"),
        (DOCSTRING, cites("Verifies: lock"), "lock"),
    ],
)
def test_each_format_is_cited_in_its_own_spelling_and_lags(repo, files, test, label):
    repo.commit(files | {"tests/test_door.py": test})
    assert repo.lag() == {label: "current"}
    repo.edit(next(iter(files)), "200", "150")
    assert repo.lag() == {label: ("stale", 1)}


def test_a_word_that_looks_like_an_id_cites_nothing(repo):
    labelled = (
        "## Requirements\n- **S-3**: It MUST save.\n- **PAGE-02**: It MUST page.\n- **EC-2**: It MUST run."
    )
    test = cites("Uploads MAX_SIZE bytes to S3 from EC2.", "test_page_2")
    named = "### Requirement: Max size\nIt SHALL be small."
    repo.commit({"spec.md": labelled, "specs/size.md": named, "tests/test_store.py": test})
    summary = repo.json("check")["summary"]
    assert (summary["untested"], summary["orphaned"]) == (4, 0)


def test_an_item_that_is_no_requirement_orphans_no_test(repo):
    heading = {"reqs/REQ001.yml": "active: true\nnormative: false\ntext: The door\n"}
    repo.commit(DOORSTOP | heading | {"tests/test_door.py": cites("REQ002, under REQ001")})
    assert repo.run("check") == 0


def test_a_test_of_a_story_may_cite_the_prd(repo):
    prd = "## Functional Requirements\n- FR1: The door locks.\n- FR2: The door opens."
    stories = {"docs/stories/2.3.story.md": STORY, "docs/stories/2.4.story.md": "# Story 2.4: Lid"}
    repo.commit(stories | {"docs/prd.md": prd, "tests/test_door.py": cites("Story 2.3: AC1, FR1")})
    assert repo.lag() == {"FR1": "current", "AC1": "current"}


def test_a_page_that_became_a_strictdoc_file_was_no_spec(repo):
    steps = "".join(f"{number}. Open the box numbered {number} with care.\n" for number in range(1, 20))
    repo.commit({"docs/kiln.sdoc": SDOC, "docs/guide.rst": steps})
    repo.commit({"tests/test_door.py": cites("KILN-SRS-2-1") + cites("Requirement 1", "test_box")})
    repo.git("rm", "docs/guide.rst")
    repo.commit({"docs/guide.sdoc": f"[TEXT]\nSTATEMENT: >>>\n{steps}<<<\n"})
    assert repo.run("check") == 0


PAST, IN_HAND = ".planning/milestones/v1.0-REQUIREMENTS.md", ".planning/REQUIREMENTS.md"
NEXT = "## v1.1 Requirements\n- [ ] **DOOR-01**: A bell rings when a potter comes in.\n"


def test_a_branch_that_lacked_the_next_milestone_is_not_linked_to_the_last(repo):
    repo.commit({PAST: GSD})
    repo.git("checkout", "-q", "-b", "agent")
    repo.commit({"tests/test_door.py": cites("Checks DOOR-01.")})
    repo.git("checkout", "-q", "-")
    repo.commit({IN_HAND: NEXT})
    repo.merge("agent")
    assert repo.links() == set()
    repo.commit({"specloop.toml": f'[spec."{IN_HAND}"]\ntests = ["tests/test_door.py"]'})
    assert [spec for _, spec, _ in repo.links()] == [IN_HAND]


def test_a_test_stays_with_the_milestone_that_it_was_written_in(repo):
    repo.commit({IN_HAND: GSD, "tests/test_door.py": cites("Checks DOOR-01.")})
    repo.commit({IN_HAND: None, PAST: GSD})
    repo.commit({IN_HAND: NEXT})
    assert [spec for _, spec, _ in repo.links()] == [PAST]


def test_a_deferred_requirement_whose_id_is_used_again_stays_and_takes_no_citation(repo):
    repo.commit({PAST: f"## v1 Requirements\n## v2 Requirements\n- **DOOR-01**: {LOCK}\n", IN_HAND: NEXT})
    repo.commit({"tests/test_door.py": cites("Checks DOOR-01.")})
    assert [each["spec"] for each in repo.json("requirements")["requirements"]] == [IN_HAND, PAST]
    assert [spec for _, spec, _ in repo.links()] == [IN_HAND]
