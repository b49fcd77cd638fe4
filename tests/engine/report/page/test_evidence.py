import json

from specloop.engine.report.page.evidence import edits_in, is_about, proof_of, stage_result
from specloop.engine.stages.validate.state import Proving

MUTATED = "def fee(days):\n    rate = 31\n    return days * rate\n"


def diff(find, replace, base=None):
    edit = {"description": "d", "path": "a.py", "find": find, "replace": replace, "clause": 1}
    mutant = {"variant": {"id": "m", "files": {"a.py": MUTATED}}, "base": {"files": base or {}}}
    results = {
        "aim fresh mutants": [{"drawn": [mutant | {"description": "d"}]}],
        "run mutants": [{"kills": [{"mutant": "m", "diff": ""}]}],
    }
    edits = edits_in(["not JSON", f"```json\n{json.dumps({'mutants': [edit]})}\n```"])
    return proof_of(results, edits)["mutants"][0]["diff"].splitlines()[2:]


def test_a_mutant_of_the_projects_code_is_compared_by_undoing_its_edit():
    expected = [
        "@@ -1,3 +1,3 @@",
        " def fee(days):",
        "-    rate = 30",
        "+    rate = 31",
        "     return days * rate",
    ]
    assert diff("30", "31") == expected
    assert diff("unused", "unused", {"a.py": MUTATED.replace("31", "30")}) == expected


def test_an_edit_that_cannot_be_placed_is_shown_alone_and_a_foreign_one_not_at_all():
    assert diff("weeks", "days") == ["-weeks", "+days"]
    assert diff("30", "32") == []


def test_a_proof_of_other_tests_is_not_passed_off_as_theirs():
    proof = proof_of({"validate": [{"checks": [{"node_id": "a.py::test_a", "origin": "generated"}]}]}, {})
    assert is_about(proof, [{"id": "renamed.py::test_a", "origin": "generated"}])
    finding = {"id": "a_found_be02cd.py::test_bug", "origin": "generated"}
    assert is_about(proof, [{"id": "a.py::test_a", "origin": "generated"}, finding])
    assert not is_about(proof, [{"id": "a.py::test_b", "origin": "generated"}])


def test_a_proof_that_stopped_before_any_test_was_frozen_shows_none():
    proof = proof_of({"validate with mutants": [stage_result(Proving().model_dump_json())]}, {})
    assert (proof["tests"], proof["mutants"], proof["contract"]) == ([], [], None)
