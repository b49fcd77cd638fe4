"""Poetry's tables, put in standard terms."""

import re
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import Version

from .files import Folder, dig
from .pyproject import git_url
from .records import Manifest

_CLAUSE = re.compile(r"(\^|~=|~|[<>!=]=?=?)?\s*v?(\d[\w.*+!-]*)")


def read_poetry(folder: Folder, manifest: Manifest) -> None:
    poetry = dig(folder.toml("pyproject.toml"), "tool.poetry", {})
    if not poetry:
        return
    manifest.name, manifest.version = dig(poetry, "name", ""), dig(poetry, "version", "")
    main = dict(dig(poetry, "dependencies", {}))
    manifest.requires_python = specifier(main.pop("python", "*"))
    optional = {name for name, value in main.items() if dig(value, "optional", False)}
    manifest.runtime = _requirements({n: v for n, v in main.items() if n not in optional}, manifest)
    for extra, names in dig(poetry, "extras", {}).items():
        wanted = set(map(canonicalize_name, names))
        chosen = {name: value for name, value in main.items() if canonicalize_name(name) in wanted}
        manifest.extras[extra] = _requirements(chosen, manifest)
    manifest.groups["dev"] = _requirements(dig(poetry, "dev-dependencies", {}), manifest)
    for name, group in dig(poetry, "group", {}).items():
        manifest.groups.setdefault(name, []).extend(_requirements(dig(group, "dependencies", {}), manifest))
    manifest.indexes += [each["url"] for each in dig(poetry, "source", []) if "url" in each]
    manifest.package_folders += [("", each["from"]) for each in dig(poetry, "packages", []) if "from" in each]
    scripts = {name: value for name, value in dig(poetry, "scripts", {}).items() if isinstance(value, str)}
    manifest.entry_points |= {**dig(poetry, "plugins", {}), "console_scripts": scripts}


def specifier(constraint: str) -> str:
    """A standard specifier has no "or", so alternatives become the range that spans them."""
    ranges = [_clauses(part) for part in re.split(r"\|\|?", constraint)]
    if len(ranges) == 1:
        return ",".join(operator + version for operator, version in ranges[0])
    lows = [next((v for operator, v in each if operator in (">", ">=", "==", "~=")), "0") for each in ranges]
    highs = [next((v for operator, v in each if operator == "<"), None) for each in ranges]
    low = min(Version(version.removesuffix(".*")) for version in lows)
    return f">={low}" + (f",<{max(map(Version, filter(None, highs)))}" if all(highs) else "")


def _clauses(constraint: str) -> list[tuple[str, str]]:
    clauses = []
    for operator, version in _CLAUSE.findall(constraint):
        if operator not in ("^", "~"):
            clauses.append(("==" if operator in ("", "=") else operator, version))
            continue
        version = version.removesuffix(".*")
        release = Version(version).release
        first_not_zero = next((index for index, part in enumerate(release) if part), len(release) - 1)
        raised = first_not_zero if operator == "^" else min(1, len(release) - 1)
        clauses += [(">=", version), ("<", ".".join(map(str, [*release[:raised], release[raised] + 1])))]
    return clauses


def _requirements(table: dict[str, Any], manifest: Manifest) -> list[str]:
    found = []
    for name, value in table.items():
        for choice in value if isinstance(value, list) else [value]:
            details = {"version": choice} if isinstance(choice, str) else choice
            if source := git_url(details) if "git" in details else details.get("path") or details.get("url"):
                manifest.sources[canonicalize_name(name)] = source
            extras = f"[{','.join(details['extras'])}]" if details.get("extras") else ""
            found.append(name + extras + specifier(details.get("version", "*")) + _marker(details))
    return found


def _marker(details: dict[str, Any]) -> str:
    conditions = [details["markers"]] if "markers" in details else []
    if "platform" in details:
        conditions.append(f"sys_platform == '{details['platform']}'")
    for operator, version in _clauses(specifier(details.get("python", "*"))):
        variable = "python_full_version" if version.count(".") > 1 else "python_version"
        conditions.append(f"{variable} {operator} '{version}'")
    return "; " + " and ".join(f"({each})" for each in conditions) if conditions else ""
