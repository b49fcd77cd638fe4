"""Settings of a project and of its specs, checked so that a slip is named and never ignored."""

import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from ..base.errors import InputError
from ..base.globs import matches
from ..base.text import decode_file
from ..core.spec import ProjectSettings, SpecSettings
from .wording import straighten

MAX_SETTINGS_BYTES = 2**20
SETTINGS_FILES = ("specloop.toml", "pyproject.toml")
PATH_SETTINGS = ("targets", "known_good", "tests", "context")
SPEC_SETTINGS = (*PATH_SETTINGS, "known_bad", "left_open", "edge_cases", "status")
STATUSES = ("active", "planned", "retired")

_EXPECTED = {
    **dict.fromkeys(PATH_SETTINGS, "a list of paths"),
    "known_bad": "a table from requirement ids to lists of paths",
    "left_open": "a list of phrases",
    "edge_cases": "a list of phrases",
    "status": "active, planned or retired, or a table from requirement ids to a status or a superseded_by",
}


def parse_project_settings(
    specloop_toml: bytes | None = None, pyproject_toml: bytes | None = None
) -> ProjectSettings:
    """From the contents of the two files, where they exist. specloop.toml wins whole."""
    if specloop_toml is not None:
        path, text = SETTINGS_FILES[0], decode_file(SETTINGS_FILES[0], specloop_toml, MAX_SETTINGS_BYTES)
        table = _toml(path, text)
        table = _tool_table(table) or table
    elif pyproject_toml is not None:
        path, text = SETTINGS_FILES[1], decode_file(SETTINGS_FILES[1], pyproject_toml, MAX_SETTINGS_BYTES)
        table = _tool_table(_toml(path, text)) if "specloop" in text else {}
    else:
        return ProjectSettings()

    def where(key: str, after: str = "") -> str:
        start = max(text.find(after), 0)
        found = re.compile(rf"^[ \t\[]*(?:tool\.specloop\.)?[\"']?{re.escape(key)}\b", re.M).search(
            text, start
        )
        return f"{path}:{text.count(chr(10), 0, found.start() if found else start) + 1}"

    options = dict(table)
    name, specs, per_spec = options.pop("name", None), options.pop("specs", []), options.pop("spec", {})
    if isinstance(specs, dict) and isinstance(per_spec, dict):  # [specs."PATH"] for [spec."PATH"]
        specs, per_spec = [], per_spec | specs
    specs = _listed(specs)
    if not isinstance(name, str | None):
        raise InputError(f"{where('name')}: name must be text")
    if not isinstance(specs, list) or not all(isinstance(glob, str) for glob in specs):
        raise InputError(f"{where('specs')}: specs must be a list of paths or globs")
    if not isinstance(per_spec, dict) or not all(isinstance(each, dict) for each in per_spec.values()):
        raise InputError(f'{where("spec")}: a spec\'s settings go in a table such as [spec."specs/cart.md"]')
    return ProjectSettings(
        name=name,
        specs=[_posix(glob) for glob in specs],
        per_spec={
            _posix(glob): parse_spec_settings(values, lambda key, glob=glob: where(key, glob))
            for glob, values in per_spec.items()
        },
        options=options,
    )


def parse_spec_settings(values: Mapping[str, Any], where: Callable[[str], str]) -> SpecSettings:
    """`where` gives a key's file and line."""
    fields: dict[str, Any] = {}
    for key, value in values.items():
        if key not in SPEC_SETTINGS:
            meant = resembles(key, SPEC_SETTINGS)
            hint = f"did you mean {meant}?" if meant else f"the settings are {', '.join(SPEC_SETTINGS)}"
            raise InputError(f"{where(key)}: unknown setting {key!r}; {hint}")
        if key == "status" and isinstance(value, dict):
            fields["requirements"] = {
                label: {"status": each} if isinstance(each, str) else each for label, each in value.items()
            }
        elif key == "known_bad" and isinstance(value, dict):
            fields[key] = {label: _paths(paths) for label, paths in value.items()}
        elif value is not None:
            fields[key] = (
                value if key == "status" else _paths(value) if key in PATH_SETTINGS else _listed(value)
            )
    try:
        return SpecSettings(**fields)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0]).replace("requirements", "status")
        raise InputError(f"{where(key)}: {key} must be {_EXPECTED[key]}, not {values[key]!r:.80}") from None


def settings_for(path: str, project: ProjectSettings) -> SpecSettings | None:
    """What the project's settings say of one spec. Later tables win."""
    tables = [table for glob, table in project.per_spec.items() if matches(glob, path)]
    return merged(*tables) if tables else None


def merged(*layers: SpecSettings | None) -> SpecSettings:
    """Each key from the last layer that sets it."""
    fields = {key: getattr(layer, key) for layer in layers if layer for key in layer.model_fields_set}
    return SpecSettings(**fields)


def resembles(word: str, known: Iterable[str]) -> str | None:
    """The known word of which this one is a likely misspelling."""
    from difflib import get_close_matches

    word = word.casefold().replace("-", "_").replace(" ", "_")
    shuffled = [each for each in known if sorted(each) == sorted(word)]
    return next(iter(shuffled or get_close_matches(word, list(known), 1, 0.8)), None)


def _toml(path: str, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        if straighten(text) != text:
            return _toml(path, straighten(text))
        line = re.search(r"at line (\d+)", str(error))
        cause = re.sub(r" \(at .*\)$", "", str(error))
        raise InputError(
            f"{path}:{line[1] if line else len(text.splitlines())}: not valid TOML: {cause}"
        ) from None


def _tool_table(document: dict[str, Any]) -> dict[str, Any]:
    tools = document.get("tool")
    table = tools.get("specloop") if isinstance(tools, dict) else None
    return table if isinstance(table, dict) else {}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _paths(value: Any) -> Any:
    value = _listed(value)
    return (
        [_posix(path) if isinstance(path, str) else path for path in value]
        if isinstance(value, list)
        else value
    )


def _posix(path: str) -> str:
    return path.strip().replace("\\", "/")
