"""A container's first process. It ends, and all else with it, when the command does or stdin closes."""

import ctypes
import json
import os
import resource
import select
import signal
import sys
import time
from pathlib import Path

PR_SET_DUMPABLE = 4
CANNOT_RUN, KILLED = 127, 137


def be_command(plan: dict) -> None:
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(1, 2)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for name, limit in plan["rlimits"].items():
        resource.setrlimit(getattr(resource, name), (limit, limit))
    variables = plan["variables"]
    variables["PATH"] += ":" + os.environ.get("PATH", "")
    try:
        os.execvpe(plan["argv"][0], plan["argv"], variables)
    except OSError as error:
        print(f"{plan['argv'][0]}: {error.strerror}", flush=True)
    os._exit(CANNOT_RUN)


def main() -> int:
    plan = json.loads(Path(__file__).with_name("plan.json").read_text())
    # The command runs as the same user: it may neither trace this process nor interrupt it.
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    deadline = time.monotonic() + plan["seconds"]
    command = os.fork()
    if command == 0:
        be_command(plan)
    while time.monotonic() < deadline:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == command:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        if not ended:
            ready = select.select([0, woken], [], [], max(0, deadline - time.monotonic()))[0]
            if 0 in ready:
                return KILLED
            if ready:
                os.read(woken, 4096)
    # The command's own output is all on stdout.
    print("timeout", file=sys.stderr)
    return KILLED


if __name__ == "__main__":
    sys.exit(main())
