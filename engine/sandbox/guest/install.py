"""Install a project's dependencies with uv. Runs in a sandbox, in a copy of the project."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from .dependencies import ALWAYS, EXCHANGE, Failed, Installer, run, write
from .interpreter import origin, plain_name
from .warm_up import warm_up


def find_uv(offered: str | None) -> str:
    if offered:
        return offered
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", EXCHANGE / "uv", "uv"], check=True
    )
    return str(EXCHANGE / "uv" / "bin" / "uv")


def run_commands(plan: dict, uv: str) -> dict[str, str]:
    """The project's own commands. Returns the output of the one that failed, which ends them."""
    needs, venv = plan["needs"], plan["venv"]
    (EXCHANGE / "bin").mkdir()
    (EXCHANGE / "bin" / "uv").symlink_to(uv)
    variables = os.environ | {
        "PATH": f"{venv}/bin:{EXCHANGE}/bin:{os.environ['PATH']}",
        "VIRTUAL_ENV": venv,
        "UV_PROJECT_ENVIRONMENT": venv,
        "UV_PYTHON": f"{venv}/bin/python",
    }
    failed = {}
    for command in needs["commands"]:
        # A file, not a pipe, which a process left in the background would hold open.
        with (EXCHANGE / "said.txt").open("w+", errors="replace") as said:
            shell = ["/bin/sh", "-ec", command]
            if status := subprocess.call(shell, cwd=needs["folder"], env=variables, stdout=said, stderr=said):
                said.seek(0)
                failed = {command: f"{said.read()}\n(exit status {status})"}
                break
    if own := own_packages(venv, needs):
        run(uv, "pip", "uninstall", "--python", venv, *own)
    run(uv, "pip", "install", "--python", venv, *ALWAYS)  # `uv sync` removes what its lock lacks
    return failed


def own_packages(venv: str, needs: dict) -> list[str]:
    """Those of the project's that a command installed. Tests must import the copy instead."""
    library = next(Path(venv).glob("lib/*/site-packages"))
    here = Path(needs["folder"]).resolve().as_uri()
    return [
        each.metadata["Name"]
        for each in metadata.distributions(path=[str(library)])
        if plain_name(each) in needs["own_names"] or origin(each).get("url", "").rstrip("/") == here
    ]


def finish(venv: str, shortfalls: dict) -> None:
    warm_up(venv)
    said = run(f"{venv}/bin/python", "-IB", Path(__file__).with_name("interpreter.py"), "installed")
    write("report.json", [json.dumps(json.loads(said.splitlines()[-1]) | shortfalls)])


def main() -> None:
    plan = json.loads((EXCHANGE / "plan.json").read_text())
    if (EXCHANGE / "certificates.pem").exists():
        for name in ("SSL_CERT_FILE", "PIP_CERT", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE"):
            os.environ[name] = str(EXCHANGE / "certificates.pem")
    shortfalls = {}
    if plan["step"] == "wheels":
        Installer(plan, find_uv(plan["uv"])).install(plan["needs"]["tiers"][0]["requirements"])
        return
    if plan["step"] == "everything":
        uv = find_uv(plan["uv"])
        shortfalls["missing"] = Installer(plan, uv).install_what_can_be()
        if plan["needs"]["commands"]:
            shortfalls["failed_commands"] = run_commands(plan, uv)
    finish(plan["venv"], shortfalls)


if __name__ == "__main__":
    try:
        main()
    except Failed as failure:
        sys.exit(failure.said)
