"""The Markdown of BMAD, GSD, Conductor and Agent OS, and docs/requirements.md."""

import pytest
from specloop.engine.spec.discovery import spec_paths
from specloop.engine.spec.monorepo import projects_at
from specloop.engine.spec.project import load_project

GSD = """
    # Requirements: Kiln
    ## v1 Requirements
    ### Firing
    - [x] **FIRE-01**: The kiln heats at 100 degrees an hour
    - [ ] **HTTP-01**: The temperature is served at /now
    ### Notes
    - [ ] **TASK-01**: A potter can attach a note to a firing
    ## v2 Requirements
    - **FIRE-02**: Two kilns share one schedule
    ## Out of Scope
    | Feature | Reason |
    |---|---|
    | Gas kilns | We have none |
    ## Traceability
    | Requirement | Phase | Status |
    |---|---|---|
    | FIRE-01 | Phase 1 | Pending |
"""
STORY = """
    # Story 2.3: Cooling

    Status: done

    ## Story
    As a potter, I want the door locked, so that I am not burnt.
    ## Acceptance Criteria
    1. The door is locked above 200 degrees
    2. **Given** a cool kiln
       **When** the handle is pulled
       **Then** the door opens
    ## Tasks / Subtasks
    - [x] Write the lock (AC: 1)
    ## Dev Agent Record
    - The lock must be tested on real hardware
"""


def states(spec):
    return {each.id: each.status for each in spec.requirements}


def texts(spec):
    return [each.text for each in spec.requirements]


@pytest.mark.requirement("READ-11")
def test_each_tools_specs_are_found_and_its_other_files_are_not():
    specs = [
        ".agent-os/specs/2026-01-02-glaze/spec.md",
        ".planning/REQUIREMENTS.md",
        ".planning/milestones/v1.0-REQUIREMENTS.md",
        ".specify/specs/001-door/spec.md",
        "_bmad-output/implementation-artifacts/2-3-cooling.md",
        "_bmad-output/planning-artifacts/prd.md",
        "agent-os/specs/2026-01-02-door/spec.md",
        "conductor/archive/fan_20260101/spec.md",
        "conductor/tracks/door_20260102/spec.md",
        "docs/kiln.sdoc",
        "docs/prd.md",
        "docs/requirements.md",
        "docs/requirements/functional-requirements.md",
        "docs/specs/door/spec.md",
        "docs/stories/2.3.story.md",
        "openspec/specs/door.md",
        "reqs/REQ001.yml",
    ]
    others = [
        ".planning/ROADMAP.md",
        ".planning/phases/01-firing/01-01-PLAN.md",
        "_bmad-output/implementation-artifacts/epic-2-retro.md",
        "agent-os/specs/2026-01-02-door/planning/requirements.md",
        "agent-os/specs/2026-01-02-door/shape.md",
        "agent-os/specs/2026-01-02-door/tasks.md",
        "conductor/archive/door_20260102/spec.md",
        "conductor/tracks/door_20260102/plan.md",
        "docs/prd/requirements.md",
        "docs/requirements.txt",
        "reqs/.doorstop.yml",
        "tests/fixtures/kiln.sdoc",
    ]
    assert spec_paths(specs + others) == specs


@pytest.mark.requirement("READ-11")
def test_gsd_keeps_every_category_and_defers_later_releases(read):
    active = dict.fromkeys(["FIRE-01", "HTTP-01", "TASK-01"], "active")
    assert states(read(GSD, ".planning/REQUIREMENTS.md")) == active | {"FIRE-02": "planned"}


def test_gsds_progress_changes_no_meaning(read):
    later = GSD.replace("[ ]", "[x]").replace("Pending", "Complete")
    old, new = (read(text, ".planning/REQUIREMENTS.md") for text in (GSD, later))
    assert [each.fingerprint for each in old.requirements] == [each.fingerprint for each in new.requirements]
    assert old.shared_text == new.shared_text


def test_gsds_archive_holds_only_what_no_later_file_repeats(tree):
    root = tree(
        {
            ".planning/milestones/v1.0-REQUIREMENTS.md": "    # Requirements Archive: v1.0\n" + GSD,
            ".planning/REQUIREMENTS.md": "## v2 Requirements\n- [ ] **FIRE-02**: Three kilns share one schedule",
        }
    )
    assert [states(each) for each in load_project(root).specs] == [
        {"FIRE-02": "active"},
        dict.fromkeys(["FIRE-01", "HTTP-01", "TASK-01"], "active"),
    ]


