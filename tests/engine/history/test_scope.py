"""--since, --spec and --id"""

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.history.since import changes_in
from specloop.engine.spec.reader import parse_spec
from specloop.engine.spec.selection import select

CART, AUTH = "specs/001-cart/spec.md", "specs/002-auth/spec.md"
SPECS = [parse_spec(path, b"- **FR-001**: It adds.\n- **FR-002**: It sums.\n") for path in (CART, AUTH)]


@pytest.mark.parametrize("pattern", [CART, "./specs/001-cart/", "specs/*cart/*", "001-cart", "001", "cart"])
def test_a_spec_has_several_names(pattern):
    assert select(SPECS, [pattern], []) == {(CART, "FR-001"), (CART, "FR-002")}


def test_ids_are_chosen_within_the_specs():
    assert len(select(SPECS, [], [])) == 4
    assert select(SPECS, [], ["fr-2"]) == {(CART, "FR-002"), (AUTH, "FR-002")}
    assert select(SPECS, ["auth"], ["FR-002"]) == {(AUTH, "FR-002")}
    assert select(SPECS, [], ["cart#FR-001,auth#FR-002"]) == {(CART, "FR-001"), (AUTH, "FR-002")}


@pytest.mark.parametrize(
    ("patterns", "ids", "hint"),
    [
        (["001-crat"], [], "Did you mean 001-cart"),
        ([], ["FT-002"], "Did you mean FR-002"),
        ([""], [], "No spec"),
    ],
)
def test_a_name_that_fits_nothing_is_an_error(patterns, ids, hint):
    with pytest.raises(InputError, match=hint):
        select(SPECS, patterns, ids)


def test_changes_count_from_where_the_branch_began(cart):
    cart.commit({"shop.py": "a = 1\n", "old.py": "b = 1\n", "same.py": "c = 1\n"})
    cart.git("branch", "work")
    cart.edit("spec.md", "be refused", "be ignored")
    cart.git("switch", "-q", "work")
    cart.edit("spec.md", "30%", "35%")
    cart.write({"shop.py": "a = 2\n", "old.py": None, "new.py": "", "same.py": b"c = 1\r\n"})
    changed = changes_in(cart.timeline(), "main")
    assert changed.requirements == {("spec.md", "FR-001")}
    assert changed.files == {"spec.md", "shop.py", "old.py", "new.py"}


def test_check_leaves_out_what_is_older_or_not_chosen(cart):
    cart.edit("spec.md", "30%", "35%")
    assert cart.run("check", "--since", "HEAD") == 0
    assert cart.run("check", "--since", "HEAD~1") == 1
    assert [cart.run("check", "--id", f"FR-00{n}") for n in (1, 2, 3, 4)] == [1, 0, 3, 2]
    assert cart.run("check", "--spec", "spec.md") == 1
    cart.replace("spec.md", "- **FR-002**: Every receipt MUST list its lines in order.\n", "")
    rows = cart.json("check", "--since", "HEAD")["requirements"]
    assert (cart.status, [(row["id"], row["state"]) for row in rows]) == (1, [("FR-002", "orphaned")])


def test_a_ref_that_is_not_there_is_named(cart, tmp_path):
    assert cart.run("check", "--since", "nope") == 2
    assert "git knows no commit 'nope'" in cart.err
    cart.git("branch", "old")
    cart.commit()
    cart.git("clone", "-q", "--depth", 1, "--no-single-branch", cart.root.as_uri(), tmp_path / "clone")
    clone = cart.at(tmp_path / "clone")
    for ref in ("HEAD~1", "origin/old"):
        assert clone.run("check", "--since", ref) == 2
        assert "git fetch --unshallow" in clone.err
