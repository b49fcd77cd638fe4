"""System calls that no job may make."""

import errno
import socket
import tempfile
from functools import cache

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
_NEW_USER_NAMESPACE = 0x10000000
_NETLINK = 16


@cache
def seccomp_program(*, namespaces: bool, network: bool, landlock_abi: int) -> bytes | None:
    """The filter as BPF, compiled once here so that launchers start quickly. None without libseccomp."""
    try:
        import pyseccomp as seccomp
    except (ImportError, RuntimeError, OSError):
        return None

    rules = seccomp.SyscallFilter(seccomp.ALLOW)

    def deny(name: str, *conditions: seccomp.Arg, error: int = errno.EPERM) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
            rules.add_rule(seccomp.ERRNO(error), name, *conditions)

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
        deny("prlimit64", seccomp.Arg(0, seccomp.NE, 0))  # the limits of another process
        if landlock_abi < 3:
            deny("truncate")
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
