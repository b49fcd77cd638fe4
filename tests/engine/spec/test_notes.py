"""What is passed over, or has no effect, is said."""

import subprocess

import pytest
from specloop.engine.spec.project import load_project

RULES = "## Requirements\n- **FR-001**: The kiln MUST heat.\n- **FR-002**: The kiln MUST cool.\n"
LIVING = "## Requirements\n### Requirement: Door lock\nThe door SHALL lock.\n"


@pytest.fixture
def notes(tree):
    return lambda files: load_project(tree(files)).notes


@pytest.mark.requirement("READ-13")
@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("- **FR-XXX**: The kiln MUST beep.", "FR-XXX"),
        ("- fr-3: The kiln MUST beep.", "fr-3"),
        ("- **FR 3**: The kiln MUST beep.", "FR 3"),
        ("- **FR-003**:", "FR-003"),
        ("## Hardware\n- **FAN-1**: The fan must spin.", "FAN-1"),
    ],
)
def test_a_labelled_line_that_is_passed_over_is_reported(notes, line, label):
    (note,) = notes({"spec.md": RULES + line})
    assert f"labelled, but not read as requirements: {label} (line " in note


@pytest.mark.parametrize(
    "line",
    [
        "- **V2.0**: It must be out by May.",
        "- **SOC2**: Not for this release.",
        "- PBKDF2: keys must be stretched.",
        "## Dependencies\n- **SPEC-004**: It must be finished first.",
        "## Success Criteria\n- **SC-001**: Nine in ten firings must succeed.",
        "## Summary\n- **FR-001**: Heating.\n- **FR-002**: Cooling.",
    ],
)
def test_what_was_never_meant_as_a_requirement_gets_no_note(notes, line):
    assert notes({"spec.md": RULES + line}) == []


@pytest.mark.requirement("READ-13")
@pytest.mark.parametrize(
    "delta",
    [
        "## MODIFIED Requirements\n### Requirement: {}\nThe door SHALL ring.",
        "## REMOVED Requirements\n### Requirement: {}",
        "## RENAMED Requirements\n- FROM: `### Requirement: {}`\n- TO: `### Requirement: Bolt`",
    ],
)
def test_a_delta_that_matches_nothing_gets_a_note(notes, delta):
    def noted(name):
        change = "openspec/changes/ring/specs/door/spec.md"
        return notes({"openspec/specs/door/spec.md": LIVING, change: delta.format(name)})

    assert noted("Door lock") == []
    assert "'Door latch' matches none in openspec/specs/door/spec.md" in noted("Door latch")[0]


@pytest.mark.requirement("READ-13")
@pytest.mark.parametrize(
    ("sentence", "superseded"),
    [
        ("This supersedes FR-002 of 001-kiln.", ["specs/001-kiln/spec.md#FR-002"]),
        ("It is superseded by FR-002 of 001-kiln.", ["specs/002-fan/spec.md#FR-001"]),
        ("This does not supersede FR-002 of 001-kiln.", []),
        ("The old fan (replaced by a new one) met FR-002 too.", []),
    ],
)
def test_a_sentence_that_supersedes_gets_a_note(notes, sentence, superseded):
    later = f"## Requirements\n- **FR-001**: The fan MUST run. {sentence}"
    found = notes({"specs/001-kiln/spec.md": RULES, "specs/002-fan/spec.md": later})
    assert [each.split()[3] for each in found] == superseded


@pytest.mark.parametrize(
    "above", ["| Kiln requirements | | |", "| Identity | Requirement | Requirement |", "| What | | When |"]
)
def test_a_table_keeps_its_header_under_a_title_or_groups(read, above):
    rows = "| ID | Requirement | Status |\n| K-1 | The kiln shall heat. | Done |\n| K-2 | It shall ring. | Dropped |"
    as_csv = "\n".join(row.strip("|").replace("|", ",") for row in f"{above}\n{rows}".split("\n"))
    for spec in (read(f"{above}\n|-|-|-|\n{rows}"), read(as_csv, "spec.csv")):
        assert [(each.id, each.text, each.status) for each in spec.requirements] == [
            ("K-1", "The kiln shall heat.", "active"),
            ("K-2", "It shall ring.", "retired"),
        ]


def test_items_whose_line_ends_are_lost_are_reported(notes):
    damaged = "窑必须加热。\n".encode().decode("gb18030", "replace").replace("\ufffd\n", "?")
    (note,) = notes({"spec.md": f"{RULES}- **FR-003**: {damaged}- **FR-004**: It MUST beep."})
    assert note.startswith("spec.md:4: 1 list item read as part of the line before.")
    assert "wrong encoding" in note


