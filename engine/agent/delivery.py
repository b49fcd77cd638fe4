"""Hands over the agent's work: always as a patch, and on success wherever the user asked for it."""

from collections.abc import Callable
from pathlib import Path

from ..base.errors import InputError
from ..base.files import write_atomically
from ..core.agent import AgentResult, Changes
from ..core.targets import files_of
from ..stages.project import Project
from .branch import commit_on_branch, require_recoverable
from .patch import apply_changes, unified_diff

NAMED_IN_SUBJECT = 4


def deliver(
    project: Project, tree: Path, run_id: str, result: AgentResult, changes: Changes, *, apply: bool
) -> AgentResult:
    def done(step: Callable[[], None]) -> bool:
        if result.status != "success":
            return False
        try:
            step()
        except (InputError, OSError) as error:
            project.problems.append(str(error))
            return False
        return True

    def write() -> None:
        targets = files_of(target for spec in project.specs for target in spec.settings.targets)
        require_recoverable(root, tree, changes, targets)
        apply_changes(root, tree, changes)

    root, branch = project.root, project.options.branch
    patch, patch_file = unified_diff(tree, changes), project.home / "patches" / f"{run_id}.patch"
    write_atomically(patch_file, patch)
    committed = branch and done(
        lambda: commit_on_branch(root, tree, changes, branch, _message(result, run_id))
    )
    applied = apply and done(write)
    return result.model_copy(
        update={
            "patch": patch,
            "patch_file": str(patch_file),
            "applied": applied,
            "branch": branch if committed else None,
        }
    )


def _message(result: AgentResult, run_id: str) -> str:
    mended = [each for each in result.features if each.attempts]
    named = (
        ", ".join(each.id for each in mended)
        if len(mended) <= NAMED_IN_SUBJECT
        else f"{len(mended)} requirements"
    )
    listed = "".join(f"- {each.spec}#{each.id}\n" for each in mended)
    body = f"The tests of these requirements failed, and now pass:\n{listed}\n" if mended else ""
    return f"{f'Implement {named}' if mended else 'Pass the gates'}\n\n{body}Specloop-Run: {run_id}\n"
