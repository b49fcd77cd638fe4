"""Install a project's dependencies with uv. Runs in a sandbox, in a copy of the project."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

EXCHANGE = Path(__file__).parent
UV_COULD_NOT_WORK = 2  # as when the index cannot be reached; 1 means that these packages do not install


def find_uv(offered: str | None) -> str:
    if offered:
        return offered
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", EXCHANGE / "uv", "uv"], check=True
    )
    return str(EXCHANGE / "uv" / "bin" / "uv")


def install(plan: dict, uv: str, requirements: list[str]) -> int:
    needs, venv = plan["needs"], plan["venv"]
    wanted, resolved = EXCHANGE / "wanted.txt", EXCHANGE / "resolved.txt"
    wanted.write_text("\n".join(requirements))
    (EXCHANGE / "constraints.txt").write_text("\n".join(needs["constraints"]))
    (EXCHANGE / "overrides.txt").write_text("\n".join(needs["overrides"]))
    # uv keeps the versions in its output file where it can, so a lock that is out of date still helps.
    resolved.write_text("\n".join(needs["pins"]))
    options = [
        "--python",
        venv,
        *needs["index_options"],
        *(["--no-build"] if plan["step"] == "wheels" else []),
    ]
    resolve = [uv, "pip", "compile", wanted, "-o", resolved, "--no-header", "--no-annotate", "--no-sources"]
    resolve += ["-c", EXCHANGE / "constraints.txt", "--overrides", EXCHANGE / "overrides.txt"]
    status = run(uv, "venv", "--allow-existing", "--no-project", "--python", sys.executable, venv)
    status = status or run(*resolve, *options)
    if status:
        return status
    resolved.write_text(
        "\n".join(line for line in resolved.read_text().splitlines() if not in_the_copy(line))
    )
    return run(uv, "pip", "sync", resolved, *options)


def in_the_copy(requirement: str) -> bool:
    """The project's own packages are resolved, to learn what they need, but never installed."""
    place = requirement.partition(" ;")[0].rpartition(" @ ")[2].removeprefix("-e ").removeprefix("file://")
    return place.startswith((".", "/")) and Path(unquote(place.strip())).is_dir()


def run(*command: str | Path) -> int:
    return subprocess.run(command, stdout=subprocess.DEVNULL).returncode


def finish(venv: str, tier: int) -> None:
    python = f"{venv}/bin/python"
    library = next(Path(venv).glob("lib/*/site-packages"))
    # Some packages ship files that do not compile, on purpose. An image does not keep times exactly.
    compile_all = [
        python,
        "-I",
        "-W",
        "ignore",
        "-m",
        "compileall",
        "-qq",
        "--invalidation-mode=unchecked-hash",
    ]
    folders = sorted(library.iterdir())
    workers = min(os.cpu_count() or 1, 8)
    shares = [folders[index::workers] for index in range(workers)]
    for worker in [subprocess.Popen([*compile_all, *share]) for share in shares if share]:
        worker.wait()
    report = subprocess.check_output([python, "-I", EXCHANGE / "interpreter.py", "report"]).splitlines()[-1]
    (EXCHANGE / "report.json").write_text(json.dumps({**json.loads(report), "tier": tier}))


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
        if status in (0, UV_COULD_NOT_WORK):
            break
    return status


if __name__ == "__main__":
    sys.exit(main())
