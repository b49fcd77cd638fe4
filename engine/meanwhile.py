"""Uses a second core: work is done in a copy of this process, while the process itself does a chore."""

import os
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Callable
from typing import NoReturn, TypeVar

T = TypeVar("T")


def meanwhile(work: Callable[[], T], chore: Callable[[], object]) -> T:
    """The work's result. It must be safe to repeat: if the copy fails, it is done here, and raises here."""
    # A copy has none of the other threads, but all the locks that they held. macOS starts some unasked.
    if sys.platform != "linux" or len(os.listdir("/proc/self/task")) > 1:  # noqa: PTH208
        chore()
        return work()
    ours, theirs = socket.socketpair()
    with ours, theirs:
        try:
            copy = os.fork()
        except OSError:
            chore()
            return work()
        if not copy:
            ours.close()
            _answer(work, theirs)
        theirs.close()
        try:
            chore()
            with ours.makefile("rb") as answer:
                return pickle.load(answer)
        except (EOFError, pickle.UnpicklingError):
            pass
        finally:
            os.kill(copy, signal.SIGKILL)
            os.waitpid(copy, 0)
    return work()


def _answer(work: Callable[[], object], parent: socket.socket) -> NoReturn:
    def end_with_parent() -> None:
        parent.recv(1)
        os._exit(1)

    try:
        threading.Thread(target=end_with_parent, daemon=True).start()
        parent.sendall(pickle.dumps(work()))
    finally:
        os._exit(0)
