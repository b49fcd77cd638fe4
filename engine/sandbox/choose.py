"""Picking a back end."""

from pathlib import Path
from typing import Literal

from ..base.errors import InputError
from ..base.system import require_unix
from ..core.sandbox import Sandbox, SandboxError

SandboxName = Literal["auto", "linux", "docker", "none"]


def open_sandbox(name: SandboxName, cache: Path) -> Sandbox:
    """Environments are kept under `cache`, which projects may share."""
    require_unix()
    cache = cache.resolve()
    match name:
        case "auto":
            return _first_that_works(cache)
        case "linux":
            from .linux import open_linux

            return open_linux(cache)
        case "docker":
            from .containers import DockerSandbox

            return DockerSandbox(cache)
        case "none":
            from .local import NoSandbox

            return NoSandbox(cache)
    raise InputError(f"there is no sandbox named {name!r}; choose auto, linux, docker or none")


def _first_that_works(cache: Path) -> Sandbox:
    reasons = []
    for name in ("linux", "docker"):
        try:
            return open_sandbox(name, cache)
        except SandboxError as error:
            reasons.append(f"  {name}: {error}\n")
    raise SandboxError(
        f"no sandbox works on this machine.\n{''.join(reasons)}"
        "Start a Docker engine (DOCKER_HOST may name a remote one), or use Linux 5.13 or later. "
        "`--sandbox none` runs the project's and the model's code unconfined."
    )
