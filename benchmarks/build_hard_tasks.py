"""Builds the hard tasks for `specloop bench`: python benchmarks/build_hard_tasks.py FOLDER

Each recipe in hard_tasks/ is model-written. It names a package, lines of its manual, and statements to put
before given lines of its code. The package's own tests are run to show that they miss each bug.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import tomllib
from pathlib import Path
from typing import Any

from sdists import unpack

RECIPES = Path(__file__).with_name("hard_tasks")
Insertion = tuple[int, str]


def edited(source: str, insertions: list[Insertion]) -> str:
    lines = source.split("\n")
    for number, text in sorted(insertions, reverse=True):
        line = lines[number - 1]
        lines.insert(number - 1, textwrap.indent(text, line.removesuffix(line.lstrip())))
    return "\n".join(lines)


def documents(recipe: dict[str, Any], manual: list[str]) -> dict[str, str]:
    def passage(spans: list[tuple[int, int]]) -> str:
        return "\n".join(line for first, last in spans for line in manual[first - 1 : last]).strip()

    targets = json.dumps([f"{recipe['target']}::{name}" for name in recipe["names"]])
    ticket = f"# {recipe['package'].partition('=')[0]}\n\n{passage(recipe['introduction'])}\n"
    rules = "".join(
        f"- **{label}**: {textwrap.indent(passage(rule['lines']), '  ').lstrip()}\n\n"
        for label, rule in recipe["rules"].items()
    )
    return {"ticket.md": ticket, "spec.md": f"---\ntargets: {targets}\n---\n{ticket}\n## Rules\n\n{rules}"}


def passes_own_tests(recipe: dict[str, Any], package: Path, target: Path, code: str) -> bool:
    target.write_text(code)
    variables = {"PYTHONPATH": str((package / recipe["source"]).parent), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "pytest", "-x", "-o", "addopts=", recipe["tests"]]
    return not subprocess.run(
        command, cwd=package, env=os.environ | variables, capture_output=True
    ).returncode


def build(recipe: dict[str, Any], package: Path, task: Path) -> None:
    source = package / recipe["source"]
    target = source.parent / recipe["target"]
    unwanted = shutil.ignore_patterns("test_*", "*.pyi", "__pycache__")
    shutil.copytree(source, task / "project" / source.name, ignore=unwanted)
    (task / "project" / recipe["target"]).unlink()
    original, bugs = target.read_text(), {label: rule["bug"] for label, rule in recipe["rules"].items()}
    edits = {"correct/a.py": [], "correct/b.py": [recipe["variant"]], "draft.py": [recipe["draft"]]}
    edits |= {f"buggy/{label}.py": [bug] for label, bug in bugs.items()}
    files = {path: edited(original, recipe["fixes"] + each) for path, each in edits.items()}
    for label, bug in bugs.items():
        if not passes_own_tests(recipe, package, target, edited(original, [bug])):
            sys.exit(f"{recipe['package']}: its own tests fail on the bug for {label}.")
    about = {"module": source.name, "target": recipe["target"], "rules": list(bugs)}
    files |= {"task.json": json.dumps(about), "oracle.py": recipe["oracle"]}
    for path, text in (
        files | documents(recipe, (package / recipe["manual"]).read_text().split("\n"))
    ).items():
        (task / path).parent.mkdir(exist_ok=True)
        (task / path).write_text(text)


def main(folder: Path) -> None:
    for path in sorted(RECIPES.glob("*.toml")):
        if not (folder / path.stem / "task.json").exists():
            recipe = tomllib.loads(path.read_text())
            with tempfile.TemporaryDirectory() as scratch:
                build(recipe, unpack(recipe["package"], Path(scratch)), Path(scratch, "task"))
                shutil.copytree(Path(scratch, "task"), folder / path.stem)
        print(folder / path.stem)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
