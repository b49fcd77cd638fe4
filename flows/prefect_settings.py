"""Prefect's settings come from the user's variables and profile, and never from the current folder.

Prefect reads `.env`, `prefect.toml` and `pyproject.toml` there as it is imported, and again whenever a
setting changes. That folder is often a repository that someone else wrote, and Prefect has no switch for it.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_SOURCES = "prefect.settings.sources"


def ignore_settings_files() -> None:
    """Holds for the rest of the process. It does not import Prefect, which is slow."""
    if _SOURCES in sys.modules:
        _read_no_files(sys.modules[_SOURCES])
    elif _Loader not in sys.meta_path:
        sys.meta_path.insert(0, _Loader)


@contextmanager
def users_settings() -> Iterator[None]:
    """Reads the settings again, since a program may have imported Prefect before it called specloop.

    Settings that the program has entered itself, as it does in a flow, stay in force.
    """
    ignore_settings_files()
    from prefect import context

    is_from_import = context.SettingsContext.get() is context.GLOBAL_SETTINGS_CONTEXT
    with context.root_settings_context() if is_from_import else nullcontext():
        yield


def _read_no_files(sources: ModuleType) -> None:
    for owner, reader, nothing in (
        (sources, "_read_dotenv_file", dict),
        (sources, "_get_profiles_path_from_toml", str),
        (sources.TomlConfigSettingsSourceBase, "_read_file", dict),
    ):
        getattr(owner, reader)  # fails if Prefect has renamed it
        setattr(owner, reader, lambda *_, nothing=nothing: nothing())


class _Loader(SourceFileLoader):
    """Changes the module between its own import and Prefect's first use of it."""

    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(fullname, path) if fullname == _SOURCES else None
        if spec and spec.origin:
            spec.loader = cls(fullname, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _read_no_files(module)
