"""A project as the installer sees it."""

from ...records import Record


class Tier(Record):
    name: str
    """What it adds to the next tier."""
    requirements: list[str]


class Needs(Record):
    """All that decides what gets installed. Projects with equal needs share an environment."""

    tiers: list[Tier]
    """The first that installs is taken."""
    pins: list[str] = []
    """`name==version` from the lock: kept wherever the requirements allow."""
    constraints: list[str] = []
    overrides: list[str] = []
    index_options: list[str] = []
    local_files: str | None = None
    """A digest of the tree's files that the installer will read or run."""

    @property
    def may_be_all_wheels(self) -> bool:
        lines = [*self.tiers[0].requirements, *self.constraints, *self.overrides]
        return not self.local_files and not any("@" in line or "/" in line for line in lines)


class Project(Record):
    names: list[str]
    """Of the packages whose code is in the tree."""
    requires_python: str
    needs: Needs
    source_roots: list[str]
    install_files: dict[str, str]
    build_files: dict[str, str]
    notes: list[str]