def test_a_labelled_document_in_an_unusual_place_is_named(notes):
    fans = "".join(f"- **REQ-{number}**: The fan must spin.\n" for number in range(3))
    (note,) = notes(
        {"spec.md": RULES, "docs/fan-srs.md": fans, "docs/old-spec.md": RULES, "docs/blog.md": fans}
    )
    assert note.startswith("Not read, though it looks like a spec: docs/fan-srs.md. ")


def test_a_second_prd_is_named_though_its_ids_are_taken_or_missing(notes):
    fans = "".join(f"- FR-00{number}: Fan {number} spins.\n" for number in (1, 2, 3))
    lids = "## Functional Requirements\n- A lid lifts\n- A lid shuts\n- A lid locks"
    (note,) = notes({"spec.md": RULES, "docs/fan-prd.md": fans, "lid_prd.md": lids})
    assert ": docs/fan-prd.md, lid_prd.md. " in note


def test_shaping_notes_without_a_spec_are_named(notes):
    (note,) = notes({f"agent-os/specs/{name}": RULES for name in ("a/spec.md", "a/shape.md", "b/shape.md")})
    assert ": agent-os/specs/b/shape.md. " in note


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("## Door\nIt is heavy. The door must lock.", [('"Door"', 5)]),
        ("## Tür\nDie Tür muss schließen.", [('"Tür"', 5)]),
        (
            "## Panel Behaviour\n### Idle\n- It shows the time\n### Hot\n- It shows the heat",
            [('"Panel Behaviour"', 6)],
        ),
        ("- It beeps at the end of a firing", [('"Requirements"', 4)]),
        ("## Door\n- It is made of steel", []),
        ("## Dependencies\n- The gas main must be laid first", []),
        ("## Out of scope\n- The kiln must fly", []),
        ("## Door\n**Why this priority**: Safety. Potters must not get burnt.", []),
        ("## Scope\nAll Must-Have features come first.", []),
        ("## Success Criteria\n- **SC-001**: Nine in ten firings must succeed.", []),
    ],
)
def test_unlabelled_rules_among_labelled_ones_are_named(read, text, named):
    assert [(each.label, each.line) for each in read(RULES + text).passed_over if each.may_bind] == named


@pytest.mark.parametrize(
    ("path", "is_named"),
    [
        ("docs/_spec/v1/requirements.md", True),
        ("assets/requirements.csv", True),
        ("design/kiln-spec.md", True),
        ("docs/需求说明.md", True),
        (".tool/specs/fan/requirements.md", True),
        (".planning/PRD-fan.md", True),
        (".tool/write-spec.md", False),
        ("docs/spec-review.md", False),
        ("tests/data/fan-spec.md", False),
        ("fan/specs/fan.md", False),
    ],
)
def test_a_spec_is_named_wherever_git_has_it(tree, path, is_named):
    root = tree({"spec.md": RULES, path: "The fan must spin. The lid must lift. The bell must ring."})
    subprocess.run(["git", "init", "-q", root], check=True)
    assert [path in note for note in load_project(root).notes] == [True] * is_named


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Restart the editor after a change.", 0),
        ("The fan must spin.", 1),
        ("## Rules\n- The fan spins.", 1),
        ("---\ntargets: [fan.py]\n---\nThe fan spins.", 1),
    ],
)
def test_jottings_beside_spec_kits_folders_are_notes(tree, text, count):
    project = load_project(tree({"specs/001-kiln/spec.md": RULES, "specs/fan.md": text}))
    assert len(project.specs[1].requirements) == count
    assert [note.startswith("specs/fan.md: read as notes") for note in project.notes] == [True] * (not count)


def test_the_unmatched_deltas_of_a_file_share_one_note(tree):
    removed = "".join(f"### Requirement: {name}\nIt must go.\n" for name in ("Bolt", "Bell", "Lamp"))
    change = f"## REMOVED Requirements\n{removed}## ADDED {LIVING[3:]}"
    project = load_project(tree({"openspec/changes/trim/specs/door/spec.md": change}))
    (note,) = project.notes
    assert note.endswith("'Bolt' matches none in openspec/specs/door/spec.md. Nor do those on lines 4, 6.")
    assert project.specs[0].passed_over == []


def test_a_report_on_a_story_gets_no_note(notes):
    report = "# Story 1.3: The door - Validation Report\nAll is well."
    assert notes({"spec.md": RULES, "docs/stories/1.3_validation.md": report}) == []


@pytest.mark.parametrize(("kind", "count"), [("sys", 1), ("test", 0)])
def test_a_page_of_needs_that_gives_no_requirement_is_named(notes, kind, count):
    needs = [f".. {kind}:: Part\n   :id: P_{it}\n\n   The {it} locks.\n" for it in ("door", "lid", "vent")]
    found = notes({"spec.md": RULES, "docs/requirements/parts/kiln.rst": "\n".join(needs)})
    assert ["docs/requirements/parts/kiln.rst" in each for each in found] == [True] * count
