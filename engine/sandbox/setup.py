"""A project's own settings for its environment, and the one call that makes a project ready to run."""

import os
import posixpath
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from ..base.errors import InputError
from ..base.records import Record, digest
from ..core.sandbox import Environment, Neighbours, Origin, Sandbox, Tree, Wishes
from .data import snapshot_data
from .project.read import parts_outside, read_project
from .tree import is_tool_litter, repository_around, snapshot

# These decide which program or code runs, where it may write, or whether its assertions count.
_RESERVED = re.compile(
    r"PATH|HOME|TMPDIR|ENV|BASH_ENV|GCONV_PATH|VIRTUAL_ENV|HYPOTHESIS_STORAGE_DIRECTORY|(SPECLOOP|LD|DYLD)_.*"
    r"|_*PYVENV_.*|PYTHON(?!_|(WARNINGS|UTF8|IOENCODING|DEVMODE|ASYNCIODEBUG)$).*"
)
_ASSIGNED = re.compile(r"^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w*)[ \t]*=", re.MULTILINE)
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


def prepare_project(
    sandbox: Sandbox, root: Path, store: Path, exclude: Collection[str], python: str | None, setup: Setup
) -> tuple[Tree, Environment]:
    """The environment carries all of the setup, so it serves for later copies of the project too."""
    root = root.resolve()
    data, notes = snapshot_data(root, store, setup.data)
    exclude = [*exclude, *setup.data]
    tree = snapshot(root, store, exclude)
    wishes = Wishes(commands=setup.install, extras=setup.extras, groups=setup.groups)
    environment = _prepare_in_repository(sandbox, root, store, exclude, python, wishes)
    environment = environment or sandbox.prepare(tree, python, wishes)
    origin = Origin(
        root=root, tree=tree.folder, withheld=exclude, shell=sorted(os.environ), dotenv=_dotenv_names(root)
    )
    tree = tree.model_copy(update={"origin": origin})
    if setup == Setup():
        return tree, environment
    return tree, environment.model_copy(
        update={
            "digest": digest(environment.digest, setup, data and data.tree.digest),
            "variables": setup.env,
            "data": data,
            "notes": environment.notes + notes,
        }
    )


def _dotenv_names(root: Path) -> list[str]:
    """From the project's top two levels, and the top of its repository. A template sets nothing."""
    names = set()
    folders = {root, *root.glob("[!.]*/"), repository_around(root) or root}
    for file in (file for folder in folders for name in (".env*", "*.env") for file in folder.glob(name)):
        with suppress(OSError):
            if file.is_file() and file.suffix not in (".example", ".sample", ".template", ".dist"):
                names.update(_ASSIGNED.findall(file.read_text("utf-8-sig", errors="replace")))
    return sorted(names)


def _prepare_in_repository(
    sandbox: Sandbox, root: Path, store: Path, exclude: list[str], python: str | None, wishes: Wishes
) -> Environment | None:
    """None, unless the project is a sub-folder that needs something from the rest of its repository."""
    if not (top := repository_around(root)):
        return None
    folder = root.relative_to(top).as_posix()
    wishes = wishes.model_copy(update={"folder": folder})
    if not (outside := parts_outside(top, wishes)):
        return None
    wider = snapshot(top, store, [f"{folder}/{path}" for path in exclude], only=[folder, *outside])
    environment, project = sandbox.prepare(wider, python, wishes), read_project(wider, wishes)
    if not project.neighbour_roots:
        return environment
    neighbours = Neighbours(
        tree=snapshot(top, store, [folder], only=outside),
        source_roots=project.neighbour_roots,
        build_files=project.neighbour_build_files,
    )
    key = digest(environment.digest, neighbours.tree.digest, neighbours.source_roots, neighbours.build_files)
    return environment.model_copy(update={"digest": key, "neighbours": neighbours})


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
