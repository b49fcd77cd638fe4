import random
import textwrap
from dataclasses import dataclass, replace

import pytest
from specloop.engine.spec.lineage import match
from specloop.engine.spec.reader import parse_spec

FORMATS = ["spec-kit", "kiro", "openspec", "numbered", "bulleted", "prose", "table", "csv", "gherkin"]
NOUNS = ["cart", "order", "refund", "coupon", "invoice", "parcel", "`line_item`", "gift-wrapped box"]
VERBS = ["keep", "round", "reject", "re-send", "log"]


@dataclass(frozen=True)
class Rule:
    """Made from few words, so that a spec's rules are as alike as real ones, and more."""

    name: str
    noun: str
    verb: str
    other: str
    percent: int
    negated: bool = False
    result: int = 1

    def wording(self, draw):
        shall = draw.choice(["SHALL", "**SHALL**", "shall"]) + " not" * self.negated
        quoted = draw.choice(['"{}"', "“{}”"]).format(self.name)
        return f"The {self.noun} {shall} {self.verb} each {self.other} marked {quoted} above {self.percent}%."


def rules(draw):
    return [
        Rule(f"k{number}", draw.choice(NOUNS), draw.choice(VERBS), draw.choice(NOUNS), draw.choice([10, 30]))
        for number in range(draw.randint(4, 25))
    ]


def written(form, rules, draw, name="a"):
    """Wrapping, emphasis, order and numbering are drawn afresh each time."""
    rules = draw.sample(rules, len(rules))
    width, first = draw.randint(25, 120), draw.randint(1, 5)
    blocks = {
        "table": ["| ID | Requirement |\n|--|--|"],
        "csv": ["ID;Requirement"],
        "gherkin": ["Feature: Shop"],
    }.get(form, ["# Shop\n"])
    for number, rule in enumerate(rules, first):
        text = rule.wording(draw)
        mark = {"spec-kit": f"- **FR-{number:03}**: ", "numbered": f"{number}. ", "bulleted": "- "}.get(
            form, ""
        )
        if form == "kiro":
            group, position = divmod(number - first, 3)
            blocks += [] if position else [f"### Requirement {group + first}\n#### Acceptance Criteria"]
            mark = f"{position + 1}. "
        if form in ("table", "csv"):
            blocks.append(f"| R{number} | {text} |" if form == "table" else f"R{number};{text}")
        elif form == "gherkin":
            step = rule.wording(random.Random(0))
            blocks.append(f"Scenario: {rule.name}\n{' ' * draw.randint(0, 6)}Then {step}\n| {rule.result} |")
        else:
            blocks += [f"### Requirement: Rule {rule.name}"] if form == "openspec" else []
            indent = "   " if mark else ""
            blocks.append(textwrap.fill(mark + text, width, subsequent_indent=indent, break_long_words=False))
            blocks.append(textwrap.indent(f"```\n>>> run()\n{rule.result}\n```\n", indent))
    suffix = {"csv": "csv", "gherkin": "feature"}.get(form, "md")
    return parse_spec(f"specs/{name}.{suffix}", "\n".join(blocks).encode()).requirements


def name_of(requirement):
    return next(word for word in requirement.text.split() if word[0] in '"“').strip('"“”')


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.requirement("READ-7")
def test_rewrapping_reordering_renumbering_and_renaming_change_nothing(form):
    for seed in range(25):
        draw = random.Random(seed)
        spec = rules(draw)
        links = match(written(form, spec, draw), written(form, spec, draw, draw.choice("ab")))
        assert len(links) == len(spec), seed
        assert {link.change for link in links} <= {None, "moved"}, seed
        assert all(name_of(link.old) == name_of(link.new) for link in links), seed


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.requirement("READ-7")
def test_each_planted_edit_is_exactly_one_change(form):
    edits = [{"percent": 35}, {"negated": True}] + [{"result": 2}] * (form not in ("table", "csv"))
    for seed in range(25):
        draw = random.Random(seed)
        spec = rules(draw)
        planted = draw.sample(spec, draw.randint(1, 3))
        edited = [replace(rule, **draw.choice(edits)) if rule in planted else rule for rule in spec]
        links = match(written(form, spec, draw), written(form, edited, draw, draw.choice("ab")))
        news = [link for link in links if link.change not in (None, "moved")]
        assert [link.change for link in news] == ["changed"] * len(planted), seed
        assert {(name_of(e.old), name_of(e.new)) for e in news} == {(e.name, e.name) for e in planted}, seed


@pytest.fixture
def changes(read):
    def changes(before, after):
        old, new = (
            [each for path, text in files.items() for each in read(text, path).requirements]
            for files in (before, after)
        )
        return [
            (link.change, link.old and f"{link.old.spec}#{link.old.id}", link.new and link.new.id)
            for link in match(old, new)
            if link.change
        ]

    return changes


def test_a_label_outlasts_any_rewording_but_a_position_does_not(changes):
    old, new = "Carts are emptied nightly.", "Prices include all taxes."
    assert changes({"a": f"- R1: {old}"}, {"a": f"- R1: {new}"}) == [("changed", "a#R1", "R1")]
    assert changes({"a": f"1. {old}"}, {"a": f"1. {new}"}) == [("added", None, "1"), ("removed", "a#1", None)]


def test_a_label_that_passes_to_another_requirement_is_not_followed(changes):
    before = "- R1: Carts are emptied nightly.\n- R2: Refunds take ten days."
    after = "- R1: Refunds take ten days.\n- R2: Prices include all taxes."
    assert changes({"a": before}, {"a": after}) == [
        ("moved", "a#R2", "R1"),
        ("added", None, "R2"),
        ("removed", "a#R1", None),
    ]


def test_ids_of_unrelated_specs_are_not_identity(changes):
    assert changes({"a": "- R1: Carts are emptied."}, {"b": "- R1: Mail is sent."}) == [
        ("added", None, "R1"),
        ("removed", "a#R1", None),
    ]


def test_a_rewritten_requirement_follows_its_renamed_file(changes):
    kept = "- R1: Carts are emptied nightly.\n"
    assert changes(
        {"a": f"{kept}- R2: Refunds take days."}, {"b": f"{kept}- R2: Money is back in a week."}
    ) == [
        ("moved", "a#R1", "R1"),
        ("changed", "a#R2", "R2"),
    ]


def test_archiving_a_delta_changes_the_living_requirement(changes):
    old, new = (f"### Requirement: Cap\nThe cap SHALL be {percent}%.\n" for percent in (30, 35))
    added = "### Requirement: Wrap\nGifts SHALL be wrapped.\n"
    proposed = {"living": old, "delta": f"## ADDED Requirements\n{added}## MODIFIED Requirements\n{new}"}
    assert changes({"living": old}, proposed) == [("added", None, "wrap"), ("added", None, "cap")]
    assert changes(proposed, {"living": new + added}) == [
        ("changed", "living#cap", "cap"),
        ("moved", "delta#wrap", "wrap"),
        ("removed", "delta#cap", None),
    ]


def test_a_new_openspec_name_is_a_move_and_an_edited_scenario_a_change(changes):
    text = "### Requirement: Cap\nIt SHALL cap.\n#### Scenario: Big\n- **WHEN** it is 99"
    assert changes({"a": text}, {"a": text.replace("Cap", "Limit")}) == [("moved", "a#cap", "limit")]
    assert changes({"a": text}, {"a": text.replace("99", "98")}) == [("changed", "a#cap", "cap")]
    assert changes({"a": text}, {"a": text.replace("**", "").replace("is 99", "is\n  99")}) == []
