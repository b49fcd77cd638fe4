import re
from html import unescape
from xml.etree.ElementTree import fromstring

import pytest
from specloop.engine.report.page.spec_html import Place, spec_html
from specloop.engine.spec.reader import parse_spec


def marked(path, text):
    """The words under each requirement's mark, and the page."""
    requirements = parse_spec(path, text.encode()).requirements
    places = [Place(n, each.line, each.end_line, each.text) for n, each in enumerate(requirements)]
    html = spec_html(path, text, places)
    words = [[] for _ in places]
    for element in fromstring(f"<div>{html.replace('<hr>', '<hr/>')}</div>").iterfind(
        ".//*[@data-requirement]"
    ):
        words[int(element.get("data-requirement"))] += "".join(element.itertext()).split()
    return [" ".join(each) for each in words], html


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "spec.md",
            "---\ntargets: [a.py]\n---\n# T\n\nIntro.\n\n- **R1**: One\n  - detail\n- **R2**: Two.\n",
            ["R1: One detail", "R2: Two."],
        ),
        (
            "spec.md",
            "# T\n\nTotals are *whole* cents. Carts hold\nten items at most.\n",
            ["Totals are whole cents", "Carts hold ten items at most"],
        ),
        (
            "spec.md",
            "| ID | Requirement |\n|---|---|\n| R1 | It adds. |\n| R2 | It halves. |\n",
            ["R1 It adds.", "R2 It halves."],
        ),
        (
            "spec.md",
            "## Requirements\n\n### Requirement: Wrap\nIt SHALL wrap.\n\n#### Scenario: A\n- **WHEN** x\n- **THEN** y\n",
            ["Requirement: Wrap It SHALL wrap. Scenario: A WHEN x THEN y"],
        ),
        (
            "a.feature",
            "Feature: F\n  Scenario: A\n    Given <x>\n\n  Scenario: B\n    Given y\n",
            ["Scenario: A Given <x>", "Scenario: B Given y"],
        ),
        (
            "spec.txt",
            "It adds two numbers. It never\nfails at all.\n",
            ["It adds two numbers", "It never fails at all"],
        ),
    ],
)
def test_each_requirement_is_marked_where_it_stands(path, text, expected):
    words, html = marked(path, text)
    assert words == expected
    assert "targets" not in html


def test_a_requirement_that_cannot_be_placed_is_still_shown():
    assert 'data-requirement="0">Lost &lt;words&gt;' in spec_html(
        "a.md", "", [Place(0, 9, 9, "Lost <words>")]
    )


@pytest.mark.requirement("OUT-8")
@pytest.mark.parametrize("path", ["spec.md", "spec.txt"])
def test_a_spec_brings_no_markup_of_its_own(path, hostile):
    text = f'# {hostile}\n\n<b onclick=x>a</b> <javascript:x>\n\n- **R1**: {hostile}\n\n```"><i>\n{hostile}\n```\n'
    html = spec_html(path, text, [Place(0, 5, 5, hostile)])
    assert set(re.findall(r"<(\w+)", html)) <= {"h1", "p", "u", "ul", "li", "strong", "pre", "code", "div"}
    assert set(re.findall(r'<\w+ ([\w-]+)="[^"<>]*">', html)) <= {"data-requirement", "class"}
    assert "</script><img src=x onerror=alert(1)>" in unescape(html)


def test_every_requirement_of_real_specs_is_found_in_place(corpus):
    from specloop.engine.base.text import decode

    files = [each for each in (corpus / "specs").glob("*/**/*") if each.suffix in (".md", ".txt", ".feature")]
    assert files
    for file in files:
        words, html = marked(file.name, decode(file.read_bytes()))
        assert all(words) and "<hr>" not in html, file