@pytest.mark.requirement("READ-11")
@pytest.mark.parametrize(
    ("status", "expected"), [("done", "active"), ("ready-for-dev", "planned"), ("cancelled", "retired")]
)
def test_a_story_is_its_criteria(read, status, expected):
    spec = read(STORY.replace("done", status), "docs/stories/2.3.story.md")
    assert states(spec) == {"AC1": expected, "AC2": expected}
    assert texts(spec)[1] == "Given a cool kiln When the handle is pulled Then the door opens"
    assert "hardware" not in spec.text


def test_a_prd_is_its_functional_and_other_requirements(read):
    spec = read(
        """
        # Kiln PRD
        ## Success Criteria
        ### Functional Completeness
        - Every firing of the season has been logged
        ## Functional Requirements
        - FR1: A potter can start a firing
        - FR2: A potter can stop a firing
        ### Summary of the FRs
        | FR | Description |
        |---|---|
        | FR1 | Starting a firing |
        ## Non-Functional Requirements
        - The display follows the sensor within a second
        ## Epic 1 Firing
        ### Story 1.1 Start
        #### Acceptance Criteria
        1. The start button is green and round
        """,
        "docs/prd.md",
    )
    assert list(states(spec)) == ["FR1", "FR2", "the-display-follows-the-sensor-within", "AC1.1.1"]
    assert [each.label for each in spec.passed_over] == ['"Success Criteria"']


@pytest.mark.requirement("READ-11")
def test_a_conductor_track(read):
    spec = read(
        """
        # Specification: Door
        ## Overview
        Today the door must be held shut by hand.
        ## Functional Requirements
        1. The door locks when a firing starts.
        ## Timing
        - The lock must close within 300 ms.
        - We measured it with a phone.
        ## Acceptance Criteria
        - [ ] A hot kiln cannot be opened.
        ## Out of Scope
        - The lid must wait for another track.
        """,
        "conductor/tracks/door_20260102/spec.md",
    )
    assert texts(spec) == [
        "The door locks when a firing starts.",
        "The lock must close within 300 ms.",
        "A hot kiln cannot be opened.",
    ]


@pytest.mark.requirement("READ-11")
def test_an_agent_os_spec(read):
    spec = read(
        """
        # Specification: Glaze
        ## Goal
        Let potters keep their recipes.
        ## User Stories
        - As a potter, I want to save a recipe so that I can mix it again
        ## Specific Requirements
        **Recipes**
        - The shares of a recipe add up to 100
        ## Existing Code to Leverage
        - The form in firings.py already validates numbers
        """,
        "agent-os/specs/2026-01-02-glaze/spec.md",
    )
    assert [(each.text, each.surroundings[-1]) for each in spec.requirements] == [
        ("The shares of a recipe add up to 100", "Recipes")
    ]


def test_docs_requirements_may_be_what_to_install(found):
    assert not found("# Requirements\n- Python 3.11 or later\n- At least 4 GB of RAM", "docs/requirements.md")


def test_a_goal_counts_only_if_it_binds(read):
    text = "## Goals\n- Make firing more fun for all\n- The log must survive a power cut\n## Rules\n- It heats slowly"
    assert texts(read(text, "docs/requirements.md")) == [
        "The log must survive a power cut",
        "It heats slowly",
    ]


def test_progress_notes_and_user_stories_are_no_requirements_in_any_spec(read):
    rules = "## Rules\n- As a potter, I want an even heat\n- The fan runs while it heats\n"
    notes = "## Implementation Phases\n1. Write the fan module first\n2. Then wire it to the sensor\n"
    assert texts(read(rules + notes)) == ["The fan runs while it heats"]


def test_criteria_keep_their_authors_numbers(found):
    criteria = (
        "Given a cold kiln, then it starts.\n\n1. It hums\n2. It glows\n\n**Checks**\n\n1. It is logged"
    )
    ids = found(f"# Story 2.3: Start\n## Acceptance Criteria\n{criteria}", "docs/stories/2.3.story.md")
    assert list(ids) == ["given-a-cold-kiln-then-it", "AC1", "AC2", "AC4"]


