"""Answers the system calls that Landlock does not guard, and that seccomp alone cannot decide.

A job may change the modes and times of its own files, and may signal or slow its own processes.
"""
# pathlib takes longer to import than all of this takes to run.
# ruff: noqa: PTH101, PTH115, PTH116, PTH123

import ctypes
import errno
import fcntl
import os
import select
import struct

from .kernel import call, parent_and_group, processes

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NOTICE, _ANSWER = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_CONTINUE = 1
_HERE, _NO_FOLLOW, _EMPTY_PATH = -100, 0x100, 0x1000
_PATH_BYTES, _TIMES_BYTES = 4096, 32

# Each call on a file, as (folder, path, flags, what to set). A path of 0 means the open file itself.
_FILE_CALLS = {
    "chmod": lambda path, mode, *_: (_HERE, path, 0, mode),
    "fchmod": lambda file, mode, *_: (file, 0, 0, mode),
    "fchmodat": lambda folder, path, mode, *_: (folder, path, 0, mode),
    "chown": lambda path, user, group, *_: (_HERE, path, 0, (user, group)),
    "lchown": lambda path, user, group, *_: (_HERE, path, _NO_FOLLOW, (user, group)),
    "fchown": lambda file, user, group, *_: (file, 0, 0, (user, group)),
    "fchownat": lambda folder, path, user, group, flags, *_: (folder, path, flags, (user, group)),
    "utimensat": lambda folder, path, times, flags, *_: (folder, path, flags, times),
}
# Which argument names the process, where it is not the first.
_PROCESS_ARGUMENT = {"fcntl": 2, "setpriority": 1, "ioprio_set": 1}


class Supervisor:
    def __init__(self, listener: int, names: dict[int, str], folders: list[str]) -> None:
        self.listener, self._names = listener, names
        self._folders = tuple(f"{os.path.realpath(folder)}/" for folder in folders)
        self._waiting = select.poll()
        self._waiting.register(listener, select.POLLIN)

    def answer(self) -> None:
        """Answers one call, if one waits."""
        if not any(events & select.POLLIN for _, events in self._waiting.poll(0)):
            return
        try:
            notice = fcntl.ioctl(self.listener, _RECEIVE, bytes(_NOTICE.size))
            ticket, caller, _, number, _, _, *arguments = _NOTICE.unpack(notice)
            error, flags = self._decide(caller, self._names[number], arguments)
            fcntl.ioctl(self.listener, _SEND, _ANSWER.pack(ticket, 0, -error, flags))
        except (FileNotFoundError, InterruptedError):
            pass  # the caller was killed or interrupted meanwhile

    def _decide(self, caller: int, name: str, arguments: list[int]) -> tuple[int, int]:
        """The call's error number, and whether the kernel is to go on with it."""
        try:
            if name in _FILE_CALLS:
                self._change_file(caller, name, *_FILE_CALLS[name](*arguments))
                return 0, 0
            _require_own_process(_int(arguments[_PROCESS_ARGUMENT.get(name, 0)]))
            return 0, _CONTINUE
        except OSError as error:
            return error.errno or errno.EPERM, 0
        except OverflowError:
            return errno.EFAULT, 0

    def _change_file(self, caller: int, name: str, folder: int, path: int, flags: int, value) -> None:  # noqa: ANN001
        """Done here, on a handle: the caller could swap the path between a check and its own call."""
        handle = _open(caller, _int(folder), path, flags)
        file = f"/proc/self/fd/{handle}"
        try:
            if not f"{os.readlink(file)}/".startswith(self._folders):
                raise PermissionError
            if "chmod" in name:
                os.chmod(file, value & 0o7777)
            elif "chown" in name:
                status = os.stat(handle)
                if _int(value[0]) not in (-1, status.st_uid) or _int(value[1]) not in (-1, status.st_gid):
                    raise PermissionError
            else:
                times = _read(caller, value, _TIMES_BYTES).ljust(_TIMES_BYTES, b"\0") if value else None
                call("utimensat", _HERE, file, times, 0)
        finally:
            os.close(handle)


def _open(caller: int, folder: int, address: int, flags: int) -> int:
    own = f"/proc/{caller}/"
    start = own + ("cwd" if folder == _HERE else f"fd/{folder}")
    path = os.fsdecode(_read(caller, address, _PATH_BYTES).partition(b"\0")[0]) if address else ""
    if not address or (not path and flags & _EMPTY_PATH):
        return os.open(start, os.O_PATH)
    if path.startswith("/proc/self/"):  # how libc changes a mode without following a link
        path = own + path.removeprefix("/proc/self/")
    elif path and not path.startswith("/"):
        path = f"{start}/{path}"
    return os.open(path, os.O_PATH | (os.O_NOFOLLOW if flags & _NO_FOLLOW else 0))


def _read(caller: int, address: int, size: int) -> bytes:
    with open(f"/proc/{caller}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _require_own_process(target: int) -> None:
    """As for kill(2), 0 is the caller or its group, -1 is everyone, and less than that is a group."""
    if target == 0:
        return
    if target == -1:
        raise PermissionError
    if target < 0:
        # A group lies within one session, and the job shares no session, so one member decides for all.
        target = next((pid for pid in processes() if parent_and_group(pid)[1] == -target), 0)
    if not os.access(f"/proc/{target}", os.F_OK):
        raise OSError(errno.ESRCH, "no such process")
    while (target := parent_and_group(target)[0]) != os.getpid():
        if not target:
            raise PermissionError


def _int(register: int) -> int:
    return ctypes.c_int(register).value
