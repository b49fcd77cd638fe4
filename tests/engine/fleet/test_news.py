import pytest
from markdown_it import MarkdownIt
from specloop.engine.base.errors import InfrastructureError, InputError
from specloop.engine.core.calls import Usage
from specloop.engine.core.report import Report
from specloop.engine.core.verdict import Verdict
from specloop.engine.fleet import pages
from specloop.engine.fleet.ending import ending_of
from specloop.engine.fleet.news import find_news
from specloop.engine.history.timeline import Timeline
from specloop.engine.languages.python.language import PYTHON
from specloop.engine.spec.project import load_project
from specloop.flows.served import served_url, sole_server

SPEC = "- **R1**: The fee is {} cents.\n"
TEST = 'def test_fee():\n    """R1"""\n    assert fee() == {}\n'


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


def test_each_piece_of_news_is_told_once(origin, tmp_path):
    shop, memory = origin("shop"), [None]

    def look(name):
        project = load_project(shop.root)
        timeline = Timeline(project, tmp_path / "home", PYTHON)
        news = find_news(timeline, [verdict(project.specs[0].requirements[0], name)], memory[-1])
        memory.append(news.heard)
        return len(news.violations), sum(each.is_new for each in news.drift), len(news.stale)

    shop.commit({"spec.md": SPEC.format(30), "tests/test_fee.py": TEST.format(30)})
    assert [look(each) for each in ("violated", "violated", "unproven", "violated")] == [(1, 0, 0)] + [
        (0, 0, 0)
    ] * 3
    assert [look("verified"), look("violated")] == [(0, 0, 0), (1, 0, 0)]
    shop.commit({"spec.md": SPEC.format(40)})
    assert look("unproven") == (0, 1, 1)
    shop.git("commit", "--amend", "-qm", "Rebased")
    assert look("unproven") == (0, 0, 0)
    shop.commit({"spec.md": SPEC.format(30)})
    shop.commit({"spec.md": SPEC.format(40), "tests/test_fee.py": TEST.format(40)})
    assert look("passing") == (0, 2, 0)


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
    page = markdown.render(pages.verdicts_page(report(verdict(requirement, "violated", why=words))))
    assert "<td>a | b &lt;img src=x&gt; ![c](d) **e** `f` &amp;amp; # g</td>" in page
    patch = "+a\n ```\n <img src=x>\n"
    assert markdown.parse(pages.patch_page("A patch.", patch, "p"))[-1].content == patch


def test_the_address_of_serve_counts_only_while_it_runs(tmp_path):
    with sole_server(tmp_path) as announce:
        assert served_url(tmp_path) is None
        announce("http://host.invalid/api")
        assert served_url(tmp_path) == "http://host.invalid/api"
        with (
            pytest.raises(InputError, match=r"already running at http://host\.invalid for"),
            sole_server(tmp_path),
        ):
            pass
    assert served_url(tmp_path) is None
