"""uv's workspaces: several packages in one repository."""

from contextlib import suppress

from packaging.utils import canonicalize_name

from .....base.errors import InputError
from .files import Folder, dig


def workspace_members(folder: Folder) -> list[str]:
    """From the tree's root."""
    table = dig(folder.toml("pyproject.toml"), "tool.uv.workspace", {})
    left_out = {path for pattern in dig(table, "exclude", []) for path in folder.glob(pattern)}
    found = [path for pattern in dig(table, "members", []) for path in folder.glob(pattern)]
    return [
        str(folder.locate(path))
        for path in found
        if path not in left_out and folder.is_file(f"{path}/pyproject.toml")
    ]


def workspace_above(folder: Folder) -> Folder | None:
    """The root of the uv workspace that has this folder as a member."""
    for above in folder.ancestors():
        with suppress(InputError):  # a faulty file up there need not stop a project that is no member
            if folder.path in workspace_members(above):
                return above
    return None


def members_by_name(workspace: Folder) -> dict[str, str]:
    found = {}
    for path in (workspace.path, *workspace_members(workspace)):
        with suppress(InputError):
            name = dig(workspace.at(path).toml("pyproject.toml"), "project.name", "")
            found[canonicalize_name(name)] = path
    return found
