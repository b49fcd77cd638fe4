"""Makes the sandbox job that runs `inside/driver.py`."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from ...base.records import digest
from ...core.sandbox import Job, Limits

# A process that a test starts by `spawn` or `forkserver` imports this file again.
_ENTRY = b"""
if __name__ == "__main__":
    import gc

    gc.disable()  # until the imports are done
    from specloop_inside.inside.driver import main

    main()
"""


@cache
def driver_files() -> dict[str, bytes]:
    here = Path(__file__).parent
    sources = [here / "__init__.py", here / "testfiles.py", *sorted(here.glob("inside/**/*.py"))]
    files = {f"specloop_inside/{path.relative_to(here).as_posix()}": path.read_bytes() for path in sources}
    return files | {
        "run.py": _ENTRY,
        "site/sitecustomize.py": files["specloop_inside/inside/sitecustomize.py"],
    }


@cache
def driver_digest() -> str:
    return digest(driver_files())


def driver_job(
    module: str,
    plan: Mapping[str, object],
    outputs: list[str],
    *,
    seconds: float,
    hash_seed: int = 0,
    overlay: Mapping[str, bytes] = {},
) -> Job:
    """`module` is the one in `inside` that carries out the plan."""
    limits = Limits(seconds=seconds)
    plan = {**plan, "job": f".{module}", "memory_bytes": limits.memory_mb << 20}
    return Job(
        argv=["sh", "-c", 'exec python "$SPECLOOP_EXCHANGE/run.py"'],
        overlay=dict(overlay),
        inputs=driver_files() | {"plan.json": json.dumps(plan).encode()},
        outputs=outputs,
        env={"PYTHONHASHSEED": str(hash_seed)},
        limits=limits,
    )
