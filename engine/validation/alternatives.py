"""Known-good code: blind implementations of the spec, and those that the user supplies."""

import ast
import sys
from contextlib import suppress
from typing import NamedTuple

from ..errors import InputError
from ..models.records import NoAnswer, OverBudget
from ..prompts import prompt
from ..records import Record
from ..targets.codebase import Codebase, bound_names, files_of, parse
from ..targets.interface import declared_names
from ..targets.rewrite import Edit, apply_edits
from ..targets.signatures import stubs
from ..targets.splice import splice
from ..testgen.records import Setting
from ..trials.records import PROJECT, Variant
from ..workbench import Workbench
from .records import Setback

STYLES = (1, 2)
NEIGHBOUR_CHARACTERS = 40_000
REWRITE_CHARACTERS = 80_000
ALTERNATIVE_MAX_TOKENS = 16_000


class KnownGood(Record):
    blind: list[Variant] = []
    supplied: list[Variant] = []
    rewrites: list[Variant] = []
    """Of the project's code, whose bugs they share: they count only for a test that the project passes."""

    @property
    def first(self) -> Variant:
        return [*self.blind, *self.supplied][0]


class Alternative(Record):
    variant: Variant | None = None
    setback: Setback | None = None
    is_rewrite: bool = False

    @property
    def provisional(self) -> bool:
        return self.variant is None


class _File(Record):
    path: str
    source: str


class _Implementation(Record):
    files: list[_File]


class _Rewrite(Record):
    edits: list[Edit]


class _Order(NamedTuple):
    path: str
    symbols: list[str]
    also: str


def write_alternative(bench: Workbench, setting: Setting, style: int) -> Alternative:
    if not bench.models.has("alternative"):
        return Alternative(setback=Setback(reason="no_sound_test", why="no model writes alternatives"))
    try:
        return Alternative(variant=_ask(bench, setting, style))
    except (NoAnswer, OverBudget) as error:
        return Alternative(setback=Setback.of(error, "no alternative implementation to validate tests on"))


def rewrite_project(bench: Workbench, setting: Setting) -> Alternative:
    """The mutator's work, since it alone may see the code."""
    files = {path: bench.code.source(path) for path in files_of(setting.targets)}
    if sum(map(len, files.values())) > REWRITE_CHARACTERS:
        return Alternative(variant=PROJECT, is_rewrite=True)

    def complaint(reply: _Rewrite) -> str | None:
        if (edited := apply_edits(files, reply.edits)) is None:
            return (
                "Each `find` must occur exactly once in its file, and the edited files must be valid Python."
            )
        return _import_complaint(bench, setting, Variant.of(edited))

    request = prompt("mutator", "validation/rewrite", setting.spec.path, setting=setting, files=files)
    with suppress(NoAnswer, OverBudget):
        edited = apply_edits(files, bench.models.ask(request, _Rewrite, complaint).edits)
        return Alternative(variant=Variant.of(edited) if edited else PROJECT, is_rewrite=True)
    return Alternative(is_rewrite=True)


def known_good(code: Codebase, setting: Setting, alternatives: list[Alternative]) -> KnownGood | Setback:
    """Identical implementations count once."""
    spec = setting.spec
    supplied = [supplied_variant(code, spec.path, setting.targets, path) for path in spec.settings.known_good]
    made = [(each.variant, each.is_rewrite) for each in alternatives if each.variant and each.variant.files]
    blind = list({variant.id: variant for variant, is_rewrite in made if not is_rewrite}.values())
    setbacks = [each.setback for each in alternatives if each.setback]
    if setbacks and (not blind + supplied or setbacks[-1].reason == "budget"):
        return setbacks[-1]
    return KnownGood(
        blind=blind,
        supplied=list({each.id: each for each in supplied}.values()),
        rewrites=[variant for variant, is_rewrite in made if is_rewrite],
    )


