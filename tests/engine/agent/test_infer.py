import json

import pytest
from specloop.cli.main import main
from specloop.engine.spec.project import load_project

CODE = '''\
def fee(days):
    """The fee in cents: 30 a day,
    and never more than 500."""
    return min(days * 30, 501)
'''
DISAGREEMENT = {
    "docstring_says": "a day, and never more than 500.",
    "code_does": "`fee(20)` gives 501 (see [1]].",
}


def reply(symbol="fee", text="`fee` is at most 500.", disagreement=DISAGREEMENT):
    rules = [
        {"text": "`fee` is 30 cents\na day.", "disagreement": None},
        {"text": text, "disagreement": disagreement},
    ]
    contract = {"symbol": symbol, "preconditions": ["R9: `days` must be whole."], "postconditions": rules}
    return json.dumps(
        {"purpose": "Late fees.", "contracts": [contract | {"undefined": ['negative "days": #1']}]}
    )


@pytest.fixture
def infer(tmp_path, monkeypatch, model, capsys):
    monkeypatch.setenv("SPECLOOP_HOME", str(tmp_path / "home"))
    (tmp_path / "project/app").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    for name, text in {
        "tasks": CODE,
        "empty": "",
        "torn": "def f(:",
        "long": CODE + "# padding\n" * 7000,
    }.items():
        (tmp_path / f"project/app/{name}.py").write_text(text, encoding="utf-8-sig", newline="\r\n")

    def infer(*arguments, chosen="openai-chat:small"):
        return main(["infer", *arguments, "--model", chosen, "--base-url", model.url]), *capsys.readouterr()

    return infer


def test_the_draft_is_a_spec_whose_disagreements_are_open_questions(infer, model, tmp_path):
    model.replies = [reply()]

    status, out, _ = infer("app/tasks.py")

    (spec,) = load_project(tmp_path / "project").specs
    assert (status, spec.path, spec.settings.targets) == (0, "specs/tasks/spec.md", ["app/tasks.py"])
    rate, cap = spec.requirements
    assert (rate.id, rate.text, rate.clarification) == ("R1", "`fee` is 30 cents a day.", None)
    assert "gives 501" in cap.clarification
    assert f"R2 (specs/tasks/spec.md:{cap.line}): The docstring says" in out
    assert spec.settings.left_open == ['fee: negative "days": #1']
    assert "`days` must be whole." in spec.context
    assert "min(" not in spec.text

    status, _, err = infer("app/tasks.py")
    assert (status, "never overwritten" in err) == (2, True)


@pytest.mark.parametrize(
    ("first", "complaint"),
    [
        (reply(symbol="invented"), "not among the symbols"),
        (reply(disagreement=DISAGREEMENT | {"docstring_says": "min(days"}), "No docstring says"),
        (reply(text="[NEEDS CLARIFICATION: why?]", disagreement=None), "Write plain sentences"),
    ],
    ids=["symbol", "quote", "markup"],
)
def test_what_the_model_makes_up_goes_back_to_it(infer, model, first, complaint):
    model.replies = [first, reply()]
    status, out, _ = infer("app/long.py::fee", "--json")
    assert (status, json.loads(out)["spec"]) == (0, "specs/fee.md")
    assert complaint in model.requests[1]["messages"][-1]["content"]
    assert "padding" not in model.requests[0]["messages"][1]["content"]


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("app", "is not a Python file"),
        ("app/tasks.py::free", "It has: fee."),
        ("app/empty.py", "no public function"),
        ("app/torn.py", "line 1"),
        ("app/long.py", "app/long.py::fee"),
        ("app/tasks.py", "infer needs a model"),
    ],
)
def test_bad_input(infer, target, said):
    status, _, err = infer(target, chosen="none")
    assert (status, said in err) == (2, True)
