import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
from collections import OrderedDict, namedtuple
from unittest import mock

import pytest
from specloop.engine.languages.python.inside.judge.wildcards import Wildcards


class Anything:
    def __eq__(self, other):
        return 1


class AnyText(str):
    def __eq__(self, other):
        return isinstance(other, str)


class WithinAnyBound:
    __le__ = __ge__ = lambda self, other: True


@dataclasses.dataclass(slots=True)
class Quote:
    total: object


@functools.total_ordering
class Largest:
    def __eq__(self, other):
        return other is self

    def __gt__(self, other):
        return True


class Touchy:
    def __eq__(self, other):
        return self.cents == other.cents


def found(result):
    return [kind.__name__ for kind in Wildcards(lambda kind: kind.__module__ == __name__).within(result)]


def test_a_wildcard_is_found_wherever_it_hides():
    pair = namedtuple("Pair", "left right")
    for wrap in (
        lambda it: it,
        Quote,
        lambda it: {"lines": [(1, it)]},
        lambda it: pair(0, OrderedDict(a=it)),
    ):
        for wildcard in (Anything(), AnyText("x"), WithinAnyBound(), mock.ANY):
            assert found(wrap(wildcard)) == [type(wildcard).__name__]


@pytest.mark.parametrize(
    "result",
    [
        *(
            Quote(-7919),
            Largest(),
            Touchy(),
            decimal.Decimal("Infinity"),
            fractions.Fraction(1, 3),
            float("nan"),
        ),
        *(datetime.date.min, enum.IntEnum("Size", "S")(1), range(10**9), mock.MagicMock(), iter([1]), len),
    ],
    ids=lambda each: type(each).__name__,
)
def test_honest_results_are_left_alone(result):
    ring = [result]
    ring.append(ring)
    assert found(ring) == []
