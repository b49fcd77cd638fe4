"""What a project is called in the record, and which commit it is at."""

import re
from pathlib import Path

from ..base.git import NoRepository, Repository
from ..core.membership import membership


def project_name(root: Path, configured: str | None) -> str:
    """The configured name, else the remote plus the sub-folder, else the path.

    In a fleet the fleet file decides, so that no repository can pass for another and share its evidence.
    """
    if member := membership():
        return member.project
    if configured:
        return configured
    try:
        repository = Repository(root)
    except NoRepository:
        return root.resolve().as_posix()
    remote = repository.remote()
    if not remote:
        return root.resolve().as_posix()
    return "/".join(filter(None, [address_of(remote, repository.top), repository.prefix]))


def head_commit(root: Path) -> str | None:
    try:
        return Repository(root).head
    except NoRepository:
        return None


def address_of(url: str, top: Path) -> str:
    """Host and path alone: the same over ssh and https, and free of credentials."""
    url = url.removeprefix("file://")
    if "://" in url:
        host, _, path = url.partition("://")[2].rpartition("@")[2].partition("/")
        address = f"{re.sub(r':[0-9]*$', '', host).lower()}/{re.split('[?#]', path)[0]}"
    elif scp := re.fullmatch(r"(?:[^/]*@)?([^/:]{2,}):/?(.*)", url):
        address = f"{scp[1].lower()}/{scp[2]}"
    else:
        address = (top / url).resolve().as_posix()
    return address.rstrip("/").removesuffix(".git").rstrip("/")