def test_a_table_of_requirements_counts_under_any_heading(found):
    table = "| ID | Requirement |\n|-|-|\n| {}-01 | It does this thing |\n".format
    text = f"## Fan\n{table('FA')}## Security requirements\n{table('SC')}## Tests\n{table('TC')}"
    assert list(found(f"## Door requirements\n{table('DO')}{text}")) == ["DO-01", "FA-01", "SC-01"]


def test_a_caption_may_defer_its_list_and_unread_sections_are_named(read):
    spec = read(
        """
        ## Password Requirements
        - A password has eight letters
        **Future enhancements (Phase 2):**
        - A password can be reset
        ## Endpoints
        The list is served at /firings.
        ## Testing Requirements
        - Cover nine lines in ten
        """,
        "agent-os/specs/login/spec.md",
    )
    assert list(states(spec).values()) == ["active", "planned"]
    assert [each.label for each in spec.passed_over] == ['"Endpoints"']


def test_a_range_is_no_label(found):
    assert list(found("- R1. It heats.\n- R2. It cools.\n## Plan\n- R1-R2. Both by Friday.")) == ["R1", "R2"]


def test_a_sentence_that_tells_the_reader_what_to_do_binds_nothing(read):
    text = "## Requirements\n- It heats slowly\n## Moving\nIf you must rename it, ask. El horno debe parar."
    assert texts(read(text, "agent-os/specs/door/spec.md")) == ["It heats slowly", "El horno debe parar."]


def test_a_table_of_targets_needs_neither_ids_nor_sentences(read):
    spec = read(
        """
        ## Functional Requirements
        - FR-1: The kiln heats
        ## Non-Functional Requirements
        | Requirement | Target | Status |
        |---|---|---|
        | Start-up | < 2 s | Met |

        | Field | Type |
        |---|---|
        | heat | int |
        """,
        "docs/requirements.md",
    )
    assert texts(spec) == ["The kiln heats", "Start-up: < 2 s"]


@pytest.mark.parametrize(
    "heading",
    [
        "Testing Strategy",
        "Documentation Requirements",
        "Tech Stack",
        "Launch Timeline",
        "The Problem",
        "Risk Assessment",
        "Migration Strategy",
        "参考资料",
    ],
)
def test_sections_on_the_work_hold_no_requirement(read, heading):
    text = f"## Rules\n- It heats slowly\n## {heading}\n### Unit Requirements\n- One file for each module"
    assert texts(read(text, "docs/prd.md")) == ["It heats slowly"]


@pytest.mark.parametrize(
    ("title", "count"),
    [("Change Proposal: Cooling", 0), ("Story 2.3 Validation Report", 0), ("Story 2.3: Repair Request", 2)],
)
def test_a_proposal_or_a_report_among_stories_is_no_story(read, title, count):
    spec = read(STORY.replace("Story 2.3: Cooling", title), "docs/stories/2.3-cooling.md")
    assert len(spec.requirements) == count
    assert [each.label for each in spec.passed_over] == [f'"{title}"'] * (not count)


def test_a_file_beside_openspecs_capabilities_is_no_spec():
    assert spec_paths(["openspec/specs/overview.md", "openspec/specs/door/spec.md"]) == [
        "openspec/specs/door/spec.md"
    ]


def test_a_tools_folder_is_no_project(tree):
    rules = "## Requirements\n- It heats slowly"
    root = tree(
        {
            "agent-os/specs/a/spec.md": rules,
            "agent-os/specs/a/planning/requirements.md": rules,
            "pyproject.toml": "",
        }
    )
    assert projects_at(root) == (["."], [])


def test_a_caption_may_put_its_list_out_of_scope(read):
    text = "## Requirements\n- It saves a recipe\n\n**Out of scope (for now):**\n- It sells a recipe"
    assert texts(read(text, "agent-os/specs/glaze/spec.md")) == ["It saves a recipe"]


def test_a_spec_in_two_places_is_read_once():
    assert spec_paths([".specify/specs/a/spec.md", "specs/a/spec.md"]) == ["specs/a/spec.md"]


