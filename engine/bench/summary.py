"""Counts with intervals, and paired tests between arms."""

import math
from collections.abc import Iterator
from itertools import combinations
from statistics import NormalDist, fmean
from typing import get_args

from ..base.records import Record
from .records import ARMS, Arm, BenchScore, Measure

Z_95 = NormalDist().inv_cdf(0.975)
MEANS: tuple[Measure, ...] = ("branch_coverage", "readability", "edge_cases")
PAIRED: tuple[Measure, ...] = ("detection", "false_alarm", "both_right", "final_correct")


class Entry(BenchScore):
    task: str
    arm: Arm


class Figure(Record):
    arm: Arm
    measure: Measure
    n: int
    mean: float
    count: int | None = None
    interval: tuple[float, float] | None = None


class Comparison(Record):
    measure: Measure
    arms: tuple[Arm, Arm]
    pairs: int
    only_first: int
    only_second: int
    p: float


def figures(entries: list[Entry]) -> Iterator[Figure]:
    for measure in get_args(Measure):
        for arm in ARMS:
            values = [each.value for each in entries if (each.arm, each.measure) == (arm, measure)]
            if values:
                count = None if measure in MEANS else int(sum(values))
                interval = None if count is None else wilson_interval(count, len(values))
                yield Figure(
                    arm=arm,
                    measure=measure,
                    n=len(values),
                    mean=fmean(values),
                    count=count,
                    interval=interval,
                )


def comparisons(entries: list[Entry]) -> Iterator[Comparison]:
    for measure in PAIRED:
        values = {
            arm: {
                (each.task, each.item): each.value
                for each in entries
                if (each.arm, each.measure) == (arm, measure)
            }
            for arm in ARMS
        }
        for one, other in combinations(ARMS, 2):
            gaps = [
                values[one][key] - values[other][key] for key in values[one].keys() & values[other].keys()
            ]
            if gaps:
                first, second = gaps.count(1), gaps.count(-1)
                yield Comparison(
                    measure=measure,
                    arms=(one, other),
                    pairs=len(gaps),
                    only_first=first,
                    only_second=second,
                    p=sign_test(first, second),
                )


def wilson_interval(count: int, n: int) -> tuple[float, float]:
    centre = count + Z_95**2 / 2
    spread = Z_95 * math.sqrt(count * (n - count) / n + Z_95**2 / 4)
    return max(0, (centre - spread) / (n + Z_95**2)), min(1, (centre + spread) / (n + Z_95**2))


def sign_test(one: int, other: int) -> float:
    """Exact and two-sided. Ties are left out."""
    n = one + other
    return min(1, 2 * sum(math.comb(n, k) for k in range(min(one, other) + 1)) / 2**n)
