"""Install a project's dependencies with uv. Runs in a sandbox, in a copy of the project."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

EXCHANGE = Path(__file__).parent
CANNOT_BE_SATISFIED = 1  # uv's status; it gives 2 when it cannot work, as when the index is down
WARM_UP = """
from hypothesis import given, stateful, strategies

@given(strategies.integers())
def test_that_loads_what_reports_a_failure(number):
    assert number < 1
"""


def find_uv(offered: str | None) -> str:
    if offered:
        return offered
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", EXCHANGE / "uv", "uv"], check=True
    )
    return str(EXCHANGE / "uv" / "bin" / "uv")


def install(plan: dict, uv: str, requirements: list[str]) -> int:
    needs, venv, wheels_only = plan["needs"], plan["venv"], plan["step"] == "wheels"
    options = ["--python", venv, *(f"--find-links=./{folder}" for folder in needs["wheel_folders"])]
    options += ["--no-build"] if wheels_only else []
    options += ["--prerelease=allow"] if needs["prereleases"] else []

    def resolve(constraints: list[str]) -> int:
        return run(
            *(uv, "pip", "compile", "--quiet", "--no-header", "--no-annotate", "--no-sources", *options),
            write("wanted.txt", requirements),
            *("--constraints", write("constraints.txt", constraints)),
            *("--overrides", write("overrides.txt", needs["overrides"])),
            # uv keeps the versions in its output file where it can.
            *("--output-file", write("resolved.txt", needs["pins"])),
        )

    # A lock may hold several versions of a package, for different platforms.
    names = [pin.partition("==")[0] for pin in needs["pins"]]
    locked = [pin for pin in needs["pins"] if names.count(pin.partition("==")[0]) == 1]
    status = run(
        uv, "venv", "-q", "--relocatable", "--allow-existing", "--no-project", "-p", sys.executable, venv
    )
    status = status or resolve(needs["constraints"] + locked)
    if status == CANNOT_BE_SATISFIED and locked and not wheels_only:  # the lock is out of date
        status = resolve(needs["constraints"])
    if status:
        return status
    resolved = [
        line for line in (EXCHANGE / "resolved.txt").read_text().splitlines() if not in_the_copy(line)
    ]
    return run(uv, "pip", "sync", "--quiet", write("resolved.txt", resolved), *options)


def write(name: str, lines: list[str]) -> Path:
    (EXCHANGE / name).write_text("\n".join(lines))
    return EXCHANGE / name


def in_the_copy(requirement: str) -> bool:
    """The project's own packages are resolved, to learn what they need, but never installed."""
    place = requirement.partition(" ;")[0].rpartition(" @ ")[2].removeprefix("-e ").removeprefix("file://")
    return place.startswith((".", "/")) and Path(unquote(place.strip())).is_dir()


def run(*command: str | Path) -> int:
    return subprocess.run(command, stdout=subprocess.DEVNULL).returncode


def finish(venv: str, tier: int) -> None:
    python = f"{venv}/bin/python"
    describing = subprocess.Popen(
        [python, "-IB", EXCHANGE / "interpreter.py", "finish", venv], stdout=subprocess.PIPE
    )
    compile_packages(python, sorted(next(Path(venv).glob("lib/*/site-packages")).iterdir()))
    compile_plugins(python)
    report = json.loads(describing.communicate()[0].splitlines()[-1])
    write("report.json", [json.dumps({**report, "tier": tier})])


def compile_packages(python: str, paths: list[Path]) -> None:
    """Failures do not count: some packages ship files that are not meant to compile."""
    command = [python, "-IWignore", "-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash"]
    count = min(os.cpu_count() or 1, 8, len(paths))
    for worker in [subprocess.Popen([*command, *paths[index::count]]) for index in range(count)]:
        worker.wait()


def compile_plugins(python: str) -> None:
    """pytest rewrites its plugins, Hypothesis too, into bytecode of its own. Else every job would."""
    test = write("test_warm_up.py", [WARM_UP])
    with suppress(subprocess.TimeoutExpired):
        subprocess.run([python, "-I", "-m", "pytest", test], cwd=EXCHANGE, capture_output=True, timeout=120)


def main() -> int:
    plan = json.loads((EXCHANGE / "plan.json").read_text())
    if (EXCHANGE / "certificates.pem").exists():
        for name in ("SSL_CERT_FILE", "PIP_CERT", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE"):
            os.environ[name] = str(EXCHANGE / "certificates.pem")
    if plan["step"] == "finish":
        finish(plan["venv"], 0)
        return 0
    uv = find_uv(plan["uv"])
    tiers = plan["needs"]["tiers"]
    if plan["step"] == "wheels":
        return install(plan, uv, tiers[0]["requirements"])
    status = 0
    for index, tier in enumerate(tiers):
        status = install(plan, uv, tier["requirements"])
        if status == 0:
            finish(plan["venv"], index)
        if status != CANNOT_BE_SATISFIED:
            break
    return status


if __name__ == "__main__":
    sys.exit(main())
