import subprocess
import sys

import pytest
from specloop.engine.core.sandbox import SandboxError
from specloop.engine.sandbox.choose import open_sandbox


@pytest.mark.requirement("BOX-6")
def test_auto_never_settles_for_no_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")
    monkeypatch.setattr("specloop.engine.sandbox.linux.sys", type("Elsewhere", (), {"platform": "darwin"}))
    with pytest.raises(SandboxError, match=r"(?s)does not run Linux.*no Docker engine.*--sandbox none"):
        open_sandbox("auto", tmp_path)


def test_where_namespaces_are_forbidden_the_fallback_runs_and_says_so(opened, tmp_path):
    opened("landlock")
    program = f"""
import errno, pathlib, pyseccomp
from specloop.engine.sandbox.choose import open_sandbox
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.EPERM), "unshare")
rules.load()
print(open_sandbox("auto", pathlib.Path({str(tmp_path)!r})).caveat)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).startswith(b"Namespaces are forbidden")
