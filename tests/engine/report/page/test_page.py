"""The HTML report, in Chromium with no network."""

import pytest
from specloop.storage.page import write_page

PATIENCE_MS = 300_000  # on a busy machine


@pytest.fixture(scope="module")
def tab(browser, record, tmp_path_factory):
    file = tmp_path_factory.mktemp("page") / "report.html"
    write_page(record.home, file)
    tab = browser.new_context(offline=True, color_scheme="light").new_page()
    tab.mishaps = []
    tab.on(
        "request", lambda request: request.url.startswith(file.as_uri()) or tab.mishaps.append(request.url)
    )
    tab.on("console", lambda message: tab.mishaps.append(message.text))
    for event in ("pageerror", "dialog"):
        tab.on(event, lambda mishap: tab.mishaps.append(mishap))
    tab.set_default_timeout(PATIENCE_MS)
    tab.goto(file.as_uri())
    return tab


@pytest.fixture
def visit(tab):
    def visit(**fields):
        tab.evaluate("fields => { location.hash = address(fields); show(); }", fields)
        return tab

    visit()
    yield visit
    assert tab.mishaps == []


def texts(tab, selector):
    return [" ".join(each.split()) for each in tab.locator(selector).all_inner_texts()]


@pytest.mark.requirement("OUT-3")
def test_the_fleet_leads_to_a_violation_and_its_evidence(visit):
    tab = visit()
    assert texts(tab, ".tile strong") == ["0", "2", "1", "1", "over $2.13"]
    assert texts(tab, "tbody tr")[0].startswith("cart 0 / 3 1 1 1 over $2.00")
    tab.get_by_role("link", name="R2").click()
    tab.wait_for_selector("#evidence h2")
    assert texts(tab, "#evidence dd")[:3] == ["total([])", "0", "499"]
    assert "It was verified at" in tab.inner_text("#evidence")
    tab.keyboard.press("Escape")
    tab.wait_for_selector("#evidence", state="hidden")


@pytest.mark.requirement("OUT-2")
def test_the_map_shows_each_verdict_at_each_revision(visit):
    tab = visit(project="cart")
    cells = tab.eval_on_selector_all(
        "a.row",
        "rows => rows.map(row => [...row.querySelectorAll('.cell')].map(cell => cell.className.slice(5)))",
    )
    assert dict(zip(texts(tab, "a.row .id"), cells, strict=True)) == {
        "R2": ["verified", "violated", "violated"],
        "R3": ["unproven", "ambiguous", "unchecked"],
        "R1": ["verified", "verified reworded", "unchecked"],
    }
    assert texts(tab, "a.row > .pill") == ["✕ violated", "? ambiguous", "· unchecked"]


def test_search_and_filters_narrow_the_map(visit):
    tab = visit(project="cart")
    tab.fill("#search", "RECEIPTS order")
    assert tab.locator("a.row .id").all_text_contents() == ["R3"]
    tab.fill("#search", "")
    tab.get_by_role("button", name="with stale tests").click()
    # The browser lays a new row out later, and until then it has no inner text.
    assert tab.locator("a.row .id").all_text_contents() == ["R1"]
    assert texts(tab, "#found") == ["1 of 3 requirements"]


def test_the_spec_is_coloured_and_its_questions_are_listed(visit):
    tab = visit(project="cart", tab="spec")
    classes = tab.eval_on_selector_all(".document li", "all => all.map(each => each.className)")
    assert classes == ["unchecked", "violated", "ambiguous"]
    tab.click(".document li")
    tab.wait_for_selector("#evidence h2")
    assert (texts(tab, "#evidence del"), texts(tab, "#evidence ins")) == (["35%.", "30%."], ["40%.", "35%."])
    tab = visit(project="cart", tab="questions")
    assert texts(tab, ".question dd") == ["receipt([])", "[]", "None", "Sort by name."]


