"""A project's own settings for its environment."""

import posixpath
import re
from collections.abc import Mapping

from ..base.errors import InputError
from ..base.records import Record
from .tree import is_tool_litter

# These decide which program or code runs, where it may write, or whether its assertions count.
_RESERVED = re.compile(
    r"PATH|HOME|TMPDIR|ENV|BASH_ENV|GCONV_PATH|VIRTUAL_ENV|HYPOTHESIS_STORAGE_DIRECTORY|(SPECLOOP|LD|DYLD)_.*"
    r"|_*PYVENV_.*|PYTHON(?!_|(WARNINGS|UTF8|IOENCODING|DEVMODE|ASYNCIODEBUG)$).*"
)
_SOURCE = "the project's settings"


class Setup(Record):
    install: list[str] = []
    """Shell commands, run in the sandbox once the dependencies are installed."""
    env: dict[str, str] = {}
    data: list[str] = []
    """Folders that tests may read but not write, whether or not git ignores them."""
    extras: list[str] = []
    groups: list[str] = []


def split_setup(options: Mapping[str, object]) -> tuple[Setup, dict[str, object]]:
    """The setup among a project's settings, and the other settings."""
    setup = Setup(
        install=_texts("install", options),
        env=_variables(options.get("env", {})),
        data=sorted(set(map(_data_folder, _texts("data", options)))),
        extras=_texts("extras", options),
        groups=_texts("groups", options),
    )
    return setup, {name: value for name, value in options.items() if name not in Setup.model_fields}


def _texts(name: str, options: Mapping[str, object]) -> list[str]:
    value = options.get(name, [])
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and item.strip() and "\0" not in item for item in items):
        raise InputError(f"{_SOURCE}: {name} must be text or a list of texts, not {value!r}.")
    return [str(item) for item in items]


def _variables(table: object) -> dict[str, str]:
    if not isinstance(table, dict):
        raise InputError(f'{_SOURCE}: env must be a table, such as env = {{TZ = "UTC"}}, not {table!r}.')
    for name, value in table.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise InputError(f"{_SOURCE}: env: {name!r} is not the name of a variable.")
        if _RESERVED.fullmatch(name):
            cure = " Use pytest's `pythonpath` setting." if name == "PYTHONPATH" else ""
            raise InputError(f"{_SOURCE}: env may not set {name}, which the sandbox relies on.{cure}")
        if type(value) not in (str, int) or "\0" in str(value):
            raise InputError(f"{_SOURCE}: env.{name} must be text in quotes, not {value!r}.")
    return {name: str(value) for name, value in table.items()}


def _data_folder(path: str) -> str:
    plain = posixpath.normpath(path.replace("\\", "/"))
    parts = plain.split("/")
    if parts[0] in ("", ".", "..", "~"):
        raise InputError(f"{_SOURCE}: data names folders inside the project, and {path!r} is not one.")
    if any(is_tool_litter(part.lower()) for part in parts):
        raise InputError(f"{_SOURCE}: data may not name {path!r}, which belongs to a tool.")
    return plain
