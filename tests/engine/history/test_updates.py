"""Only a real update clears a test's lag."""

import ast
import random
import re

import pytest
from specloop.engine.languages.python.citations.checks import checks_digest

TESTS = "tests/test_cart.py"
SOURCE = """\
@pytest.mark.parametrize("price", [50, 60])
def test_cap(price, member_cart):
    result = discount(member_cart, price)
    for line in result.lines:
        check(line)
    with pytest.raises(ValueError) as refusal:
        discount(member_cart, -1)
    assert result.percent == 30
    assert refusal.match("negative")
"""
IDLE_EDITS = [
    (r"(?m)^(    \w+) = discount", r"\1: Discount = discount"),
    (r"\bresult\b", "got"),
    (r"\bline\b", "row"),
    (r"\bprice\b", "cents"),
    (r"\brefusal\b", "error"),
    (r"def ", "@pytest.mark.skip\ndef "),
    (r"def ", "@pytest.mark.xfail(reason='later')\ndef "),
    (r"def ", "@unittest.skipIf(SLOW, 'slow')\ndef "),
    (r"\]\)\n", "], ids=['low', 'high'])\n"),
    (r"\[50,", "[pytest.param(50, marks=pytest.mark.skip),"),
    (r"_cart\):", "_cart, tmp_path):"),
    (r"(?m)^    for", "    print('here')\n    for"),
    (r"(?m)^    for", "    if CI:\n        pytest.skip('later')\n    for"),
    (r"(?m)^    with", "    import os\n    unused = 1\n    assert True\n    with"),
    (r"(?m)(match\(.*\))$", r"\1, 'a message'"),
    (r"(\w+\.percent) == (\w+)", r"\2 == \1"),
    (r"(?s)(    for.*)\b(3\d)\b", r"    cap = \2\n\1cap"),
    (r"(    assert \w.*\n)(    assert .*\n)\Z", r"\2\1"),
]
UPDATES = [
    ("30", "35"),
    ("==", "<="),
    ("60", "70"),
    ("ValueError", "KeyError"),
    ("member_cart", "guest_cart"),
    (".percent", ".amount"),
    ("negative", "below"),
    ("check(", "verify("),
]


def digest(source):
    return checks_digest(ast.parse(source).body[0])


@pytest.mark.requirement("LAG-2")
@pytest.mark.parametrize("seed", range(20))
def test_idle_edits_in_any_order_change_no_check_and_hide_no_update(seed):
    chance, source = random.Random(seed), SOURCE
    for pattern, replacement in chance.sample(IDLE_EDITS, 10):
        source = re.sub(pattern, replacement, source)
        assert digest(source) == digest(SOURCE), source
    assert source != SOURCE
    assert len({digest(source), *(digest(source.replace(*each)) for each in UPDATES)}) == len(UPDATES) + 1


def test_the_digest_is_pinned():
    """It is stored in users' locks."""
    assert digest(SOURCE) == "a13ec3e5cf7a015e143a"


@pytest.mark.requirement("LAG-12")
@pytest.mark.parametrize("seed", range(3))
def test_a_test_is_current_only_if_it_was_written_for_the_spec_as_it_is(repo, seed):
    """Each test asserts the cap that its author saw, so the files alone say whether it is stale."""
    chance, caps, written = random.Random(seed), [30], []

    def spec():
        return {"spec.md": repo.spec({"FR-001": f"The cart MUST cap a discount at {caps[-1]}%."})}

    def test(price, cap):
        written.append((price, cap))
        name, mark = f"got_{repo.day}", chance.choice(["", "@pytest.mark.skip\n"])
        return {TESTS: f"{mark}def test_fr001():\n    {name} = cap({price})\n    assert {name} == {cap}\n"}

    def reword():
        caps.append(caps[-1] + 1)
        repo.commit(spec())

    repo.commit(spec() | test(50, 30))
    actions = ["update", "idle", "revert", "restore", "rebase", "cherry-pick"]
    for action in chance.sample(actions, len(actions)):
        reword()
        if action == "update":
            repo.commit(test(repo.day, caps[-1]))
        elif action == "idle":
            repo.commit(test(*written[-1]))
        elif action in ("revert", "restore"):
            repo.commit(test(repo.day, caps[-1]) if action == "revert" else {TESTS: None})
            repo.commit(test(*chance.choice(written[:-1] or written)))
        else:
            repo.git("switch", "-qc", action)
            commit = repo.commit(test(repo.day, caps[-1]))
            repo.git("switch", "-q", "main")
            reword()
            repo.day += 1
            if action == "rebase":
                repo.git("rebase", "-q", "main", action)
                repo.git("switch", "-qC", "main")
            else:
                repo.git("cherry-pick", commit)
        assert [each.stale for each in repo.facts().cited] == [written[-1][1] != caps[-1]], action


def test_an_update_that_is_rebased_with_its_rewording_stays_current(cart):
    cart.git("switch", "-qc", "side")
    cart.edit("spec.md", "30%", "35%")
    cart.edit(TESTS, "== 30", "== 35")
    cart.git("switch", "-q", "main")
    cart.commit({"notes.txt": ""})
    cart.git("rebase", "-q", "main", "side")
    assert cart.lag()["FR-001"] == "current"


def test_undoing_both_the_rewording_and_the_update_leaves_the_test_current(cart):
    for old, new in (("30", "35"), ("35", "30")):
        cart.edit("spec.md", f"{old}%", f"{new}%")
        cart.edit(TESTS, f"== {old}", f"== {new}")
    assert cart.lag()["FR-001"] == "current"
