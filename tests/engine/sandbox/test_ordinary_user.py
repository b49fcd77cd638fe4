"""The embedded sandbox treats root differently, so root also runs the contract as another user."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

NOBODY = 65534


def as_nobody(*command, **options):
    return subprocess.run(
        command, user=NOBODY, group=NOBODY, extra_groups=[], text=True, capture_output=True, **options
    )


@pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only root on Linux can be another user"
)
def test_the_contract_holds_for_an_ordinary_user():
    python = Path(f"/usr/bin/python3.{sys.version_info.minor}")
    packages = sysconfig.get_path("purelib")
    if not python.exists() or as_nobody("test", "-r", packages).returncode:
        pytest.skip(f"needs {python}, and a checkout that others may read")
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        # specloop's own interpreter may be in root's home, so lend its packages to the system's.
        subprocess.run([python, "-m", "venv", "--without-pip", home], check=True)
        library = next(Path(home).glob("lib/*/site-packages"))
        (library / "lent.pth").write_text(f"import site; site.addsitedir({packages!r})")
        shutil.copy(shutil.which("uv", path=sysconfig.get_path("scripts")), f"{home}/bin")
        os.chown(home, NOBODY, NOBODY)
        done = as_nobody(
            *(f"{home}/bin/python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"),
            *(Path(__file__).with_name("test_contract.py"), "-k", "namespaces or landlock"),
            env={**os.environ, "HOME": home, "TMPDIR": home, "SPECLOOP_HOME": home, "XDG_CACHE_HOME": home},
            cwd=home,
        )
    assert done.returncode == 0, done.stdout + done.stderr
