"""Which of a project's optional requirements its tests need."""

import re
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from .....base.errors import InputError
from .....base.settings import Setup
from .files import Folder, dig, lines
from .records import Manifest
from .requirements import parse_requirements, read_requirements

TEST_NAMES = ("test", "tests", "testing")
DEV_NAMES = ("dev", "develop", "development")

# Settings that pytest rejects without a plugin, which projects often forget to declare.
_PLUGINS = {
    r"--cov\b|--no-cov\b": "pytest-cov",
    r"(?<!\S)(-n\s*(auto|logical|\d)|--numprocesses|--dist\b)": "pytest-xdist",
    r"asyncio[-_](mode|default)": "pytest-asyncio",
    r"--timeout|^timeout =": "pytest-timeout",
    r"--benchmark-": "pytest-benchmark",
    r"(?i)django_settings_module|--reuse-db": "pytest-django",
    r"^env =": "pytest-env",
    r"^env_files =": "pytest-dotenv",
    r"^mock_(use_standalone_module|traceback_monkeypatch) =": "pytest-mock",
    r"^bdd_features_base_dir =|--gherkin-terminal-reporter": "pytest-bdd",
    r"--reruns|^reruns =": "pytest-rerunfailures",
    r"--(disable-socket|allow-hosts|allow-unix-socket)": "pytest-socket",
    r"--html\b|--self-contained-html": "pytest-html",
    r"--json-report": "pytest-json-report",
    r"--randomly-": "pytest-randomly",
    r"--instafail": "pytest-instafail",
    r"--doctest-plus|^doctest_plus =": "pytest-doctestplus",
}


def for_tests(folder: Folder, manifest: Manifest) -> list[str]:
    found = _named(TEST_NAMES, folder, manifest)
    found += read_requirements(folder, "tests/requirements.txt", manifest)
    if not any(map(is_pytest, found + for_development(folder, manifest))):
        others = [*manifest.groups.values(), *manifest.extras.values(), _tox(folder, manifest)]
        found += min((each for each in others if any(map(is_pytest, each))), key=len, default=[])
    settings = pytest_settings(folder)
    text = "\n".join(f"{key} = {' '.join(words(value))}" for key, value in settings.items())
    found += [plugin for sign, plugin in _PLUGINS.items() if re.search(sign, text, re.MULTILINE)]
    return found + words(settings.get("required_plugins", []))


def for_development(folder: Folder, manifest: Manifest) -> list[str]:
    return _named(DEV_NAMES, folder, manifest)


def chosen(manifest: Manifest, workspace: Manifest, setup: Setup) -> list[str]:
    found = []
    for kind, names, known in (
        ("extra", setup.extras, manifest.extras),
        (
            "group",
            setup.groups,
            workspace.groups | {name: items for name, items in manifest.groups.items() if items},
        ),
    ):
        by_name = {canonicalize_name(name): items for name, items in known.items()}
        for name in map(canonicalize_name, names):
            if kind == "extra" and manifest.needs_build:
                found.append(f".[{name}]")
            elif name in by_name:
                found += by_name[name]
            else:
                offered = ", ".join(repr(each) for each, items in sorted(by_name.items()) if items) or "none"
                raise InputError(f"the project's settings ask for the {kind} {name!r}, but it has {offered}")
    return found


def is_pytest(requirement: str) -> bool:
    return requirement.lower().startswith("pytest")


def pytest_settings(folder: Folder) -> dict[str, Any]:
    table = dig(folder.toml("pyproject.toml"), "tool.pytest", {})
    return (
        dig(folder.toml("pytest.toml"), "pytest", {})
        or folder.ini("pytest.ini").get("pytest")
        or folder.ini(".pytest.ini").get("pytest")
        or table.get("ini_options", table)
        or folder.ini("tox.ini").get("pytest")
        or folder.ini("setup.cfg").get("tool:pytest", {})
    )


def python_files(tree: Path) -> list[str]:
    """The project's own patterns for the names of test modules."""
    return words(pytest_settings(Folder(tree)).get("python_files", []))


def words(value: Any) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list) else str(value).split()


def _named(names: tuple[str, ...], folder: Folder, manifest: Manifest) -> list[str]:
    found = []
    for name in names:
        found += manifest.extras.get(name, []) + manifest.groups.get(name, [])
        for pattern in (
            f"requirements[-_.]{name}.txt",
            f"{name}[-_]requirements.txt",
            f"requirements/{name}.txt",
        ):
            for path in folder.glob(pattern):
                found += read_requirements(folder, path, manifest)
    return found


def _tox(folder: Folder, manifest: Manifest) -> list[str]:
    text = dig(folder.ini("tox.ini"), "testenv.deps", "").replace("{toxinidir}/", "")
    unconditional = [line for line in lines(text) if not re.search(r"^[\w!,-]+:\s|[{}]", line)]
    return parse_requirements("\n".join(unconditional), folder, manifest, ("tox.ini",))