def test_a_series_that_mostly_binds_counts_under_any_heading(found):
    looks = "- **UI-1**: It must be blue\n- **UI-2**: 文字必須清楚\n- **UI-3**: It must glow\n"
    looks += "- **UI-4**: Round corners\n"
    parts = "- **HW-1**: A fan\n- **HW-2**: A door\n- **HW-3**: A lid, which must fit\n"
    text = f"## Requirements\n- **FR-1**: It heats\n## Looks\n{looks}## Parts\n{parts}"
    assert list(found(text)) == ["FR-1", "UI-1", "UI-2", "UI-3", "UI-4"]


@pytest.mark.parametrize("heading", ["将来の拡張（第2期）", "5. 后续功能", "Mejoras futuras"])
def test_a_heading_defers_in_other_languages(read, heading):
    spec = read(
        f"## Requirements\n- FR-1: It heats\n## {heading}\n- FR-2: It must sing", "docs/requirements.md"
    )
    assert states(spec) == {"FR-1": "active", "FR-2": "planned"}


def test_the_steps_of_a_test_case_are_one_requirement(found):
    text = "## Acceptance Criteria\n### Test Case 1: Hot door\n1. Start a firing.\n2. The door stays shut."
    assert found(text, "conductor/tracks/door/spec.md") == {
        "hot-door": "Hot door: - Start a firing. - The door stays shut."
    }


def test_a_quick_spec_is_read_as_a_story(read):
    spec = read(
        """
        ---
        status: 'ready-for-dev'
        ---
        # Lock the door
        ## Tasks & Acceptance
        **Execution:**
        - [ ] Call `bolt()` in door.py

        **Acceptance Criteria:**
        - Given a hot kiln, when the handle is pulled, then the door stays shut
        """,
        "_bmad-output/implementation-artifacts/spec-lock-the-door.md",
    )
    assert states(spec) == {"AC1": "planned"}
    assert "bolt" not in spec.text


def test_a_bullet_with_a_number_of_its_own_is_a_criterion(found):
    story = "# Story 2.3: Start\n## Acceptance Criteria\n- [x] AC 1 : It hums\n- [ ] AC 2 : It glows"
    assert found(story, "docs/stories/2.3.story.md") == {"AC1": "It hums", "AC2": "It glows"}


def test_technical_constraints_are_no_test_cases(found):
    listed = "".join(f"- **TC-{number}**: It MUST be small\n" for number in range(3))
    text = f"## Requirements\n- **FR-1**: It heats\n### {{}}\n{listed}".format
    assert list(found(text("Technical Constraints"))) == ["FR-1", "TC-0", "TC-1", "TC-2"]
    assert list(found(text("Tests"))) == ["FR-1"]


def test_each_criterion_after_an_announcement_counts_and_a_quoted_must_does_not(read):
    spec = read(
        """
        ## Success Criteria
        The track is complete when:
        - The door locks when hot
        - The door opens when cool
        ## Messages
        - Too hot: "Heat must be below 1300"
        """,
        "conductor/tracks/door/spec.md",
    )
    assert texts(spec) == ["The door locks when hot", "The door opens when cool"]


def test_a_story_may_have_captions_for_headings_in_another_language(read):
    spec = read(
        """
        # História 2.3: Porta
        **Status:** Pronto para Desenvolvimento

        **Critérios de Aceitação:**
        1. A porta fecha sozinha

        **Riscos:**
        - A mola pode partir

        **Tarefas / Subtarefas:**
        - Escrever porta.py
        """,
        "docs/stories/2.3.story.md",
    )
    assert states(spec) == {"AC1": "planned"}
    assert "porta.py" not in spec.text


def test_a_remark_among_rules_is_none(read):
    text = "## Requirements\n- **Location:** `kiln/door.py`\n- The door locks\n- **Reason**: It gets hot"
    assert texts(read(text, "conductor/tracks/door/spec.md")) == ["The door locks"]


@pytest.mark.parametrize("opening", ["## Acceptance Criteria", "**Acceptance Criteria:**\n"])
def test_captions_may_group_a_storys_criteria(found, opening):
    story = (
        f"# Story 2.3: Start\n{opening}\n**Door**\n- It locks\n- It opens\n\n**Fan**\n- It spins\n- It stops"
    )
    assert len(found(story, "docs/stories/2.3.story.md")) == 4


