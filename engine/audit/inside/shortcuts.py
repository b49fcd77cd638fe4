"""Spares each test some of pytest's bookkeeping, whose result is known beforehand.

All of it is private to pytest, so whatever a version lacks is left as it is.
"""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pytest
from _pytest import fixtures, tmpdir


def take_shortcuts(session: pytest.Session) -> None:
    """Call once the tests are collected."""
    for shortcut in (_know_the_requests_arguments, _trust_plain_folder_names, _remember_hooks):
        with suppress(AttributeError):
            shortcut(session)


def _know_the_requests_arguments(session: pytest.Session) -> None:
    """It inspects the signature of a new `lambda: request` whenever a fixture asks for that."""
    module: Any = fixtures
    inspected = module.getfuncargnames

    def getfuncargnames(function: Any, **options: Any) -> tuple[str, ...]:
        return () if options.get("name") == "request" else inspected(function, **options)

    module.getfuncargnames = getfuncargnames


def _trust_plain_folder_names(session: pytest.Session) -> None:
    factory: Any = tmpdir.TempPathFactory
    resolved, is_plain = factory._ensure_relative_to_basetemp, re.compile(r"\w+").fullmatch

    def ensure_relative(self: Any, name: Any) -> str:
        return name if isinstance(name, str) and is_plain(name) else resolved(self, name)

    factory._ensure_relative_to_basetemp = ensure_relative
    re.compile(r"[\W]")  # tmp_path's, which each fork would compile


def _remember_hooks(session: pytest.Session) -> None:
    """Which conftest.py files apply to a path is settled by now."""
    vars(session)["gethookproxy"] = lru_cache(None)(session.gethookproxy)
    for item in session.items:
        session.gethookproxy(item.path)
