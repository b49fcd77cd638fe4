import pytest
from markdown_it import MarkdownIt
from specloop.engine.base.errors import InfrastructureError, InputError
from specloop.engine.core.calls import Usage
from specloop.engine.core.report import Report
from specloop.engine.core.verdict import Verdict
from specloop.engine.report import artifacts
from specloop.engine.report.ending import ending_of
from specloop.engine.spec.project import load_project

SPEC = "- **R1**: The fee is {} cents.\n"


def verdict(requirement, name, reason=None, why=""):
    return Verdict(requirement=requirement, verdict=name, reason=reason, why=why, tests=[])


def report(*verdicts):
    return Report(
        run_id="r", project="p", verdicts=verdicts, models={}, usage=Usage(), sandbox="", sandbox_runs=0
    )


@pytest.fixture
def requirement(tmp_path):
    (tmp_path / "spec.md").write_text(SPEC.format(30))
    return load_project(tmp_path).specs[0].requirements[0]


def test_each_kind_of_outcome_has_a_state_of_its_own(requirement):
    outcomes = [
        *(
            report(verdict(requirement, *each))
            for each in [["verified"], ["passing"], ["violated"], ["unproven", "stale"]]
        ),
        *(InputError(""), InfrastructureError("")),
    ]
    assert [ending_of(each)[:2] for each in outcomes] == [
        *(("Verified", False), ("Inconclusive", False), ("Violated", True), ("Stale", True)),
        *(("BadInput", True), ("InfrastructureFailed", True)),
    ]


def test_words_stay_text_in_an_artifact(requirement):
    words = "a | b <img src=x> ![c](d) **e** `f` &amp;\n# g"
    markdown = MarkdownIt().enable("table")
    page = markdown.render(artifacts.verdicts_page(report(verdict(requirement, "violated", why=words))))
    assert "<td>a | b &lt;img src=x&gt; ![c](d) **e** `f` &amp;amp; # g</td>" in page
    patch = "+a\n ```\n <img src=x>\n"
    assert markdown.parse(artifacts.patch_page("A patch.", patch, "p"))[-1].content == patch
