import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.core.spec import SpecSettings
from specloop.engine.spec.combine import combine
from specloop.engine.spec.tables import why_no_requirement

ROWS = {"R-1": "It adds, always.", "R-2": "It subtracts two numbers."}


@pytest.mark.parametrize(
    "text",
    [
        'ID,Requirement\nR-1,"It adds, always."\nR-2,It subtracts two numbers.',
        "Calculator;;\n;;\nPrio;Nr.;Anforderung\n"
        "1;R-1;It adds, always.\n\n2;R-2;It subtracts two numbers.\n;;",
        "sep=;\nkey;text\nR-1;It adds, always.\nR-2;It subtracts two numbers.",
        'Req ID\tDescription\nR-1\t"It adds,\nalways."\nR-2\tIt subtracts two numbers.',
        "R-1;It adds, always.\nR-2;It subtracts two numbers.",
    ],
)
def test_spreadsheets(found, text):
    assert found(text, "specs/rules.csv") == ROWS


def test_a_row_keeps_its_lines_status_and_criteria(read):
    text = 'ID,Requirement,Acceptance,Status\nR1,"It\nadds",1+1 is 2,Approved\nR2,It faxes,,Obsolete'
    assert [(e.line, e.end_line, e.text, e.status) for e in read(text, "a.csv").requirements] == [
        (2, 3, "It adds: 1+1 is 2", "active"),
        (4, 4, "It faxes", "retired"),
    ]


@pytest.mark.parametrize(
    ("row", "cause"), [("R1,It adds, always", "more cells"), ('R1,"It adds', "a quotation mark")]
)
def test_a_broken_row_is_refused(read, row, cause):
    with pytest.raises(InputError, match=rf"a\.csv:2: {cause}"):
        read(f"ID,Requirement\n{row}\nR2,It subtracts", "a.csv")


@pytest.mark.parametrize("text", ["name,price\nmug,200", "ID,Priority\nR1,High\nR2,Low"])
def test_data_is_not_requirements(found, text):
    assert found(text, "a.csv") == {}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("ID,Requirement,Priority\nR1,,High\nR2, ,Low", 1, "the column 'Requirement' is empty"),
        ("Shop rules\n\nID;Description\nR1\nR2;", 3, "the column 'Description' is empty"),
        ("Requirement\n", 1, "the column 'Requirement' is empty"),
        ("ID,Priority\nR1,High\nR2,Low", 1, "no column holds their wording"),
        ("\nR1,High\nR2,Low", 2, "no column holds their wording"),
        ("name,price\nmug,200", 1, "no column holds their wording"),
    ],
)
def test_a_spreadsheet_without_requirements_is_explained(found, text, line, cause):
    assert found(text, "a.csv") == {}
    assert why_no_requirement("a.csv", text).startswith(f"a.csv:{line}: no requirement found: {cause}")


def test_markdown_table_with_bars_and_a_gap(found):
    text = "| ID | Rule |\n|--|--|\n| R1 | Splits on `a|b` |\n\n| R2 | Joins with \\| |"
    assert found(text) == {"R1": "Splits on `a|b`", "R2": "Joins with |"}


FEATURE = """
    @shop
    Feature: Cart
      Background:
        Given a shop

      @FR-001
      Scenario: One mug
        When I add a mug
        Then the receipt says
          '''
          mug 200
          '''

      Rule: Limits
        Scenario Outline: Too many
          When I add <n> mugs
          Examples:
            | n  |
            | 99 |
"""


def test_scenarios_are_requirements(read):
    first, second = read(FEATURE, "features/cart.feature").requirements
    assert (first.id, first.line, first.end_line) == ("FR-001", 7, 12)
    assert (second.id, second.text, second.end_line) == ("too-many", "Too many: When I add <n> mugs", 19)
    assert (first.examples[0].name, first.examples[0].tags) == ("One mug", ["shop", "FR-001"])


def test_padding_is_no_change_to_a_scenario_but_a_value_is(read):
    prints = [
        read(FEATURE.replace("| 99 |", row), "a.feature").requirements[1].fingerprint
        for row in ("| 99 |", "|99    |", "| 98 |")
    ]
    assert prints[0] == prints[1] != prints[2]


def test_broken_gherkin_names_its_line(read):
    with pytest.raises(InputError, match=r"a\.feature:4: not valid Gherkin: got 'oops'"):
        read("Feature: A\n  Scenario: B\n    Given c\n    oops", "a.feature")


def test_a_tagged_scenario_is_its_requirements_example(read):
    alone = read("- **FR-1**: A mug costs 200.")
    spec, feature = combine([alone, read(FEATURE, "features/cart.feature")])
    assert [each.id for each in feature.requirements] == ["too-many"]
    assert [(e.feature, e.line) for e in spec.requirements[0].examples] == [("features/cart.feature", 7)]
    edited, _ = combine([alone, read(FEATURE.replace("200", "250"), "features/cart.feature")])
    assert len({each.requirements[0].fingerprint for each in (alone, spec, edited)}) == 3


@pytest.mark.parametrize(
    ("feature", "tests", "examples"),
    [("cart", [], [1, 0]), ("cart", ["features/**"], [0, 1]), ("other", [], [0, 0])],
)
def test_a_tag_that_fits_two_specs(read, feature, tests, examples):
    cart = read("- **FR-001**: It sums.", "specs/001-cart/spec.md")
    mail = read("- **FR-001**: It sends.", "specs/002-mail/spec.md", SpecSettings(tests=tests))
    *specs, _ = combine([cart, mail, read(FEATURE, f"features/{feature}.feature")])
    assert [len(spec.requirements[0].examples) for spec in specs] == examples
