"""The stories that BMAD's epics and PRDs outline."""

import pytest
from specloop.engine.spec.citing import cited_in_name, cited_in_text, key
from specloop.engine.spec.project import load_project

PRD = """
    # Kiln PRD
    ## Functional Requirements
    - FR1: A potter can start a firing from the front panel
    ## Non-Functional Requirements
    - The display follows the sensor within a second
"""
EPICS = """
    # Kiln - Epic Breakdown
    ## Requirements Inventory
    ### Functional Requirements
    FR1: Start a firing

    FR2: A potter can stop a firing
    ### NonFunctional Requirements
    NFR1: The display follows the sensor within a second
    ### Additional Requirements
    - Use the starter template for the firmware
    ### FR Coverage Map
    FR1: Epic 1 - starting

    FR2: Epic 1 - stopping
    ## Epic 1: Firing
    Potters get to fire their pots.
    ### Story 1.1: Start
    **Acceptance Criteria:**

    **Given** a cold kiln
    **When** the button is pressed
    **Then** the kiln heats
    ### Story 1.2: Stop
    As a potter, I want to stop a firing.

    **Acceptance Criteria:**

    **Given** a hot kiln
    **When** the button is pressed
    **Then** the kiln cools

    **Given** a cold kiln
    **When** the door opens
    **Then** the lamp goes out

    **Technical Notes:**
    - The relay is on pin four
"""
STORY = "# Story 1.1: Start\nStatus: done\n## Acceptance Criteria\n1. The kiln heats."


@pytest.fixture
def states(tree):
    def states(files):
        project = load_project(tree(files))
        assert project.problems == []
        return {spec.path: {each.id: each.status for each in spec.requirements} for spec in project.specs}

    return states


def test_an_epic_gives_what_no_prd_and_no_story_file_has(states):
    found = states({"docs/prd.md": PRD, "docs/epics.md": EPICS, "docs/stories/1-1-start.md": STORY})
    assert found["docs/epics.md"] == {"FR2": "active", "AC1.2.1": "planned", "AC1.2.2": "planned"}
    assert found["docs/stories/1-1-start.md"] == {"AC1": "active"}


def test_a_story_ends_before_its_notes(found):
    assert found(EPICS, "docs/epics.md")["AC1.2.2"].endswith("Then the lamp goes out")


def test_later_epics_may_start_again_at_fr1(states):
    later = "# Glazes\n## Functional Requirements\nFR1: Every glaze has a recipe card"
    assert states({"docs/prd.md": PRD, "docs/epics-glazes.md": later})["docs/epics-glazes.md"] == {
        "FR1": "active"
    }


def test_a_story_in_both_the_prd_and_its_part_counts_once(states):
    story = (
        "\n    ## Story 2.1 Cool\n    ### Acceptance Criteria\n    1. The fan spins until the kiln is cold\n"
    )
    found = states({"docs/prd.md": PRD + story, "docs/prd/epic-2-cooling.md": story})
    assert list(found["docs/prd/epic-2-cooling.md"]) == ["AC2.1.1"]
    assert "AC2.1.1" not in found["docs/prd.md"]


@pytest.mark.parametrize(
    "story",
    [
        "## Story 3.4: Vent\n### Acceptance Criteria\n1: The fan spins.\n2: The lamp glows.",
        "**Story 3.4: Vent**\n\n**Acceptance Criteria:**\n- The fan spins.\n- The lamp glows.\n## Risks\n- Soot",
        "## Story 3.4: Vent\n## Acceptance Criteria\n- AC-3.4.1: The fan spins.\n- AC-3.4.2: The lamp glows.",
        "### 用户故事 3.4: 通风\n**验收标准**:\n1. The fan spins.\n2. The lamp glows.",
    ],
)
def test_each_way_to_outline_a_story_gives_the_same_ids(found, story):
    assert found(story, "docs/epics.md") == {"AC3.4.1": "The fan spins.", "AC3.4.2": "The lamp glows."}


@pytest.mark.parametrize(
    ("mark", "status"),
    [
        ("", "planned"),
        (" ✅", "active"),
        ("\n**Status:** Done", "active"),
        ("\nStatus: cancelled", "retired"),
    ],
)
def test_an_outlined_story_is_planned_unless_it_says_otherwise(read, mark, status):
    spec = read(f"## Story 1.1: Vent{mark}\n### Acceptance Criteria\n1. The fan spins.", "docs/epics.md")
    assert [each.status for each in spec.requirements] == [status]


def test_an_outlined_criterion_can_be_cited():
    cited = [cited_in_text("Covers AC-1.2.3"), cited_in_text("AC1.2.3"), cited_in_name("test_ac1_2_3_stops")]
    assert all(key("AC1.2.3") in {key(each.label) for each in found} for found in cited)


def test_an_epic_may_have_criteria_and_no_stories(states):
    epic = "# Epic 2\n## Description\nSignals come next.\n## Acceptance Criteria\n- The fan spins at once."
    path = "docs/prd/epics/02_signals.md"
    assert states({path: epic}) == {path: {"the-fan-spins-at-once": "active"}}


def test_only_an_epic_with_nothing_to_read_gets_a_note(tree):
    written = "## Story 1.1: Start\n### Acceptance Criteria\n1. The kiln heats."
    files = {"docs/prd/epic-1.md": written, "docs/prd/epic-2.md": "# Epic 2\nMore to come."}
    (note,) = load_project(tree({"docs/stories/1.1.story.md": STORY, **files})).notes
    assert note.startswith("docs/prd/epic-2.md: no requirement found")


def test_a_story_with_no_criteria_is_named(read):
    spec = read("## Story 1.1: Start\nAs a potter, I want heat.", "docs/epics.md")
    assert [each.label for each in spec.passed_over] == ["Story 1.1"]


def test_a_summary_of_a_story_is_no_story(states):
    assert list(states({"docs/stories/1-1-start.md": STORY, "docs/stories/1-1-test-summary.md": STORY})) == [
        "docs/stories/1-1-start.md"
    ]


@pytest.mark.parametrize(("before", "after"), [("\n\n", "\n"), ("\n", "\n"), ("\n\n", " ")])
def test_the_caption_needs_no_blank_line_around_it(read, before, after):
    story = f"### Story 1.1: Stop\nI want to stop.{before}**Acceptance Criteria:**{after}"
    spec = read(
        f"{story}**Given** heat\n**Then** it cools\n\n**Given** cold\n**Then** it rests", "docs/epics.md"
    )
    assert {each.id: each.text for each in spec.requirements} == {
        "AC1.1.1": "Given heat Then it cools",
        "AC1.1.2": "Given cold Then it rests",
    }
    assert spec.requirements[0].line == story.count("\n") + 1


def test_a_story_file_with_no_criteria_leaves_them_to_the_epic(states):
    found = states({"docs/epics.md": EPICS, "docs/stories/1-1-start.md": "# Story 1.1: Start\nStatus: done"})
    assert "AC1.1.1" in found["docs/epics.md"]


@pytest.mark.parametrize(("number", "count"), [("2.1", 1), ("1.1", 0)])
def test_an_epic_in_another_place_is_named_if_a_story_has_no_file(tree, number, count):
    files = {"docs/stories/1.1.story.md": STORY, "docs/epic-2.md": f"## Story {number}: Cool"}
    assert ["docs/epic-2.md" in each for each in load_project(tree(files)).notes] == [True] * count
