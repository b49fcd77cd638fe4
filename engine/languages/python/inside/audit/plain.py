"""Runs plain tests without pytest's hooks and reports, which cost several times what a small test does.

The survey runs every test the long way, and decides which are plain.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import pytest
from _pytest import tmpdir
from _pytest.logging import catching_logs
from _pytest.warnings import catch_warnings_for_item

_INERT_MARKS = {"parametrize", "requirement", "usefixtures"}
_FIXTURES_WITHOUT_HOOKS = {
    "monkeypatch",
    "recwarn",
    "tmp_path",
    "tmp_path_factory",
    "tmpdir",
    "tmpdir_factory",
}
_STEPS = ("protocol", "setup", "call", "teardown", "makereport", "logstart", "logreport", "logfinish")
_HOOKS = (*(f"pytest_runtest_{step}" for step in _STEPS), "pytest_pyfunc_call", "pytest_fixture_setup")
# Hypothesis's hooks act only on its own tests, which it marks.
_KNOWN_PLUGINS = ("_pytest.", "_hypothesis_pytestplugin", __name__.partition(".")[0])


def allows_plain_tests(config: pytest.Config) -> bool:
    """No plugin or conftest.py takes part in running a test, and no warning can fail one."""
    hooks = [each for name in _HOOKS for each in getattr(config.hook, name).get_hookimpls()]
    filters = [*config.getini("filterwarnings"), *(config.getoption("pythonwarnings", None) or [])]
    return (
        all(config.pluginmanager.has_plugin(name) for name in ("warnings", "logging-plugin"))
        and all(each.function.__module__.startswith(_KNOWN_PLUGINS) for each in hooks)
        and not any(each.strip().startswith("e") for each in filters)
    )


def is_plain(item: Any) -> bool:
    """Asked once its body has run, when all of its marks and fixtures are known."""
    return is_unmarked(item) and all(
        name in _FIXTURES_WITHOUT_HOOKS
        or _is_parameter(fixture)
        or not (getattr(fixture.func, "__module__", None) or "").startswith("_pytest.")
        for name, fixture in item._request._fixture_defs.items()
    )


def is_unmarked(item: pytest.Item) -> bool:
    return type(item) is pytest.Function and all(mark.name in _INERT_MARKS for mark in item.iter_markers())


def run_plainly(item: Any, following: pytest.Item | None, around_body: Callable[[], Any]) -> None:
    """Raises what fails the test."""
    state, logs = item.session._setupstate, item.config.pluginmanager.get_plugin("logging-plugin")
    fixtures = item._fixtureinfo.name2fixturedefs
    os.environ["PYTEST_CURRENT_TEST"] = f"{item.nodeid} (call)".replace("\0", "(null)")
    with ExitStack() as stack:
        stack.enter_context(catch_warnings_for_item(item.config, item.config.hook, "runtest", item))
        stack.enter_context(catching_logs(logs.report_handler, level=logs.log_level))
        with suppress(pytest.skip.Exception, pytest.xfail.Exception):
            if all(name in fixtures and _is_parameter(fixtures[name][-1]) for name in item.fixturenames):
                state.setup(item.parent)
                with around_body():
                    item.obj(**{name: item.callspec.params[name] for name in item._fixtureinfo.argnames})
            else:
                if key := getattr(tmpdir, "tmppath_result_key", None):
                    item.stash[key] = {}
                state.setup(item)
                with around_body():
                    item.runtest()
        state.teardown_exact(following)
        item._request, item.funcargs = False, None


def _is_parameter(fixture: Any) -> bool:
    return getattr(fixture.func, "__name__", "") == "get_direct_param_fixture_func"
