# ruff: noqa: F811
"""When one vote is enough, and which requirements share a review."""

import pytest
from specloop.engine.base.cache import Cache
from specloop.engine.base.settings import ROLES, Budget
from specloop.engine.core.assessment import Dispute
from specloop.engine.core.trials import Case, Failure
from specloop.engine.core.writing import Batch, Interface, PromptContext, ProofRequest
from specloop.engine.languages.python.language import PYTHON
from specloop.engine.models.gateway import Models
from specloop.engine.spec.reader import parse_spec
from specloop.engine.stages.batches import evenly
from specloop.engine.stages.validate.judge import rule_on
from specloop.engine.stages.validate.witnesses import Difference, confirm
from specloop.engine.stages.write import writer

from ...flows.conftest import RULES, SPEC, script, truth  # noqa: F401

SETTING = PromptContext(
    spec=parse_spec("spec.md", SPEC.encode()),
    targets=["fees.py"],
    interface=Interface(wording=PYTHON.wording, modules=["fees"], symbols=[]),
)
REQUIREMENTS = SETTING.spec.requirements
BATCH = Batch(
    context=SETTING,
    requests={each.id: ProofRequest(context=SETTING, requirement=each) for each in REQUIREMENTS},
)
BREAKS, TOO_STRICT = "code_breaks_spec", "test_too_strict"


@pytest.fixture
def models(script, tmp_path):
    choices = {role: f"openai-chat:{role}" for role in ROLES}
    return Models(choices, budget=Budget(), cache=Cache(tmp_path), base_url=script.flags[1])


@pytest.mark.parametrize(
    ("defence", "neutral", "is_contested", "ruling", "votes"),
    [
        (BREAKS, TOO_STRICT, False, BREAKS, 1),
        (BREAKS, TOO_STRICT, True, None, 2),
        (BREAKS, BREAKS, True, BREAKS, 2),
        (TOO_STRICT, BREAKS, False, None, 2),
        (TOO_STRICT, TOO_STRICT, False, TOO_STRICT, 2),
    ],
)
def test_only_a_defence_that_fails_stands_alone(
    script, models, defence, neutral, is_contested, ruling, votes
):
    def judge(asked):
        kind = defence if "best case that the spec allows" in asked.text else neutral
        return {"rulings": [script.ruling(1, kind == BREAKS, RULES["R1"])]}

    script.judge = judge
    failure = Failure(exception="AssertionError", message="", statement="", expected="30", actual="60")
    case = Case(node_id="test_a.py::test_a", outcome="failed", failure=failure)

    rulings = rule_on(models, BATCH, [Dispute("", case, is_contested)])

    assert [each.ruling for each in rulings.values()] == [ruling] * bool(ruling)
    assert len(script.requests) == votes


def differences(*days):
    return [
        Difference(requirement_id="R1", witness=f"fee({each})", right=truth(each), wrong="7") for each in days
    ]


@pytest.mark.parametrize(
    ("days", "votes"),
    [((3, 4, 10, 11), 1), ((3, 4, 10), 2), ((3, 4, 5, 6), 2)],
    ids=["steady", "too few", "always in one place"],
)
def test_a_judge_votes_again_unless_it_has_shown_that_it_does_not_guess(script, models, days, votes):
    assert confirm(models, BATCH, differences(*days)).confirmed == differences(*days)
    assert len(script.requests) == votes


def test_the_set_up_that_witnesses_share_is_sent_once(script, models):
    shared = "from fees import fee\n\ndef shelf():\n    books = ['a long set-up']\n    return books\n\n"
    calls = ["return fee(3)", "days = 1\n    return fee(4)", "return fee(10)", "return fee(11)"]
    witnesses = [PYTHON.probe(f"{shared}def observe():\n    {each}", []).blind for each in calls]
    cases = [
        each.model_copy(update={"witness": witness})
        for each, witness in zip(differences(3, 4, 10, 11), witnesses, strict=True)
    ]

    assert confirm(models, BATCH, cases).confirmed == cases
    asked = script.asked("judge")[0]
    assert (asked.count("a long set-up"), asked.count("def observe():")) == (1, 4)


def test_a_judge_that_goes_by_the_order_confirms_nothing(script, models):
    opinion = script.opinion
    script.opinion = lambda *case: opinion(*case) | {"first": "allowed", "second": "violation"}
    assert confirm(models, BATCH, differences(3, 4, 5, 6, 10, 11, 12, 13)).confirmed == []


@pytest.mark.parametrize(("forgotten", "reviews"), [(None, 1), ("R2", 2)])
def test_a_batch_shares_each_call_and_one_that_it_leaves_out_gets_its_own(script, models, forgotten, reviews):
    critic = script.critic
    script.critic = lambda asked: {
        "remarks": [
            each
            for each in critic(asked)["remarks"]
            if each["requirement"] != forgotten or len(asked.wordings) == 1
        ]
    }
    clauses = {label: each.clauses for label, each in writer.split(models, BATCH).items()}
    sources = {
        label: each.source for label, each in writer.write_tests(models, PYTHON, BATCH, clauses).items()
    }
    remarks = writer.critique(models, PYTHON, BATCH, sources)

    assert {label: remark.quote for label, (remark,) in remarks.items()} == RULES
    assert [len(script.asked(role)) for role in ("splitter", "tester", "critic")] == [1, 1, reviews]
    assert len({text.partition("</spec>")[0] for _, text in script.requests}) == 1


def test_batches_are_even():
    sizes = {count: [len(each) for each in evenly([None] * count, 5)] for count in (1, 5, 6, 11)}
    assert sizes == {1: [1], 5: [5], 6: [3, 3], 11: [4, 4, 3]}
