"""An audit of one project: its own tests against mutants of its own code. It needs no spec."""

import difflib
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..cache import Cache
from ..errors import ExitStatus, InputError
from ..history.identity import project_name
from ..options import Options, resolve
from ..records import digest
from ..sandbox.choose import open_sandbox
from ..sandbox.tree import list_files, snapshot
from ..spec.globs import matches
from ..spec.project import enclosing_project, load_settings
from ..targets.codebase import Codebase, is_product, split_target
from ..trials.runner import Runner
from .mutants import mutants_of
from .records import Mutant, Score

progress = logging.getLogger("specloop")


@dataclass
class Audit:
    root: Path
    name: str
    options: Options
    targets: list[str]
    """As written; none means all of the project's code."""
    home: Path
    notes: list[str]
    sandbox_used: str | None = None

    @classmethod
    def load(cls, path: Path, targets: Sequence[str], flags: Options, home: Path) -> "Audit":
        """`path` is a project, or a file or folder of code in one."""
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            raise InputError(f"{path}: no such file or folder")
        path = path.resolve()
        folder = path if path.is_dir() else path.parent
        root = folder if _holds_tests(folder) else enclosing_project(folder) or folder
        settings = load_settings(root)
        options, notes = resolve(flags, settings.options, home)
        targets = list(targets) or ([] if path == root else [str(path)])
        return cls(root, project_name(root, settings.name), options, targets, home, notes)

    @contextmanager
    def opened(self) -> Iterator[tuple[Runner, Codebase, Cache]]:
        cache = self.home / "cache"
        tree = snapshot(self.root, cache / "trees")
        files = list_files(tree)
        self.chosen(Codebase(tree.folder, files, [], {}))  # a wrong target is refused before any install
        results = Cache(cache / "projects" / digest(self.name)[:16] / "audit")
        with closing(open_sandbox(self.options.sandbox or "auto", cache)) as sandbox:
            self.sandbox_used = sandbox.name
            progress.info("Preparing the project's environment")
            environment = sandbox.prepare(tree, self.options.python)
            self.notes += filter(None, [sandbox.caveat, *environment.notes])
            code = Codebase(tree.folder, files, environment.source_roots, environment.renamed_packages)
            yield Runner(sandbox, environment, tree, results, lambda trial, result: None), code, results

    def chosen(self, code: Codebase) -> dict[str, list[str]]:
        """Each file to mutate, with the names meant in it; none means all of the file."""
        if not self.targets and not code.product_files:
            raise InputError(f"{self.root} has no Python code to mutate. Name it with --target.")
        whole = set() if self.targets else set(code.product_files)
        named: dict[str, list[str]] = {}
        for target in self.targets:
            written, symbol = split_target(target)
            for path in self._files(code, written):
                if symbol:
                    named.setdefault(path, []).append(symbol.replace("::", "."))
                else:
                    whole.add(path)
        return {path: [] if path in whole else named[path] for path in sorted({*whole, *named})}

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
        return found

    def _files(self, code: Codebase, written: str) -> list[str]:
        written = written.replace("\\", "/")
        places = [Path(os.path.normpath(base / written)) for base in (self.root, Path.cwd())]
        inside = [
            place.relative_to(self.root).as_posix() for place in places if place.is_relative_to(self.root)
        ]
        if not inside:
            raise InputError(f"The target {written} is outside the project, {self.root}.")
        for path in inside:
            if path in code.paths:
                if not path.endswith(".py"):
                    raise InputError(f"The target {written} is not a Python file.")
                return [path]
            under = [
                each
                for each in code.paths
                if path == "." or each.startswith(f"{path}/") or matches(path, each)
            ]
            code_files = [each for each in under if each.endswith(".py")]
            if files := [*filter(is_product, code_files)]:
                return files
        if any(os.path.exists(place) for place in places):  # noqa: PTH110
            raise InputError(
                f"The target {written} holds only tests, or files that git ignores, or no Python."
            )
        namesakes = [path for path in code.product_files if path.endswith(f"/{inside[0]}")]
        near = namesakes or difflib.get_close_matches(inside[0], code.product_files, n=1, cutoff=0.8)
        raise InputError(
            f"The target {written} does not exist." + (f" Did you mean {near[0]}?" if near else "")
        )


def _holds_tests(folder: Path) -> bool:
    """A folder with tests of its own is a project, unless it is a package."""
    if not folder.is_dir() or (folder / "__init__.py").exists():
        return False
    return any(next(folder.glob(name), None) for name in ("tests", "test", "test_*.py", "*_test.py"))


def exit_status(score: Score) -> ExitStatus:
    """Survivors are findings, not failures. But an audit that judged nothing, or not all, is not done."""
    judged = score.counts["killed"] + score.counts["survived"]
    done = judged and all(result.settled for _, result in score.results)
    return ExitStatus.OK if done else ExitStatus.INCONCLUSIVE
