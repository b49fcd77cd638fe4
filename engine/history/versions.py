"""The versions of a requirement that a test has missed, and how to say what changed in them."""

from .state import Acknowledged, RequirementHistory, Version

CHANGES_SHOWN = 3


def missed_versions(
    history: RequirementHistory, seen: str, acknowledged: Acknowledged
) -> tuple[Version, ...]:
    """Those after the last that the test has seen, or that a person has acknowledged."""
    for index in range(len(history.versions) - 1, -1, -1):
        version = history.versions[index]
        if version.fingerprint == seen or is_acknowledged(history, version, acknowledged):
            return history.versions[index + 1 :]
    return history.versions[-1:]  # The test saw a wording that this history does not hold.


def is_acknowledged(history: RequirementHistory, version: Version, acknowledged: Acknowledged) -> bool:
    names = (history.name, *history.former_names) if acknowledged else ()
    return any((*name, version.fingerprint) in acknowledged for name in names)


def what_changed(subject: str, missed: tuple[Version, ...]) -> str:
    """Such as "FR-002 changed in 3f9c2a1: 30% → 35%"."""
    edits = [_edit(each) for each in missed[-CHANGES_SHOWN:] if each.old or each.new]
    return f"{subject} changed {', and '.join(edits) or 'after the test was written'}"


def _edit(version: Version) -> str:
    old, new = version.old, version.new
    words = f"{old} → {new}" if old and new else f"added {new}" if new else f"removed {old}"
    return f"in {version.commit[:7] if version.commit else 'uncommitted edits'}: {words}"
