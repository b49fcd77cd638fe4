"""Starts the bench from outside Prefect. Bad input is refused before any server starts."""

import re
from pathlib import Path

from ..engine.base.errors import InputError
from ..engine.base.files import specloop_home
from ..engine.base.settings import Options, resolve
from ..engine.bench.reading import read_tasks
from ..engine.bench.records import Arm
from ..engine.models.choice import model_labels
from .launch import orchestration


def launch_bench(
    tasks: Path, label: str, flags: Options, chosen: list[str], arms: list[Arm], *, agent: bool, recheck: bool
) -> list[str]:
    """Returns why some tasks were not finished."""
    if not re.fullmatch(r"\w[\w.-]{0,80}", label):
        raise InputError("--label takes up to 80 letters, digits, dots and hyphens.")
    options, _ = resolve(flags, Options(), specloop_home())
    read_tasks(tasks, chosen)
    if "none" in model_labels(options).values():
        raise InputError("bench measures a model: choose one for every role with --model.")
    with orchestration():
        from .bench import bench

        at_home = bench.with_options(result_storage=specloop_home() / "cache" / "tasks")
        return at_home(tasks.resolve(), label, options, chosen, arms, agent=agent, recheck=recheck)
