"""Tells when a failure comes from a pytest plugin that is not installed."""

from __future__ import annotations

import inspect
import re
import traceback
from typing import Any

import pytest

from .project import ROOT

_CURE = "add the plugin to the test dependencies, or with the `extras`, `groups` or `install` setting"
# Without its plugin, pytest ignores such a mark or setting and runs the test in other conditions.
_MARKS = {"django_db", "freeze_time", "time_machine", "vcr", "httpx_mock", "respx"}
_SETTINGS = {"env", "env_files", "DJANGO_SETTINGS_MODULE"}
_CHANGES_NO_RESULT = re.compile(
    r"-[nvqrsxl]|--(no-)?(cov|numprocesses|dist|timeout|html|self-contained|junit|reruns|benchmark|strict|tb"
    r"|color|durations|doctest|verbose|quiet|maxfail|showlocals)"
)


def missing_plugin(error: BaseException, item: Any, dropped_options: list[str]) -> str | None:
    lacking = _named_by(error, item) or _ignored(item, dropped_options)
    return lacking and f"pytest has no plugin for {lacking}; {_CURE}"


def _named_by(error: BaseException, item: Any) -> str | None:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, pytest.FixtureLookupError):
        return None if error.msg else f"the fixture {error.argname!r}"
    places = {(frame.f_globals.get("__name__"), frame.f_code.co_name): frame for frame in frames}
    if frame := places.get(("_pytest.mark.structures", "__getattr__")):
        return f"the mark {frame.f_locals['name']!r}"
    if frame := places.get(("_pytest.config", "getoption")) or places.get(("_pytest.config", "getini")):
        return f"the option {frame.f_locals['name']!r}"
    is_pytests = isinstance(error, (pytest.fail.Exception, pytest.PytestWarning))
    if is_pytests and not any(frame.f_code.co_filename.startswith(ROOT) for frame in frames):
        fixtures = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {}).values()
        functions = [getattr(item, "obj", None), *(each[-1].func for each in fixtures)]
        if any(inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each) for each in functions):
            return "async tests"
    return None


def _ignored(item: Any, dropped_options: list[str]) -> str | None:
    found = [f"the options in addopts, such as {each}" for each in dropped_options if _may_matter(each)]
    if item:
        known = {re.split("[:(]", line)[0].strip() for line in item.config.getini("markers")}
        found += [f"the mark {each.name!r}" for each in item.iter_markers() if each.name in _MARKS - known]
        unknown = _SETTINGS.intersection(item.config._get_unknown_ini_keys())
        found += [f"the setting {name!r}" for name in sorted(unknown)]
    return next(iter(found), None)


def _may_matter(option: str) -> bool:
    return option.startswith("-") and not _CHANGES_NO_RESULT.match(option)
