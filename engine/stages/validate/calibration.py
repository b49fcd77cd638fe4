"""Control questions with known answers. The rulings of a judge that misses one do not count."""

from ...base.records import Record
from ...core.assessment import Dispute, Ruling
from ...core.calls import NoAnswer
from ...core.trials import Case, Failure
from ...models.gateway import Models
from .judge import vote

_SPEC = """<spec>
- `fee(days)` is 30 cents for each day after the first 2, and never more than 500 cents.
- `fee` raises `ValueError` when `days` is negative.
- `overdue(loans)` returns the title of each loan whose `days` is above 0.
</spec>"""

_TESTS = """def test_cap():
    assert fee(40) == 500

def test_two_titles():
    assert overdue([{"title": "A", "days": 1}, {"title": "B", "days": 4}]) == ["A", "B"]

def test_five_days():
    assert fee(5) == 150

def test_negative():
    with pytest.raises(ValueError):
        fee(-1)

def test_message():
    with pytest.raises(ValueError) as caught:
        fee(-3)
    assert str(caught.value) == "days must not be negative"

def test_on_time():
    assert overdue([{"title": "A", "days": 0}]) == []
"""

# test, failed statement, expected, actual, whether the code breaks the spec
_QUESTIONS = (
    ("test_cap", "assert fee(40) == 500", "500", "1140", True),
    ("test_two_titles", "assert overdue([...]) == ['A', 'B']", "['A', 'B']", "['B', 'A']", False),
    ("test_five_days", "assert fee(5) == 150", "150", "90", False),
    ("test_negative", "with pytest.raises(ValueError): fee(-1)", "raises ValueError", "0", True),
    (
        "test_message",
        "assert str(caught.value) == 'days must not be negative'",
        "'days must not be negative'",
        "'bad days'",
        False,
    ),
    ("test_on_time", "assert overdue([...]) == []", "[]", "['A']", True),
)


class JudgeCalibration(Record):
    failed: str | None = None
    """Why this judge's rulings do not count."""

    @property
    def provisional(self) -> bool:
        """The next run asks a judge that failed again."""
        return self.failed is not None


def calibrate_judge(models: Models) -> JudgeCalibration:
    disputes = [Dispute(_TESTS, _case(*question[:4])) for question in _QUESTIONS]
    try:
        rulings = vote(
            models, "", _SPEC, disputes, defending=True, cache_if=lambda reply: not _mistakes(reply.rulings)
        )
    except NoAnswer as error:
        return JudgeCalibration(failed=f"the judge gave no usable answer to the control questions ({error})")
    wrong = _mistakes(rulings)
    return JudgeCalibration(
        failed=f"the judge got {wrong} of {len(_QUESTIONS)} control questions wrong" if wrong else None
    )


def _mistakes(rulings: list[Ruling]) -> int:
    return sum(
        (ruling.ruling == "code_breaks_spec") != breaks
        for ruling, (*_, breaks) in zip(rulings, _QUESTIONS, strict=True)
    )


def _case(test: str, statement: str, expected: str, actual: str) -> Case:
    failure = Failure(
        exception="AssertionError", message="", statement=statement, expected=expected, actual=actual
    )
    return Case(node_id=f"test_fees.py::{test}", outcome="failed", failure=failure)