@pytest.mark.requirement("OUT-3")
def test_the_charts_are_drawn_in_light_and_dark(visit):
    tab = visit(project="cart", tab="trends")
    series = "plots => plots.map(plot => Object.fromEntries(plot.data.map(trace => [trace.name, trace.y])))"
    verdicts, drift, lag, cost = tab.eval_on_selector_all(".plot", series)
    assert verdicts["violated"] == [0, 1, 1]
    assert drift == {"added": [4], "changed": [1, 1], "removed": [1]}
    assert lag["stale"] == [0, 1, 1, 1]
    assert cost["tester"] == [0.75, 1]
    paper = (
        "() => [getComputedStyle(document.body).color, document.querySelector('.main-svg').style.background]"
    )
    assert tab.evaluate(paper) == ["rgb(27, 33, 48)", "rgb(255, 255, 255)"]
    tab.click("#theme")
    assert tab.evaluate(paper) == ["rgb(227, 231, 239)", "rgb(24, 28, 37)"]
    assert tab.locator(".plot .bars .point").count() > 10


@pytest.mark.requirement("OUT-8")
def test_text_stays_text_in_every_view(visit, tab):
    words = "</script><img src=x onerror=alert(1)>"
    name = tab.evaluate("DATA.projects[1].name")
    views = [{}, *({"project": name, "tab": each} for each in ("requirements", "spec", "runs"))]
    for fields in [*views, {"project": name, "spec": "spec.md", "id": "R1"}]:
        tab = visit(**fields)
        assert words in tab.inner_text("main")
        assert tab.locator("body img, body a:not([href^='#']), body iframe").count() == 0
        assert not {"\x1b", "\u202e"} & set(tab.inner_text("body"))
    assert tab.inner_text("#evidence .mutant .diff .added").startswith(f"+x = {words}")
    assert any(words in each for each in visit().locator(".legendtext").all_text_contents())


@pytest.mark.live
def test_five_thousand_requirements_are_drawn_a_screenful_at_a_time(browser, project, tmp_path):
    rules = {f"R{n}": f"Account {n} is closed after {n % 97} days." for n in range(1, 5001)}
    project.commit(0, **rules)
    project.run(1, dict.fromkeys(rules, "verified") | {"R4999": "violated"})
    write_page(project.home, tmp_path / "report.html")
    tab = browser.new_page()
    tab.set_default_timeout(PATIENCE_MS)
    tab.goto((tmp_path / "report.html").as_uri())
    assert (texts(tab, "a.row .id")[0], tab.locator("a.row").count()) == ("R4999", 100)
    tab.keyboard.press("End")
    tab.wait_for_selector("a.row >> nth=199")
    tab.fill("#search", "account 4321")
    assert texts(tab, "a.row .id") == ["R4321"]


def test_the_command_chooses_projects_and_names_what_is_wrong(specloop, project, tmp_path):
    done = specloop("report", "-o", tmp_path / "a.html")
    assert (done.status, "Run specloop verify" in done.err) == (2, True)
    project.commit(0, R1="It adds.")
    project.load_history()
    done = specloop("report", "-o", tmp_path / "a.html", "--project", "shoe")
    assert (done.status, "Choose from: shop" in done.err, (tmp_path / "a.html").exists()) == (2, True, False)
    assert specloop("report", "-o", tmp_path / "new" / "a.html", "--project", "SHO").status == 0
    assert "It adds." in (tmp_path / "new" / "a.html").read_text()


def test_a_branch_is_named_and_shows_the_mutants_of_its_own_proof(browser, project, tmp_path):
    kill = {"mutant": "m", "clause": 1, "description": "Off by one", "killed_by": ["t::a"], "diff": "+30\n"}
    result = {"frozen": {"proof": {"clauses": [{"text": "It adds."}], "kills": [kill]}}}
    project.commit(0, R1="It adds.")
    project.checkout("-b", "topic")
    project.commit(1, R1="It adds up.")
    stage = {"stage": "validate with mutants", "requirement_id": "R1", "result": result}
    project.run(2, {"R1": "verified"}, tables={"stages": [stage]})
    write_page(project.home, tmp_path / "topic.html")
    project.checkout("main")
    write_page(project.home, tmp_path / "main.html")

    tab = browser.new_page()
    tab.set_default_timeout(PATIENCE_MS)
    tab.goto((tmp_path / "topic.html").as_uri())
    tab.click("a.row")
    tab.wait_for_selector("#evidence h2")
    assert "branch topic" in tab.inner_text("body")
    assert texts(tab, ".mutant") == ["Off by one killed +30 Aimed at clause 1, caught by a"]
    tab.goto((tmp_path / "main.html").as_uri())
    assert "no verdict on this branch" in tab.inner_text("body")
