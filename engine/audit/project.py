"""An audit of one project: its own tests against mutants of its own code. It needs no spec."""

import difflib
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..base.cache import Cache
from ..base.errors import ExitStatus, InputError
from ..base.globs import matches
from ..base.records import digest
from ..base.settings import Options, Setup, resolve
from ..core.targets import split_target
from ..history.identity import project_name
from ..languages.python.codebase import Codebase
from ..languages.python.install.prepare import prepare_project
from ..languages.python.install.project.testing import python_files
from ..languages.python.runner import Runner
from ..languages.python.testfiles import TEST_FOLDERS, is_test_file, is_test_module
from ..sandbox.choose import open_sandbox
from ..sandbox.tree import list_files, snapshot
from ..spec.project import enclosing_project, load_settings
from .mutants import mutants_of
from .records import AuditScore, Mutant
from .since import in_changed_code, sources_at

progress = logging.getLogger("specloop")


@dataclass
class Audit:
    root: Path
    name: str
    options: Options
    targets: list[str]
    """As written; none means all of the project's code."""
    excluded: list[str]
    since: str | None
    setup: Setup
    home: Path
    notes: list[str]
    sandbox_used: str | None = None

    @classmethod
    def load(
        cls,
        path: Path,
        targets: Sequence[str],
        excluded: Sequence[str],
        since: str | None,
        flags: Options,
        home: Path,
    ) -> "Audit":
        """`path` is a project, or a file or folder of code in one."""
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            raise InputError(f"{path}: no such file or folder")
        path = path.resolve()
        folder = path if path.is_dir() else path.parent
        root = folder if _holds_tests(folder) else enclosing_project(folder) or folder
        settings = load_settings(root)
        options, notes = resolve(flags, settings, home)
        targets = list(targets) or ([] if path == root else [str(path)])
        name = project_name(root, settings.name)
        return cls(root, name, options, targets, list(excluded), since, settings.setup, home, notes)

    @contextmanager
    def opened(self) -> Iterator[tuple[Runner, Codebase, Cache]]:
        cache = self.home / "cache"
        tree = snapshot(self.root, cache / "trees", self.setup.data)
        self.chosen(Codebase(tree.folder, list_files(tree), [], {}))  # refuses bad input before any install
        results = Cache(cache / "projects" / digest(self.name)[:16] / "audit")
        with closing(open_sandbox(self.options.sandbox or "auto", cache)) as sandbox:
            self.sandbox_used = sandbox.name
            progress.info("Preparing the project's environment")
            tree, environment = prepare_project(
                sandbox, self.root, cache / "trees", [], self.options.python, self.setup
            )
            self.notes += filter(None, [sandbox.caveat, *environment.notes])
            code = Codebase(
                tree.folder, list_files(tree), environment.source_roots, environment.renamed_packages
            )
            yield Runner(sandbox, environment, tree, results, lambda trial, result: None), code, results

    def chosen(self, code: Codebase) -> dict[str, list[str]]:
        """Each file to mutate, with the names meant in it; none means all of the file."""
        own = own_code(code)
        if not self.targets and not own:
            raise InputError(f"{self.root} has no Python code to mutate. Name it with --target.")
        whole = set() if self.targets else set(own)
        named: dict[str, list[str]] = {}
        for target in self.targets:
            written, symbol = split_target(target)
            for path in self._files(code, own, written):
                if symbol:
                    named.setdefault(path, []).append(symbol.replace("::", "."))
                else:
                    whole.add(path)
        paths = {*whole, *named} - {path for each in self.excluded for path in self._excluded(code, each)}
        if not paths:
            raise InputError("--exclude leaves no file to mutate.")
        return {path: [] if path in whole else named[path] for path in sorted(paths)}

    def mutants(self, code: Codebase) -> list[Mutant]:
        found, chosen = [], self.chosen(code)
        for path, symbols in chosen.items():
            try:
                # A link's file is mutated under its own name.
                found += [] if (code.folder / path).is_symlink() else mutants_of(code, path, symbols)
            except InputError as error:
                if len(chosen) == 1:
                    raise
                self.notes.append(f"Left out: {error}")
            for symbol in symbols:
                if not any(
                    each.path == path and f"{each.symbol}.".startswith(f"{symbol}.") for each in found
                ):
                    raise InputError(f"{path} has no {symbol} with anything to mutate.")
        if not found:
            raise InputError(f"There is nothing to mutate in {', '.join(list(chosen)[:3])}.")
        if self.since is None:
            return found
        return in_changed_code(found, code, sources_at(self.root, self.since, list(chosen)))

    def _excluded(self, code: Codebase, written: str) -> list[str]:
        """A pattern with no slash matches at any depth, as in .gitignore."""
        globs = self._from_root(written) + ([] if "/" in written.rstrip("/") else [f"**/{written}"])
        if not (paths := [path for path in code.paths if any(matches(glob, path) for glob in globs)]):
            raise InputError(f"--exclude {written} matches no file of the project.")
        return paths

    def _from_root(self, written: str) -> list[str]:
        """A path may be written from the project's root or from the current folder."""
        places = [
            Path(os.path.normpath(base / written.replace("\\", "/"))) for base in (self.root, Path.cwd())
        ]
        return [
            place.relative_to(self.root).as_posix() for place in places if place.is_relative_to(self.root)
        ]

    def _files(self, code: Codebase, own: list[str], written: str) -> list[str]:
        inside = self._from_root(written)
        if not inside:
            raise InputError(f"The target {written} is outside the project, {self.root}.")
        for path in inside:
            if path in code.paths:
                if not path.endswith(".py"):
                    raise InputError(f"The target {written} is not a Python file.")
                return [path]
            if files := [
                each for each in own if path == "." or each.startswith(f"{path}/") or matches(path, each)
            ]:
                return files
        if any(os.path.exists(self.root / path) for path in inside):  # noqa: PTH110
            raise InputError(
                f"The target {written} holds only tests, migrations or files that git ignores, or no Python."
            )
        namesakes = [path for path in own if path.endswith(f"/{inside[0]}")]
        near = namesakes or difflib.get_close_matches(inside[0], own, n=1, cutoff=0.8)
        raise InputError(
            f"The target {written} does not exist." + (f" Did you mean {near[0]}?" if near else "")
        )


def own_code(code: Codebase) -> list[str]:
    """The files that are mutated unless the user names others: no tests, and no migrations."""
    patterns = python_files(code.folder)
    # Alembic keeps its migrations in versions/, beside this template, under a folder of any name.
    alembic = tuple(
        path.removesuffix("script.py.mako") for path in code.paths if path.endswith("/script.py.mako")
    )
    return [
        path
        for path in code.product_files
        if not is_test_file(path, patterns)
        and "/migrations/" not in f"/{path}"
        and "/alembic/versions/" not in f"/{path}"
        and not path.startswith(alembic)
        and path != "manage.py"
    ]


def _holds_tests(folder: Path) -> bool:
    """A folder with tests of its own is a project, unless it is a package."""
    if not folder.is_dir() or (folder / "__init__.py").exists():
        return False
    return any(each.name in TEST_FOLDERS or is_test_module(each.name) for each in folder.iterdir())


def exit_status(score: AuditScore) -> ExitStatus:
    """Survivors are findings, not failures. But an audit that judged nothing, or not all, is not done.

    A score has no results only when `--since` finds no changed code.
    """
    judged = score.counts["killed"] + score.counts["survived"]
    done = (judged or not score.results) and all(result.settled for _, result in score.results)
    return ExitStatus.OK if done else ExitStatus.INCONCLUSIVE
