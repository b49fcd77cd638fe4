"""Tests that must fail, each by another of the ways in which a test can. The last one must pass."""

import doctest
import unittest

import pytest


class Oddities(Exception):
    """Any other failure of the report means that the watch itself broke."""


def canary_assert() -> None:
    assert sorted([2, 1]) == [1, 3]


def canary_exception() -> None:
    raise LookupError


def canary_nothing_raised() -> None:
    with pytest.raises(ValueError):
        int("1")


def canary_other_exception() -> None:
    with pytest.raises(KeyError):
        int("one")


def canary_approx() -> None:
    assert float("1") == pytest.approx(2)


def canary_unittest() -> None:
    unittest.TestCase().assertEqual(1, 2)


def canary_doctest() -> None:
    assert doctest.OutputChecker().check_output("1\n", "2\n", doctest.ELLIPSIS)


def watch_report(request: pytest.FixtureRequest) -> None:
    watch = request.config.pluginmanager.get_plugin("specloop-watch")
    assert watch
    if oddities := watch.report(request.config):
        raise Oddities("\n".join(oddities))
