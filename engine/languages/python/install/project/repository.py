"""What a sub-folder of a monorepo takes from the folders above it."""

from contextlib import suppress

from packaging.utils import canonicalize_name

from .....base.errors import InputError
from .files import Folder, dig
from .locks import has_lock, locks_package
from .pyproject import workspace_members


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


def folder_of_lock(folder: Folder, name: str, workspace: Folder | None) -> Folder:
    """The workspace's, else the project's own, else the nearest above it whose lock holds the project."""
    if workspace and has_lock(workspace):
        return workspace
    if has_lock(folder):
        return folder
    for above in folder.ancestors():
        with suppress(InputError):  # it may be another project's
            if locks_package(above, name):
                return above
    return folder
