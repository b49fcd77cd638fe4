"""ack --spec-outdated and ack --test"""

import pytest
from specloop.engine.core.header import WrittenFor, header_for

GENERATED = "tests/spec/test_fr_003.py"


def test_a_spec_is_out_of_date_until_it_is_edited_or_that_is_undone(cart):
    assert cart.run("ack", "FR-001", "--spec-outdated", "--note", "it is 40% now") == 0
    assert cart.facts().out_of_date == {("spec.md", "FR-001")}
    for command in ("check", "lag"):
        assert cart.run(command) == 0
        assert "FR-001  the spec is said to be out of date: it is 40% now" in cart.out
        assert cart.json(command)["out_of_date"] == [
            {"spec": "spec.md", "id": "FR-001", "note": "it is 40% now"}
        ]
    assert cart.run("ack", "FR-001", "--undo") == 0
    assert not cart.facts().out_of_date

    cart.run("ack", "FR-001", "--spec-outdated")
    cart.edit("spec.md", "FR-001", "FR-004")
    assert cart.facts().out_of_date == {("spec.md", "FR-004")}
    cart.edit("spec.md", "30%", "40%")
    assert not cart.facts().out_of_date


def test_an_approval_lasts_until_the_file_changes(cart):
    header = header_for(WrittenFor("spec.md", "FR-003", "0" * 16), "Coupons.")
    cart.commit({GENERATED: header + "def test_a():\n    assert f(1)\n\n\ndef test_b():\n    assert f(2)\n"})
    assert cart.run("ack", "--test", f"{GENERATED}::test_a[case]") == 0
    cart.replace(GENERATED, "f(1)", "f( 1 )")
    assert cart.facts().approved == {f"{GENERATED}::test_a"}
    cart.replace(GENERATED, "f(2)", "f(3)")
    assert not cart.facts().approved

    cart.run("ack", "--test", GENERATED)
    cart.run("ack", "--test", f"{GENERATED}::test_a", "--undo")
    assert cart.facts().approved == {f"{GENERATED}::test_b"}
    assert cart.run("ack", "--test", f"{GENERATED}::test_c") == 2
    assert "It has: test_a, test_b" in cart.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["FR-001", "--undo"], "nothing to undo"),
        (["--all", "--spec-outdated"], "Name the requirements"),
        (["FR-001", "--note", "x"], "--note goes with"),
        (["FR-001", "--test", GENERATED], "--test goes alone"),
        (["--test", "tests/test_cart.py::test_cap"], "needs no approval"),
        (["--test", "../outside.py::test_a"], "no such file"),
    ],
)
def test_a_slip_is_named_and_writes_nothing(cart, arguments, message):
    assert cart.run("ack", *arguments) == 2
    assert message in cart.err
    assert not (cart.root / "specloop.lock").exists()
