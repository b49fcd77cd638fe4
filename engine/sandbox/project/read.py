import tomllib

from ..interface import Tree
from .records import Needs, Project, Tier


def read_project(tree: Tree) -> Project:
    file = tree.folder / "pyproject.toml"
    table = tomllib.loads(file.read_text()).get("project", {}) if file.exists() else {}
    requirements = [*table.get("dependencies", []), "hypothesis", "pytest"]
    return Project(
        names=[],
        requires_python=table.get("requires-python", ""),
        needs=Needs(tiers=[Tier(name="runtime", requirements=requirements)]),
        source_roots=["src", "."] if (tree.folder / "src").is_dir() else ["."],
        install_files={},
        build_files={},
        notes=[],
    )
