"""The pytest plugin. It takes pytest through three steps, between which a process may fork.

The steps are `configured`, `collected` and `run`. Each job extends the plugin with what it records.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import pytest

from .forks import Board, Run, Work, finish_with


class Suite:
    session: pytest.Session

    def __init__(self, tests: list[str], options: Sequence[str], also_collect: Sequence[str] = ()) -> None:
        """No `tests` means the project's whole suite, and the folders in `also_collect`."""
        self._tests = set(tests)
        self._options = options
        self._also_collect = () if tests else also_collect
        self._addopts: list[str] = []
        self.dropped_options: list[str] = []

    def limits(self, test: str | None) -> tuple[float, float]:
        """The arguments of `Board.begin` for this test, or for the collection."""
        raise NotImplementedError

    def cannot_load(self, path: str, error: BaseException) -> None:
        """Is told of each file that pytest cannot import. The path is empty for a first conftest.py."""
        raise NotImplementedError

    def configured(self, work: Work) -> Run:
        """Does the work once pytest has read its settings, plugins and first conftest.py files."""
        if hasattr(self, "session"):
            return work()
        self._once_configured = work
        arguments = [
            *(f"./{path}" for path in sorted({test.partition("::")[0] for test in self._tests})),
            *("--rootdir=.", "--tb=no", "-q", "-p", "no:randomly", *self._options),
            f"--basetemp={tempfile.gettempdir()}/pytest",
            f"--override-ini=cache_dir={tempfile.gettempdir()}/cache",
            "-Wignore::pytest.PytestAssertRewriteWarning",
        ]
        # The work ends the process, so pytest returns only if it does not start.
        try:
            pytest.main([*arguments], [self])  # a copy, since pytest adds the addopts to the list
            if self._addopts:  # they may name a plugin that the project does not declare
                self.dropped_options = self._addopts
                pytest.main([*arguments, "--override-ini=addopts="], [self])
        except (Exception, SystemExit) as error:
            return {"outcome": "unimportable", "why": summary(error)}
        return {"outcome": "unconfigured"}

    def collected(self, work: Work) -> Run:
        """Does the work once the tests are in `session.items`."""

        def collect() -> Run:
            hook = self.session.config.hook
            try:
                hook.pytest_collection(session=self.session)
            except BaseException as error:
                return {"outcome": "unimportable", "why": summary(error)}
            hook.pytest_runtestloop(session=self.session)
            return {"outcome": "uncollected"}

        self._once_collected = work
        Board.mine.begin(None, *self.limits(None))
        return self.configured(collect)

    def run(self, items: Sequence[pytest.Item]) -> Run:
        for item, following in zip(items, [*items[1:], None]):
            Board.mine.begin(item.nodeid, *self.limits(item.nodeid))
            try:
                self.run_test(item, following)
            except BaseException as error:
                return {"outcome": "crashed", "test": item.nodeid, "why": summary(error)}
        return {"outcome": "passed" if items else "uncollected"}

    def run_test(self, item: pytest.Item, following: pytest.Item | None) -> None:
        vars(item)["repr_failure"] = lambda *_, **__: "failed"  # a traceback costs more than most tests do
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, Any, None]:
        early_config.known_args_namespace.cov_source = []
        self._addopts = early_config.getini("addopts")
        outcome = yield
        if error := outcome.excinfo and outcome.excinfo[1].__cause__:
            self.cannot_load("", error)
            Board.mine.finish({"outcome": "unimportable"})

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        # Whatever the project's addopts say: every test runs, once, in this process.
        vars(config.option).update(
            maxfail=0, numprocesses=0, dist="no", cov_source=[], reruns=0, usepdb=False
        )
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, None]:
        """pytest's own call stops here. `collected` calls the hook again."""
        if not hasattr(self, "session"):
            self.session, config = session, session.config
            config.addinivalue_line("markers", "requirement(*ids): the requirements that a test checks")
            covered = [Path(argument).resolve() for argument in config.args]
            for folder in self._also_collect:
                if not any(map(Path(folder).resolve().is_relative_to, covered)):
                    config.args.append(folder)
            finish_with(self._once_configured)
        yield

    def pytest_exception_interact(self, node: pytest.Collector, call: pytest.CallInfo[Any]) -> None:
        if call.when == "collect" and call.excinfo:
            error = call.excinfo.value
            is_wrapper = type(error).__module__.startswith(("_pytest", "pytest"))
            self.cannot_load(node.nodeid, (is_wrapper and error.__cause__) or error)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self._tests:
            items[:] = [item for item in items if {item.nodeid, item.nodeid.partition("[")[0]} & self._tests]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> None:
        Board.mine.begin(None, 0, 0)
        finish_with(self._once_collected)


def summary(error: BaseException) -> str:
    try:
        message = str(error).strip().partition("\n")[0][:200]
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}".rstrip(": ").encode(errors="replace").decode()


def steady_hypothesis(*, shrinking_seconds: int) -> None:
    """Has Hypothesis try the same inputs in every run."""
    from hypothesis import HealthCheck, Phase, settings

    # Hypothesis's own limit outlasts the test's, which would turn a failure into a time-out.
    engine: Any = sys.modules.get("hypothesis.internal.conjecture.engine")
    if engine:
        engine.MAX_SHRINKING_SECONDS = shrinking_seconds
    settings.register_profile(
        "specloop",
        derandomize=True,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.explicit, Phase.generate, *([Phase.shrink] if shrinking_seconds else [])],
    )
    settings.load_profile("specloop")
