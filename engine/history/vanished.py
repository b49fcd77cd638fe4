"""Code that a spec names and that history shows to have been deleted."""

from pathlib import Path

from ..core.spec import Spec
from .deletions import deleted, mentioned_in


def vanished(root: Path, specs: list[Spec], *, targets_only: bool = False) -> dict[str, str]:
    """By target or name: what became of it, in words."""
    names = {target for spec in specs for target in spec.settings.targets if "*" not in target}
    if not targets_only:
        inferred = (each for spec in specs if not spec.settings.targets for each in spec.requirements)
        names = names.union(*map(mentioned_in, inferred))
    return (
        {name: f"{name} was {fate}" for name, fate in sorted(deleted(root, names).items())} if names else {}
    )
