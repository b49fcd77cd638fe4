import json

from specloop.flows.demo import RECORDING
from specloop.storage.page import read_projects


def test_the_demo_finds_repairs_fixes_and_regenerates_only_what_changed(empty_project):
    done = empty_project.call("demo", empty_project.root, "--json")

    assert done.status == 0
    assert "replayed from a recording" in done.err
    steps = json.loads(done.out)["steps"]
    violated = [
        [each["id"] for each in step["requirements"] if each["verdict"] != "verified"] for step in steps
    ]
    assert violated == [["R3"], [], ["R3"], []]
    refusal = steps[0]["requirements"][4]
    copies = [
        test["trust"] for test in refusal["tests"] if test["id"].endswith("::test_empty_basket_is_refused")
    ]
    assert copies == ["overstrict", "sound"]
    assert "subtotal - discount >=" in steps[1]["patch"]
    regenerated = (
        f"SELECT DISTINCT requirement_id AS id FROM model_calls WHERE run_id = '{steps[2]['run_id']}'"
    )
    assert {each["id"] for each in empty_project.sql(regenerated)} == {"R3", None}
    drift = (
        f"SELECT requirement_id FROM spec_drift WHERE project = '{empty_project.root}' AND change = 'changed'"
    )
    assert empty_project.sql(drift) == [{"requirement_id": "R3"}]

    (page,) = read_projects(empty_project.home, [str(empty_project.root)])
    shipping = page["requirements"][2]
    assert [each["place"]["is_patch"] for each in page["revisions"]] == [False, True, False, True]
    assert [each["mended"] for each in page["patches"]] == [[shipping["key"]]] * 2
    assert "def observe" in shipping["past"][0]["violations"][0]["probe"]
    assert {each["base"] for each in shipping["proof"]["mutants"]} == {"alternative"}
    explained = empty_project.call("explain", "R3", empty_project.root).out
    assert "verified" in explained and "actual:" not in explained

    empty_project.edit("shop/checkout.py", "MEMBER_PERCENT = 10", "MEMBER_PERCENT = 11")
    assert empty_project.verify("--model", "none").verdicts["R2"] == "violated"


def test_the_recorded_tests_do_not_depend_on_the_version_of_hypothesis():
    """The inputs that it finds would be part of the requests, by which the answers are found."""
    answers = [path.read_text() for path in (RECORDING / "tester").iterdir()]
    assert answers and not any("@given" in each for each in answers)


def test_the_demo_does_not_write_into_a_folder_that_holds_something_else(project):
    done = project.call("demo", project.root)
    assert (done.status, sorted(path.name for path in project.root.iterdir())) == (2, ["fees.py", "spec.md"])
