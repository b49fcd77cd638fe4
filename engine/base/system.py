"""The operating systems on which tests can be run."""

import sys
from importlib.util import find_spec

from .errors import InfrastructureError


def require_unix() -> None:
    """Call it before importing what needs `fcntl`, as the sandboxes and the servers do."""
    if sys.platform == "win32" or not find_spec("fcntl"):
        raise InfrastructureError(
            "This needs Linux, macOS or WSL. On Windows, install and run specloop in WSL."
        )