def test_a_criterion_keeps_its_captions_and_the_list_that_it_announces(found):
    story = "# Story F2.3: Start\n## Acceptance Criteria\n{}\n- The heat in degrees\n- The time that is left".format
    for opening in ("### AC1: Display\nIt is lit.\n\n**Shown:**", "**Given** a firing\n**Then** I see:"):
        assert list(found(story(opening), "docs/stories/f2.3.start.md")) == ["AC1"]


def test_criteria_may_be_numbered_lines_and_checks_of_integration(found):
    criteria = "2.3.1: It hums\n2.3.2: It glows\n\n**Integration Verification:**\nIV1: The fan still spins"
    assert found(
        f"# Story 2.3: Start\n## Acceptance Criteria\n{criteria}", "docs/stories/start.story.md"
    ) == {"AC2.3.1": "It hums", "AC2.3.2": "It glows", "IV1": "The fan still spins"}


def test_unlabelled_qualities_count_beside_labelled_requirements(read):
    text = (
        "## Requirements\n- **FR-001**: It heats\n- A remark on heat\n## {}\n- It starts in a second".format
    )
    spec, other = read(text("Non-Functional Requirements")), read(text("Ideas"))
    assert texts(spec) == ["It heats", "It starts in a second"]
    assert spec.requirements[0].fingerprint == other.requirements[0].fingerprint
    assert spec.context == text("Non-Functional Requirements").replace("- **FR-001**: It heats\n", "")


def test_a_table_of_features_keeps_its_states(read):
    table = "| Feature | What | Status |\n|-|-|-|\n| Lock | Locks hot | Done |\n| Song | Sings | Deferred |"
    spec = read(f"## Requirements\n{table}", "docs/requirements.md")
    assert states(spec) == {"lock-locks-hot": "active", "song-sings": "planned"}


def test_conditions_on_the_product_stay_one_requirement(read):
    text = "## Requirements\nA firing is complete when:\n- The kiln is cool again\n- The log is written out"
    assert len(read(text, "conductor/tracks/door/spec.md").requirements) == 1


def test_lists_of_versions_or_phases_apart_from_the_requirements_are_context(found):
    text = """
        ## Requirements
        - The kiln logs each firing
        ## Hosting
        - Nginx 1.24+ (as a proxy)
        - Redis 7.2 (for the queue)
        - A small agent for the logs
        ## Savings
        - Phase 1: rent a small server
        - Phase 2: buy a large one
        ## Table of firings
        - started_at (TIMESTAMP, NOT NULL)
        - kiln_id (Foreign Key to kilns)
        ## Phase 3: Polish
        - Tidy up the old code
        ## Door
        - The door locks within 1.5 seconds
        """
    assert list(found(text, "docs/requirements.md").values()) == [
        "The kiln logs each firing",
        "The door locks within 1.5 seconds",
    ]


def test_personas_and_the_stack_are_context_even_among_requirements(found):
    text = """
        ## User Requirements
        ### Primary User Personas
        - Ann fires ten pots a week
        ### Technology Stack
        - The panel is written in Rust
        ### Timeline
        - The timeline shows each firing
        """
    assert list(found(text, "docs/requirements.md").values()) == ["The timeline shows each firing"]


def test_a_heading_with_a_ticked_box_defers_nothing(read):
    text = "## v1 Requirements\n### Future features\n- [x] **EXT-01**: A hook\n- [ ] **EXT-02**: A slot"
    assert list(states(read(text, ".planning/REQUIREMENTS.md")).values()) == ["active", "active"]


def test_a_lone_spec_in_the_documentation_is_found():
    files = [f"docs/spec/{name}.md" for name in ("requirements", "design", "tasks")]
    assert spec_paths(files) == ["docs/spec/requirements.md"]


def test_the_tools_of_the_documentation_make_it_no_project():
    assert spec_paths(["docs/pyproject.toml", "docs/requirements.md"]) == ["docs/requirements.md"]
    assert spec_paths(["docs/specloop.toml", "docs/requirements.md"]) == []


def test_a_home_made_spec_is_not_kiros_and_its_questions_are_context(found):
    text = """
        ## Requirements
        1. The panel shows each firing
        ## Part 1: The panel
        ### Questions
        1. Which colour should the panel have?
        """
    assert list(found(text, "docs/specs/panel/requirements.md").values()) == ["The panel shows each firing"]