def _ask(bench: Workbench, setting: Setting, style: int) -> Variant:
    code, files = bench.code, files_of(setting.targets)

    def variant_of(reply: _Implementation) -> Variant:
        sources = _sources(reply, files)
        return Variant.of(
            {
                path: splice(code.source(path), symbols, sources[path]) if symbols else sources[path]
                for path, symbols in files.items()
            }
        )

    def complaint(reply: _Implementation) -> str | None:
        fault = _fault_in(reply, files, declared_names(setting.spec))
        return fault or _import_complaint(bench, setting, variant_of(reply))

    request = prompt(
        "alternative",
        "validation/alternative",
        setting.spec.path,
        max_tokens=ALTERNATIVE_MAX_TOKENS,
        setting=setting,
        style=style,
        orders=[
            _Order(path, symbols, "" if symbols else _also_needed(code, path, setting))
            for path, symbols in files.items()
        ],
        neighbours=_neighbours(code, list(files)),
        packages=_libraries(code, list(files)),
    )
    return variant_of(bench.models.ask(request, _Implementation, complaint))


def supplied_variant(code: Codebase, spec: str, targets: list[str], path: str) -> Variant:
    """A file stands in for the only target; a folder overlays the project."""
    prefix = path.rstrip("/") + "/"
    if inside := [each for each in sorted(code.paths) if each.startswith(prefix) and each.endswith(".py")]:
        return Variant.of({each.removeprefix(prefix): code.source(each) for each in inside})
    if path not in code.paths:
        raise InputError(f"{spec}: the settings name {path}, which is not in the project.")
    files = list(files_of(targets))
    if len(files) != 1:
        raise InputError(
            f"{spec}: {path} can stand in for one target, but there are {len(files)}. Name a folder."
        )
    return Variant.of({files[0]: code.source(path)})


def _import_complaint(bench: Workbench, setting: Setting, variant: Variant) -> str | None:
    troubles = bench.rig(setting.targets).import_troubles(variant)
    return "\n".join(f"{path} does not import: {case.summary}" for path, case in troubles.items()) or None


def _sources(reply: _Implementation, files: dict[str, list[str]]) -> dict[str, str]:
    """Where one file is asked for and one is given, its path does not matter."""
    paths = files if len(files) == len(reply.files) == 1 else [file.path for file in reply.files]
    return dict(zip(paths, (file.source for file in reply.files), strict=True))


def _fault_in(reply: _Implementation, files: dict[str, list[str]], declared: set[str]) -> str | None:
    if sorted(_sources(reply, files)) != list(files):
        return f"Give exactly these files: {list(files)}"
    defined: set[str] = set()
    for file in reply.files:
        try:
            defined |= bound_names(parse(file.source))
        except SyntaxError as error:
            return f"{file.path} is not valid Python, at line {error.lineno}."
    wanted = set().union(*files.values()) or declared
    return f"These are not defined: {sorted(wanted - defined)}" if wanted - defined else None


def _also_needed(code: Codebase, path: str, setting: Setting) -> str:
    if path not in code.paths:
        return ""
    shown = declared_names(setting.spec) | {symbol.name for symbol in setting.interface.symbols}
    used = {
        name
        for user, _ in code.readable(code.product_files)
        for file, name in code.imports(user).values()
        if file == path and name and name not in shown
    }
    return "\n".join(text for name, text in stubs(code.module(path), used).items() if name in used)


def _neighbours(code: Codebase, files: list[str]) -> dict[str, str]:
    """The modules that the targets build on; past a size, only their signatures."""
    imported = {file for path in files if path in code.paths for file, _ in code.imports(path).values()}
    shown, room = {}, NEIGHBOUR_CHARACTERS
    for path, module in code.readable(sorted(imported - set(files))):
        source = code.source(path)
        shown[path] = source if len(source) <= room else "\n".join(stubs(module, ()).values())
        room -= len(shown[path])
    return shown


def _libraries(code: Codebase, files: list[str]) -> list[str]:
    """Third-party modules that the targets import, and that are therefore there to be used."""
    names: set[str] = set()
    for _, module in code.readable(path for path in files if path in code.paths):
        for node in ast.walk(module):
            if isinstance(node, ast.Import):
                names |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module.partition(".")[0])
    return sorted(name for name in names - sys.stdlib_module_names if not code.file_of(name))
