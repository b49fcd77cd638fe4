import pytest
from fees import fee


def test_R1_daily_rate() -> None:
    assert [fee(days) for days in (0, 1, 2, 3, 18)] == [0, 0, 0, 30, 480]


def test_R2_cap() -> None:
    assert [fee(19), fee(400)] == [500, 500]


def test_R3_negative() -> None:
    with pytest.raises(ValueError):
        fee(-1)