def test_a_table_that_ranks_the_requirements_adds_none(found):
    text = """
        ## Requirements
        - **FR-1**: The kiln must heat.
        - **FR-2**: The kiln must cool.
        ### Order
        | Rank | Requirement | When |
        |---|---|---|
        | High | FR-1, FR-2 | Now |
        """
    assert list(found(text, "docs/requirements.md")) == ["FR-1", "FR-2"]


def test_an_appendix_is_named_and_not_read(read):
    text = "## 项目概述\n- 名称是一个很小的窑\n## Rules\n- The kiln heats up\n## Appendix A\n- The kiln must heat"
    spec = read(text, "docs/requirements.md")
    assert [each.text for each in spec.requirements] == ["The kiln heats up"]
    assert [each.label for each in spec.passed_over] == ['"Appendix A"']


def test_a_mark_of_progress_is_no_wording(found):
    text = "## v1 Requirements\n- [x] **HEAT-01**: It heats ✅ Plan 04-01\n- [x] **HEAT-02**: It shows ✅ when hot"
    assert list(found(text, ".planning/REQUIREMENTS.md").values()) == ["It heats", "It shows ✅ when hot"]
    assert (
        found(text.replace("✅ Plan 04-01", "— Phase 4"), ".planning/REQUIREMENTS.md")["HEAT-01"]
        == "It heats"
    )


def test_a_field_of_an_endpoint_stays_with_it(found):
    text = """
        ## Requirements
        - **Endpoint:** `POST /firings`
        - **Body:** a schedule
        - **Result:** the firing starts
        - The door locks
        """
    assert list(found(text, "conductor/tracks/fire/spec.md").values()) == [
        "Endpoint: `POST /firings` Body: a schedule Result: the firing starts",
        "The door locks",
    ]


def test_a_table_among_the_requirements_is_read_or_named(read):
    text = """
        ## Requirements
        ### Parts
        | Part | Feature description |
        |---|---|
        | Door | Locks |
        ### Glazes
        | Glaze | Cone |
        |---|---|
        | Ash | 10 |
        """
    spec = read(text, "docs/requirements.md")
    assert [each.text for each in spec.requirements] == ["Door: Locks"]
    assert [each.label for each in spec.passed_over] == ['"Glazes"']


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [(" (MVP)", "", "planned"), ("", "", "active"), (" (MVP)", " (done)", "active")],
)
def test_a_phase_after_the_mvp_is_planned(read, first, second, status):
    phases = f"### Phase 1{first}\n- The kiln heats up\n### Phase 2{second}\n- Two kilns share a schedule"
    spec = read(f"# Kiln\n## Functional Requirements\n{phases}", "docs/requirements.md")
    assert list(states(spec).values()) == ["active", status]


def test_a_suggestion_is_no_requirement(read):
    rules = "## Requirements\n- The door locks when hot.\n- **Speed:** Consider using two threads."
    assert texts(read(rules, "conductor/tracks/door/spec.md")) == ["The door locks when hot."]


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ("## Goals\n- Reject a firing with no schedule", '"Goals"'),
        ("## Visual Design\nThe hot shelf is drawn in red.", '"Visual Design"'),
        ("## Approach\n### Door\n- It must lock\n### Lamp\n- Turn it off when cold", '"Lamp"'),
        ("### Checks\n- Update the unit tests for the new relay", '"Checks"'),
        ("### Relay\n- Research: Investigate quieter relays", '"Relay"'),
    ],
)
def test_what_a_spec_with_no_labels_leaves_out_is_named(read, more, named):
    spec = read(f"# Kiln\n## Requirements\n- The kiln heats slowly\n{more}", "conductor/tracks/a/spec.md")
    assert {each.text for each in spec.requirements} - {"It must lock"} == {"The kiln heats slowly"}
    assert [each.label for each in spec.passed_over] == [named]


@pytest.mark.parametrize("caption", ["**Example:**", "**New text:**"])
def test_an_item_that_only_shows_code_belongs_to_the_one_above(read, caption):
    text = (
        f"## Requirements\n- The kiln reads its schedule from a file\n- {caption}\n  ```\n  peak: 900\n  ```"
    )
    (requirement,) = read(text, "conductor/tracks/a/spec.md").requirements
    assert [each.text for each in requirement.examples] == ["peak: 900"]
