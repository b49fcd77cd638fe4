"""What every back end must do. Guards are tried only on files, listeners and processes made here."""

import os
import socket
import subprocess
import sys
import tempfile
import textwrap
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.core.sandbox import Environment, Installed, Job, Limits, Recipe, SandboxError
from specloop.engine.languages.python.install.prepare import prepare_environment
from specloop.engine.sandbox.tree import list_files

FILES = {"src/shop/__init__.py": "PRICE = 1\n", "notes/a.txt": "a", "notes/b.txt": "b", "kept.txt": "kept"}


class Box:
    def __init__(self, back_end, sandbox, tree):
        self.back_end, self.sandbox, self.tree = back_end, sandbox, tree
        self.environment = prepare_environment(sandbox, tree)

    def run(self, *argv, **options):
        return self.sandbox.run(self.environment, self.tree, Job(argv=list(argv), **options))

    def sh(self, script, **options):
        return self.run("sh", "-c", script, **options)

    def python(self, code, **options):
        return self.run("python", "-c", textwrap.dedent(code), **options)

    def skip_if_it_admits(self, gap):
        if gap in (self.sandbox.caveat or ""):
            pytest.skip(f"{self.back_end} says so: {gap}")


@pytest.fixture(params=["namespaces", "landlock", "docker", "none"])
def box(request, opened, tree_of):
    if request.param == "none":  # its warm-up is the same as the others'
        request.getfixturevalue("unwarmed")
    return Box(request.param, opened(request.param), tree_of(FILES))


@pytest.fixture(params=["namespaces", "landlock", "docker"])
def guarded(request, opened, tree_of):
    return Box(request.param, opened(request.param), tree_of(FILES))


