"""As sitecustomize: import packages whose folders bear other names, straight from the project's copy."""

from __future__ import annotations

import json
import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path


class RenamedPackages:
    def __init__(self, installed: Path) -> None:
        renamed = json.loads((installed / "renamed.json").read_text())
        self.folders = {name: installed.parent / "project" / folder for name, folder in renamed.items()}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        folder = self.folders.get(name)
        if folder and (folder / "__init__.py").exists():
            return spec_from_file_location(name, folder / "__init__.py")
        if folder or any(each.startswith(f"{name}.") for each in self.folders):
            namespace = ModuleSpec(name, None, is_package=True)
            namespace.submodule_search_locations = [str(folder)] if folder else []
            return namespace
        return None


if __name__ == "sitecustomize":
    sys.meta_path.append(RenamedPackages(Path(__file__).parent))
