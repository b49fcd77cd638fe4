import subprocess
import sys

import pytest
from specloop.engine.core.sandbox import SandboxError
from specloop.engine.sandbox.choose import open_sandbox

WITHOUT_FCNTL = (
    "import sys; sys.modules['fcntl'] = None; from specloop.cli.main import main; sys.exit(main())"
)


@pytest.mark.parametrize("command", ["verify", "audit"])
def test_windows_is_sent_to_wsl(tmp_path, monkeypatch, command):
    monkeypatch.setenv("SPECLOOP_HOME", str(tmp_path / "home"))
    (tmp_path / "fees.py").write_text("def fee(days):\n    return days + 1\n")
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_FCNTL, command], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 4 and "WSL" in done.stderr and "Traceback" not in done.stderr


def test_docker_over_ssh_names_the_package_that_it_lacks(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "paramiko", None)
    monkeypatch.setenv("DOCKER_HOST", "ssh://builder.invalid")
    with pytest.raises(SandboxError, match="needs paramiko"):
        open_sandbox("docker", tmp_path)
