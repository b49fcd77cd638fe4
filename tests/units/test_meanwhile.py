"""Each case is a process of its own: pytest's has threads, and is never copied."""

import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux makes a copy")

START = "import os, sys, threading, time\nfrom specloop.engine.meanwhile import meanwhile\nme = os.getpid()\n"


def command(code):
    return [sys.executable, "-c", START + textwrap.dedent(code)]


def printed(code):
    return subprocess.run(command(code), capture_output=True, text=True, timeout=60, check=True).stdout


def test_the_work_is_done_in_a_copy_while_the_chore_is_done_here():
    code = """
        heard, say = os.pipe()
        chore = lambda: (print(os.getpid() == me), os.write(say, b"x"))
        said, worker, large = meanwhile(lambda: (os.read(heard, 1), os.getpid(), "y" * 10**7), chore)
        print(said, worker == me, len(large))
    """
    assert printed(code) == "True\nb'x' False 10000000\n"


@pytest.mark.parametrize("mishap", ["os.kill(os.getpid(), 9)", "1 / 0", "lambda: 'cannot be pickled'"])
def test_work_that_the_copy_does_not_deliver_is_done_here(mishap):
    code = f"print(meanwhile(lambda: 'here' if os.getpid() == me else {mishap}, lambda: print('chore')))"
    assert printed(code) == "chore\nhere\n"


def test_an_error_is_raised_here_and_what_follows_runs_once():
    code = """
        print("before")
        try:
            meanwhile(lambda: 1 / 0, lambda: None)
        except ZeroDivisionError:
            print(os.getpid() == me)
    """
    assert printed(code) == "before\nTrue\n"


def test_a_process_with_threads_is_not_copied():
    code = """
        threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        print(meanwhile(os.getpid, lambda: None) == me)
    """
    assert printed(code) == "True\n"


@pytest.mark.parametrize("ending", ["os.kill(me, 9)", "sys.exit(5)"])
def test_the_copy_ends_with_its_parent(ending):
    code = f"""
        heard, say = os.pipe()
        meanwhile(lambda: (os.write(say, b"x"), time.sleep(50)), lambda: (os.read(heard, 1), {ending}))
    """
    # The output closes only when the copy, which shares it, has ended too.
    done = subprocess.run(command(code), capture_output=True, timeout=30)
    assert done.returncode in (-9, 5)
    assert not done.stderr
