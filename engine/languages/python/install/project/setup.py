"""setup.cfg, and as much of setup.py as can be known without running it."""

import ast
import warnings
from typing import Any

from .files import Folder, dig, lines
from .records import Manifest
from .requirements import read_requirements

_UNKNOWN = object()


def read_setup(folder: Folder, manifest: Manifest) -> None:
    script = _script_arguments(folder.text("setup.py")) if folder.is_file("setup.py") else {}
    arguments = _config_arguments(folder, manifest) | script
    manifest.needs_build = any(
        arguments.get(name) is _UNKNOWN for name in ("install_requires", "extras_require", None)
    ) or bool(arguments.get("pbr"))
    manifest.name, manifest.version = dig(arguments, "name", ""), dig(arguments, "version", "")
    manifest.requires_python = dig(arguments, "python_requires", "")
    manifest.runtime = _items(arguments.get("install_requires"))
    manifest.groups["test"] = _items(arguments.get("tests_require"))
    for key, items in dig(arguments, "extras_require", {}).items():
        extra, _, marker = key.partition(":")
        target = manifest.extras.setdefault(extra, []) if extra else manifest.runtime
        target += [f"{item}; {marker}" if marker else item for item in _items(items)]
    manifest.package_folders += dig(arguments, "package_dir", {}).items()
    for group, items in dig(arguments, "entry_points", {}).items():
        manifest.entry_points[group] = _pairs(_items(items))
    manifest.version_files += filter(
        None, [dig(arguments, f"use_scm_version.{key}", "") for key in ("write_to", "version_file")]
    )


def _config_arguments(folder: Folder, manifest: Manifest) -> dict[str | None, Any]:
    def requirements(value: str) -> list[str]:
        if not value.startswith("file:"):
            return lines(value)
        paths = value.removeprefix("file:").split(",")
        return [line for path in paths for line in read_requirements(folder, path.strip(), manifest)]

    config = folder.ini("setup.cfg")
    options = {key.replace("-", "_"): value for key, value in config.get("options", {}).items()}
    where = lines(config.get("options.packages.find", {}).get("where", ""))
    return {
        "name": dig(config, "metadata.name", ""),
        "version": dig(config, "metadata.version", ""),
        "python_requires": options.get("python_requires", ""),
        "install_requires": requirements(options.get("install_requires", "")),
        "tests_require": requirements(options.get("tests_require", "")),
        "extras_require": {k: requirements(v) for k, v in config.get("options.extras_require", {}).items()},
        "package_dir": _pairs([f"={path}" for path in where] + lines(options.get("package_dir", ""))),
        "entry_points": config.get("options.entry_points", {}),
    }


def _script_arguments(source: str) -> dict[str | None, Any]:
    """The keywords of the call to setup(). None stands for `**` arguments."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError):
        return {}
    calls = [node for node in ast.walk(module) if isinstance(node, ast.Call)]
    call = next((each for each in calls if ast.unparse(each.func).rpartition(".")[2] == "setup"), None)
    if call is None:
        return {}
    # A name is a constant only if nothing but the call touches it after it is set.
    in_call = set(ast.walk(call))
    uses = [node.id for node in ast.walk(module) if isinstance(node, ast.Name) and node not in in_call]
    constants = {
        target.id: statement.value
        for statement in module.body
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        if isinstance(target, ast.Name) and uses.count(target.id) == 1
    }

    class Substitute(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return constants.get(node.id, node)

    def value(node: ast.expr) -> Any:
        try:
            return ast.literal_eval(Substitute().visit(node))
        except (ValueError, TypeError):
            return _UNKNOWN

    arguments = {keyword.arg: value(keyword.value) for keyword in call.keywords}
    if isinstance(arguments.get(None), dict):
        arguments.update(arguments.pop(None))
    return arguments


def _items(value: Any) -> list[str]:
    return lines(value if isinstance(value, str) else list(value)) if value and value is not _UNKNOWN else []


def _pairs(items: list[str]) -> dict[str, str]:
    return {name.strip(): value.strip() for name, _, value in (item.partition("=") for item in items)}