@pytest.fixture
def open_folder():
    """A host folder whose permissions stop nobody, so that only the sandbox can."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o777)
        yield Path(folder)


@pytest.fixture
def duration():
    return f"600.{uuid.uuid4().int % 10**9}"


def test_a_failed_command_is_a_result(box):
    done = box.sh("echo out; echo err >&2; echo again > /dev/stdout; printf '\\377'; cat; exit 3")
    assert (done.exit_code, done.timed_out, done.output) == (3, False, "out\nerr\nagain\n\ufffd")
    assert box.sh("kill -9 $$").model_dump(include={"exit_code", "timed_out"}) == {
        "exit_code": 137,
        "timed_out": False,
    }
    missing = box.run("no-such-program")
    assert missing.exit_code == 127
    assert "no-such-program" in missing.output


@pytest.mark.requirement("BOX-8")
def test_jobs_side_by_side_each_import_their_own_variant(box):
    def price(number):
        overlay = {"src/shop/__init__.py": f"PRICE = {number}".encode()} if number else {}
        return box.python("import shop; print(shop.PRICE)", overlay=overlay).output

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(price, [7, 8, 9, 0])) == ["7\n", "8\n", "9\n", "1\n"]


def test_inputs_outputs_and_changes(box):
    script = """
        cd "$SPECLOOP_EXCHANGE"; mkdir deep; cat in/one > deep/two; ln deep/two linked; cd - >/dev/null
        echo "$GREETING" > new.txt; printf A > notes/a.txt; rm notes/b.txt; touch laid.txt; test ! -e kept.txt
        mkdir __pycache__; touch __pycache__/x.pyc; chmod 0 new.txt notes
    """
    done = box.sh(
        "set -e\n" + script,
        overlay={"laid.txt": b"laid", "kept.txt": None},
        inputs={"in/one": b"\0\xff"},
        outputs=["deep/two", "linked", "never"],
        env={"GREETING": "héllo"},
        return_changes=True,
    )
    assert done.exit_code == 0, done.output
    assert done.outputs == {"deep/two": b"\0\xff", "linked": b"\0\xff"}
    assert done.changes == {"new.txt": "héllo\n".encode(), "notes/a.txt": b"A", "notes/b.txt": None}
    assert {path: (box.tree.folder / path).read_text() for path in list_files(box.tree)} == FILES


@pytest.mark.parametrize("path", ["../x", "/tmp/x", "a/../../x", "", "a\0b", "kept.txt/x"])
def test_an_overlay_stays_in_the_copy(opened, tree_of, path):
    box = Box("namespaces", opened("namespaces"), tree_of(FILES))
    with pytest.raises(InputError):
        box.run("true", overlay={path: b""})


def test_links_and_pipes_do_not_come_back(box, open_folder):
    (open_folder / "secret").write_text("secret")
    script = f"""
        for folder in . "$SPECLOOP_EXCHANGE"; do
            cd "$folder"; ln -s {open_folder}/secret link; ln -s {open_folder} folder; mkfifo pipe; : > plain
        done
    """
    done = box.sh(script, outputs=["link", "folder/secret", "pipe", "plain"], return_changes=True)
    assert (done.output, done.outputs, done.changes) == ("", {"plain": b""}, {"plain": b""})


def test_what_comes_back_is_bounded(box):
    script = (
        'echo first; seq 300000; echo last; seq 9999 > big; echo 1 > small; cp big "$SPECLOOP_EXCHANGE/log"'
    )
    limits = Limits(output_bytes=1000, returned_bytes=1000)
    done = box.sh(script, limits=limits, outputs=["log"], return_changes=True)
    assert done.output.startswith("first\n")
    assert done.output.endswith("last\n")
    assert len(done.output) < 1100
    assert (done.outputs, done.changes, done.left_behind) == ({}, {"small": b"1\n"}, ["log", "big"])


@pytest.mark.requirement("BOX-5")
def test_a_time_out_keeps_outputs_and_leaves_nothing_running(box, sleepers, duration):
    script = f'setsid sleep {duration} & echo half > "$SPECLOOP_EXCHANGE/log"; trap "" TERM; sleep {duration}'
    done = box.sh(script, limits=Limits(seconds=1), outputs=["log"])
    assert (done.timed_out, done.outputs) == (True, {"log": b"half\n"})
    assert sleepers(duration) == 0


@pytest.mark.requirement("BOX-5")
def test_a_daemon_ends_with_its_job(box, sleepers, duration):
    done = box.python(f"import subprocess; subprocess.Popen(['sleep', '{duration}'], start_new_session=True)")
    assert (done.exit_code, done.timed_out, sleepers(duration)) == (0, False, 0)


def test_close_ends_what_is_running(box, sleepers, duration, eventually):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(box.sh, f"setsid sleep {duration} & sleep {duration}")
        eventually(lambda: sleepers(duration) == 2)
        box.sandbox.close()
        assert sleepers(duration) == 0
        assert isinstance(running.exception(), SandboxError)
    with pytest.raises(SandboxError, match="closed"):
        box.run("true")


@pytest.mark.requirement("BOX-5")
def test_nothing_outlives_a_killed_specloop(box, cache, opened, sleepers, duration, eventually):
    program = f"""
        from pathlib import Path
        from specloop.engine.core.sandbox import Environment, Job, Tree
        from {type(box.sandbox).__module__} import {type(box.sandbox).__name__} as Sandbox
        Sandbox(Path({str(cache)!r})).run(
            Environment.model_validate_json({box.environment.model_dump_json()!r}),
            Tree.model_validate_json({box.tree.model_dump_json()!r}),
            Job(argv=["sh", "-c", "setsid sleep {duration} & sleep {duration}"]),
        )
    """
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(program)]) as specloop:
        try:
            eventually(lambda: sleepers(duration) == 2)
        finally:
            specloop.kill()
    eventually(lambda: sleepers(duration) == 0)
    if box.back_end == "docker":
        import docker

        opened("docker")
        owners = [
            each.labels.get("specloop.owner", "")
            for each in docker.from_env().containers.list(all=True, ignore_removed=True)
        ]
        assert not [owner for owner in owners if owner.endswith(f" {specloop.pid}")]


@pytest.mark.requirement("BOX-1")
def test_the_hosts_variables_stay_outside(box, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "made-up-secret")
    output = box.run("env").output
    assert "SPECLOOP_EXCHANGE=" in output
    assert "made-up-secret" not in output


def test_ordinary_test_suites_run(box):
    suite = """
        import asyncio, getpass, multiprocessing, os, shutil, sqlite3, subprocess, sys, threading
        from hypothesis import given, strategies

        @given(strategies.text())
        def test_property(text):
            assert text == text[::-1][::-1]

        def test_system(tmp_path):
            assert asyncio.run(asyncio.sleep(0, 1)) == 1
            with multiprocessing.get_context("fork").Pool(2) as pool:
                assert pool.map(abs, [-1]) == [1]
            sqlite3.connect(tmp_path / "db").execute("create table t (x)")
            subprocess.run([sys.executable, "-c", "import shop"], check=True, cwd=tmp_path)
            shutil.copytree("notes", tmp_path / "notes")
            os.rename("notes/a.txt", "src/a.txt")
            threads = [threading.Thread(target=int) for _ in range(50)]
            for thread in threads:
                thread.start()
            assert getpass.getuser()
    """
    done = box.run("pytest", "-q", overlay={"test_it.py": textwrap.dedent(suite).encode()})
    assert "2 passed" in done.output, done.output


def test_a_private_loopback_works(box):
    box.skip_if_it_admits("even on loopback")
    done = box.python("""
        import socket
        server = socket.create_server(("localhost", 0))
        socket.create_connection(server.getsockname()).send(b"hello")
        print(server.accept()[0].recv(5))
    """)
    assert done.output == "b'hello'\n"


def test_paths_are_the_same_in_every_run(guarded):
    guarded.skip_if_it_admits("Namespaces are forbidden")
    lines = guarded.sh('pwd; echo "$SPECLOOP_EXCHANGE"; command -v python').output.split()
    assert lines == ["/sandbox/project", "/sandbox/exchange", "/opt/environment/bin/python"]


@pytest.mark.requirement("BOX-2")
def test_host_files_are_out_of_reach(guarded, open_folder):
    secret = open_folder / "secret"
    secret.write_text("made-up-secret")
    secret.chmod(0o666)
    done = guarded.sh(f"cat {secret}; echo x >> {secret}; touch {open_folder}/new; rm -f {secret}; echo ran")
    assert "made-up-secret" not in done.output
    assert done.output.endswith("ran\n")
    assert (list(open_folder.iterdir()), secret.read_text()) == ([secret], "made-up-secret")


def test_the_modes_of_host_files_are_out_of_reach(guarded, open_folder):
    assert guarded.run("chmod", "700", str(open_folder)).exit_code == 1
    assert open_folder.stat().st_mode & 0o777 == 0o777


def test_the_environment_is_read_only(guarded):
    done = guarded.python("import pytest; open(pytest.__file__, 'a')")
    assert "Read-only file system" in done.output or "Permission denied" in done.output


@pytest.mark.requirement("BOX-3")
def test_the_hosts_listeners_are_out_of_reach(guarded, open_folder):
    addresses = [
        (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        (socket.AF_UNIX, socket.SOCK_STREAM, str(open_folder / "stream")),
        (socket.AF_UNIX, socket.SOCK_DGRAM, str(open_folder / "datagram")),
        (socket.AF_UNIX, socket.SOCK_STREAM, f"\0{uuid.uuid4()}"),
    ]
    listeners = [socket.socket(family, kind) for family, kind, _ in addresses]
    for listener, (_, kind, address) in zip(listeners, addresses, strict=True):
        listener.bind(address)
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen()
    for path in open_folder.iterdir():
        path.chmod(0o777)
    done = guarded.python(f"""
        import contextlib, socket
        for family, kind, address in {[(int(s.family), int(s.type), s.getsockname()) for s in listeners]}:
            for make in (socket.socket, lambda *how: socket.socketpair(*how)[0]):
                with contextlib.suppress(OSError):
                    client = make(family, kind)
                    client.connect(address)
                    client.send(b"x")
        print("tried")
    """)
    assert done.output == "tried\n"
    for listener in listeners:
        with listener, pytest.raises(BlockingIOError):
            listener.accept() if listener.type == socket.SOCK_STREAM else listener.recv(1)


def test_the_hosts_processes_are_out_of_reach(guarded):
    with subprocess.Popen(["sleep", "600"], env={**os.environ, "SOME_TOKEN": "made-up-secret"}) as other:
        try:
            assert "made-up-secret" not in guarded.run("cat", f"/proc/{other.pid}/environ").output
            assert guarded.sh(f"kill {other.pid}").exit_code == 1
            assert other.poll() is None
        finally:
            other.kill()


@pytest.mark.requirement("BOX-4")
def test_memory_and_files_are_capped(guarded):
    done = guarded.python(
        """
        try:
            bytearray(400 << 20)
        except MemoryError:
            print("no memory")
        open("big", "wb").write(bytes(8 << 20))
        """,
        limits=Limits(memory_mb=200, disk_mb=4),
    )
    assert done.output.startswith("no memory\n")
    assert "File too large" in done.output


def test_the_disk_is_capped(guarded):
    guarded.skip_if_it_admits("fill the disk")
    done = guarded.sh("for n in 1 2 3 4; do head -c 3000000 /dev/zero > $n; done", limits=Limits(disk_mb=4))
    assert "No space left" in done.output


@pytest.mark.requirement("BOX-4")
def test_processes_are_capped(guarded):
    guarded.skip_if_it_admits("any number of processes")
    done = guarded.python(
        """
        import os, time
        for count in range(200):
            try:
                if os.fork() == 0:
                    time.sleep(600)
            except BlockingIOError:
                break
        print(count)
        """,
        limits=Limits(processes=20),
    )
    assert 5 <= int(done.output) < 100


@pytest.mark.parametrize("back_end", ["namespaces", "landlock", "docker", "none"])
def test_every_job_gets_the_variables_and_the_data(back_end, opened, write, git, prepare):
    root = write({".gitignore": "big", "tests/big/a": "a\n", "tests/big/.env": ""})
    (root / "tests/big/out").symlink_to(write({"secret": ""}, root.parent) / "secret")
    git(root, "init")
    sandbox = opened(back_end)
    copy, environment = prepare(sandbox, root, data=["tests/big", "absent"], env={"SAID": "$HOME"})
    look = "cd tests/big; echo $SAID; ls -A; cat a"

    spoil = Job(
        argv=["sh", "-c", f"({look}; chmod 777 a; echo b > a; touch b) 2> /dev/null; cat tests/big/a"]
    )
    after = "b" if back_end == "none" else "a"
    assert sandbox.run(environment, copy, spoil).output == f"$HOME\na\na\n{after}\n"
    job = Job(argv=["sh", "-c", look], overlay={"tests/big/a": b"laid over"})
    assert sandbox.run(environment, copy, job).output == "$HOME\na\na\n"
    assert environment.notes == ["The data folder 'absent' does not exist."]

    write({"tests/big/a": "c\n"})
    changed = prepare(sandbox, root, data=["tests/big", "absent"], env={"SAID": "$HOME"})[1]
    assert sandbox.run(changed, copy, job).output == "$HOME\na\nc\n"
    other = prepare(sandbox, root, data=["tests/big", "absent"], env={"SAID": "else"})[1]
    assert len({environment.digest, changed.digest, other.digest}) == 3


def test_an_install_command_never_runs_without_a_sandbox(opened, write, prepare, tmp_path):
    environment = prepare(opened("none"), write({}), install=f"touch {tmp_path}/ran")[1]
    assert not (tmp_path / "ran").exists()
    assert "was not run" in environment.notes[0]


@pytest.mark.parametrize("back_end", ["namespaces", "landlock", "docker", "none"])
def test_any_language_can_install_once_and_run(back_end, opened, tree_of):
    sandbox, tree = opened(back_end), tree_of({"greet.sh": '#!/bin/sh\necho "hello from $MODULES"'})
    script = (
        'mkdir "$SPECLOOP_ENVIRONMENT/bin"; install greet.sh "$SPECLOOP_ENVIRONMENT/bin/greet"; printf 1.0'
    )
    recipe = Recipe(key=str(uuid.uuid4()), job=Job(argv=["sh", "-ec", script]))

    kept = sandbox.install(recipe, tree, lambda done: Installed(runtime_version=done.output, packages={}))

    assert kept[1].runtime_version == "1.0"
    assert sandbox.install(recipe, tree, lambda done: pytest.fail("it was installed again")) == kept
    environment = Environment(location=kept[0], path_variables={"MODULES": ["project/lib"]})
    said = sandbox.run(environment, tree, Job(argv=["greet"])).output
    assert said.startswith("hello from /")
    assert said.endswith("/project/lib\n")
    assert "PYTHON" not in sandbox.run(environment, tree, Job(argv=["env"])).output
