"""sphinx-needs, StrictDoc and Doorstop."""

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.spec.project import load_project

RST = """
    Kiln
    ====

    .. req:: Lock the door
       :id: KILN_LOCK
       :status: open

       The door shall lock above 200 degrees.

       .. spec:: Bolt
          :id: KILN_BOLT
          :status: rejected

          The bolt shall be steel.

    .. test:: Pull the handle
       :id: T_PULL

       The tester shall pull it.

    .. code-block:: rst

       .. req:: Only an example
          :id: KILN_SAMPLE
"""
MYST = """
    # Kiln

    ```{req} Lock the door
    :id: KILN_LOCK

    The door shall lock above 200 degrees.
    ```

    :::{spec} Bolt
    ---
    id: KILN_BOLT
    status: rejected
    ---
    The bolt shall be steel.
    :::
"""
SDOC = """
    [DOCUMENT]
    TITLE: Kiln

    [[SECTION]]
    TITLE: Door

    [TEXT]
    STATEMENT: Potters shall find this part dull.

    [REQUIREMENT]
    UID: KILN_LOCK
    TITLE: Lock the door
    STATEMENT: >>>
    The door shall lock
    above 200 degrees.
    <<<
    RATIONALE: Burns.

    [REQUIREMENT]
    UID: KILN_BOLT
    STATUS: Deleted
    TITLE: Bolt
    STATEMENT: The bolt shall be steel.

    [[/SECTION]]
"""
STRICTDOC_MARKDOWN = """
    # Kiln

    **UID**: KILN_DOCUMENT

    ## Lock the door

    **UID**: KILN_LOCK \\
    **Status**: Active

    The door shall lock
    above 200 degrees.

    **Rationale**: Burns.

    ## Parts

    **Type**: SECTION

    **Type**: REQUIREMENT \\
    **UID**: KILN_BOLT \\
    **Title**: Bolt \\
    **Status**: Deleted

    **Statement**:

    The bolt shall be steel.
"""
FILES = {
    "docs/kiln.rst": RST,
    "docs/kiln.md": MYST,
    "docs/kiln.sdoc": SDOC,
    "specs/kiln.md": STRICTDOC_MARKDOWN,
}


@pytest.mark.requirement("READ-11")
@pytest.mark.parametrize("path", FILES)
def test_items_are_found_with_their_own_ids_and_states(tree, path):
    (spec,) = load_project(tree({path: FILES[path], "docs/guide.rst": "It must be plugged in."})).specs
    assert [(each.id, each.status, each.text) for each in spec.requirements] == [
        ("KILN_LOCK", "active", "Lock the door: The door shall lock above 200 degrees."),
        ("KILN_BOLT", "retired", "Bolt: The bolt shall be steel."),
    ]


@pytest.mark.parametrize("path", FILES)
def test_only_an_items_wording_is_its_meaning(read, path):
    def fingerprint(old, new):
        return read(FILES[path].replace(old, new), path).requirements[0].fingerprint

    same = {fingerprint("Burns", "Safety"), fingerprint("open", "done"), fingerprint("steel", "brass")}
    assert len(same) == 1
    assert fingerprint("200", "150") not in same


def test_a_strictdoc_text_that_never_ends_is_refused(read):
    with pytest.raises(InputError, match=r"kiln.sdoc:13: this >>> is never closed"):
        read(SDOC.replace("<<<", ""), "kiln.sdoc")


@pytest.mark.requirement("READ-11")
def test_doorstop_items(tree):
    files = {
        "reqs/.doorstop.yml": "settings: {prefix: REQ}",
        "reqs/REQ001.yml": "active: true\nnormative: false\ntext: About the door",
        "reqs/REQ002.yml": "active: true\nheader: Lock\ntext: |\n  The door shall lock.",
        "reqs/REQ003.yml": "active: false\ntext: The door shall ring.",
        "reqs/REQ004.md": "---\nactive: true\nlevel: 1.4\n---\n# Bolt\n\nThe bolt shall be steel.",
        "reqs/REQ005.yml": "text: [",
        "reqs/tests/.doorstop.yml": "settings: {prefix: TST, parent: REQ}",
        "reqs/tests/TST001.yml": "active: true\ntext: Pull the handle.",
    }
    project = load_project(tree(files))
    assert [(each.id, each.status, each.text) for spec in project.specs for each in spec.requirements] == [
        ("REQ002", "active", "Lock: The door shall lock."),
        ("REQ003", "retired", "The door shall ring."),
        ("REQ004", "active", "Bolt: The bolt shall be steel."),
    ]
    assert [each.partition(": ")[0] for each in project.problems] == ["reqs/REQ005.yml:1"]


def test_the_docs_of_a_component_hold_needs_too(tree):
    pages = ["docs/kiln.rst", "src/door/docs/door.rst"]
    root = tree(dict.fromkeys([*pages, "tests/sample/docs/index.rst"], RST))
    assert [each.path for each in load_project(root).specs] == pages


def test_a_type_that_seldom_binds_is_no_requirement(found):
    texts = ["The caller must free it.", "Opens the door.", "Shuts the door."]
    page = "".join(f".. function_doc:: F\n   :id: F_{at}\n\n   {text}\n\n" for at, text in enumerate(texts))
    assert list(found(f"{page}.. req:: Heat\n   :id: R_1\n\n   It heats.", "docs/api.rst")) == ["R_1"]


def test_components_may_have_doorstop_documents_of_their_own(tree):
    homes = {"reqs": "SYS", "firmware/reqs": "FW", "tests/docs": "DEMO", "examples/fan/reqs": "FAN"}
    files = {f"{home}/.doorstop.yml": "" for home in homes}
    files |= {f"{home}/{name}001.yml": "text: It heats." for home, name in homes.items()}
    assert [each.path for each in load_project(tree(files)).specs] == [
        "firmware/reqs/FW001.yml",
        "reqs/SYS001.yml",
    ]


@pytest.mark.parametrize("rank", ["Must", "should", "Could have"])
def test_a_need_of_any_type_is_a_requirement_if_it_is_ranked(found, rank):
    page = f".. sys:: Door\n   :id: SYS-1\n   :status: {rank}\n\n   The door locks."
    assert found(page, "docs/system.rst") == {"SYS-1": "Door: The door locks."}
