"""System calls that no job may make, and those that it must ask its launcher for."""

import errno
import socket
import tempfile
from functools import cache
from typing import Any

_KERNEL_SURFACE = (
    *("add_key", "keyctl", "request_key", "bpf", "perf_event_open", "userfaultfd", "syslog", "setns"),
    *("unshare", "io_uring_setup", "open_by_handle_at", "mount", "fsopen", "open_tree"),
)
# Without namespaces, these reach what the host shares and Landlock does not cover.
_SHARED_WITH_HOST = (
    *("shmget", "shmat", "shmctl", "semget", "semop", "semtimedop", "semctl", "msgget", "msgsnd", "msgrcv"),
    *("msgctl", "mq_open", "mq_unlink", "ptrace", "process_vm_readv", "process_vm_writev"),
)
_EXTENDED_ATTRIBUTES = ("setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr")
# `launcher.supervisor` allows these on the job's own files and processes.
_ON_FILES = ("chmod", "fchmod", "fchmodat", "chown", "lchown", "fchown", "fchownat", "utimensat")
_ON_PROCESSES = ("prlimit64", "sched_setaffinity", "sched_setscheduler", "sched_setparam", "sched_setattr")
_SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
# Other ways to change a file, which libc does without. The numbers are fchmodat2, setxattrat, removexattrat
# and file_setattr: libseccomp may not know their names, and they are the same on every machine.
_ALSO_ON_FILES = (
    *("utime", "utimes", "futimesat", "utimensat_time64", "chown32", "lchown32", "fchown32"),
    *(452, 463, 466, 469),
)
_SET_FILE_FLAGS = (0x40086602, 0x401C5820)  # the ioctls FS_IOC_SETFLAGS and FS_IOC_FSSETXATTR
_SET_SIGNAL_OWNER = (0x8901, 0x8902)  # the ioctls FIOSETOWN and SIOCSPGRP
_F_SETOWN, _F_SETOWN_EX = 8, 15
_NEW_USER_NAMESPACE = 0x10000000
_NETLINK = 16


@cache
def seccomp_program(*, namespaces: bool, network: bool, landlock_abi: int) -> dict[str, Any] | None:
    """The filter as BPF, and the names of the calls that it asks about, by number.

    It is compiled once here so that launchers start quickly. None without libseccomp.
    """
    try:
        import pyseccomp as seccomp
    except (ImportError, RuntimeError, OSError):
        return None

    rules = seccomp.SyscallFilter(seccomp.ALLOW)

    asked: dict[int, str] = {}

    def number_of(name: str | int) -> int:
        return name if isinstance(name, int) else seccomp.resolve_syscall(seccomp.Arch.NATIVE, name)

    def deny(name: str | int, *conditions: seccomp.Arg, error: int = errno.EPERM) -> None:
        if number_of(name) != -1:
            rules.add_rule(seccomp.ERRNO(error), name, *conditions)

    def ask(name: str, *conditions: seccomp.Arg) -> None:
        asked[number_of(name)] = name
        rules.add_rule(seccomp.NOTIFY, name, *conditions)

    def command(value: int) -> seccomp.Arg:
        """The kernel ignores the upper half of the second argument of ioctl and fcntl."""
        return seccomp.Arg(1, seccomp.MASKED_EQ, 0xFFFFFFFF, value)

    for name in _KERNEL_SURFACE:
        deny(name)
    deny("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _NEW_USER_NAMESPACE, _NEW_USER_NAMESPACE))
    deny("clone3", error=errno.ENOSYS)  # its flags cannot be read here; libc then uses clone

    families = {socket.AF_INET, socket.AF_INET6, _NETLINK} if namespaces or network else set()
    if namespaces and not network:
        families.add(socket.AF_UNIX)
    for family in set(range(_NETLINK + 1)) - families:
        deny("socket", seccomp.Arg(0, seccomp.EQ, family))
    deny("socket", seccomp.Arg(0, seccomp.GT, _NETLINK))

    if socket.AF_UNIX not in families:
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):  # such a pair can send to any address
            deny("socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, kind))
    if not namespaces:
        for name in _SHARED_WITH_HOST:
            deny(name)
        for name in _EXTENDED_ATTRIBUTES:
            deny(name, error=errno.ENOTSUP)
        for name in _ON_FILES:
            ask(name)
        for name in _ALSO_ON_FILES:
            deny(name, error=errno.ENOSYS)
        for request in _SET_FILE_FLAGS:
            deny("ioctl", command(request))
        for name in _ON_PROCESSES:
            ask(name, seccomp.Arg(0, seccomp.NE, 0))
        for name, one_process in (("setpriority", 0), ("ioprio_set", 1)):
            ask(name, seccomp.Arg(0, seccomp.EQ, one_process))
            deny(name, seccomp.Arg(0, seccomp.NE, one_process))
        if landlock_abi < 6:  # from then on, Landlock keeps signals inside the job
            for name in _SIGNALS:
                ask(name)
            deny("pidfd_send_signal", error=errno.ENOSYS)
            ask("fcntl", command(_F_SETOWN))
            deny("fcntl", command(_F_SETOWN_EX))
            for request in _SET_SIGNAL_OWNER:
                deny("ioctl", command(request))
        if landlock_abi < 3:
            deny("truncate")
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return {"program": file.read(), "asked": asked, "number": number_of("seccomp")}
