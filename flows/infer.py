"""Drafts a spec, and records the run. One model call needs neither Prefect nor a sandbox."""

from pathlib import Path

from ..engine.base.errors import ExitStatus, InputError
from ..engine.base.files import specloop_home
from ..engine.base.settings import Options, resolve
from ..engine.core.spec import Spec
from ..engine.history.identity import head_commit, project_name
from ..engine.infer.draft import draft_spec, refuse_to_overwrite, save
from ..engine.infer.target import Target
from ..engine.models.choice import model_labels, model_of_each_role
from ..engine.spec.project import load_settings
from ..engine.stages.project import cache_folder
from ..storage.recorder import Recorder
from .run import open_models, recording_failure


def infer(target: Target, flags: Options, output: Path) -> tuple[Spec, list[str]]:
    """The spec that was written, and notes for the user."""
    refuse_to_overwrite(output)
    home, settings = specloop_home(), load_settings(target.root)
    options, notes = resolve(flags, settings, home)
    if model_labels(options)["agent"] == "none":
        raise InputError("infer needs a model: choose one with --model.")
    name = project_name(target.root, settings.name)
    recorder = Recorder(home, name, head_commit(target.root))
    recorder.run(command="infer", status="running")
    alone = Options(model="none", models={"agent": model_of_each_role(options)["agent"]}).over(options)
    with (
        recording_failure(recorder, home),
        open_models(alone, cache_folder(home, name), recorder.model_call) as models,
    ):
        try:
            save(spec := draft_spec(models, target), output)
        finally:
            usage = models.usage
            recorder.run(
                model_calls=usage.calls,
                tokens=usage.tokens,
                cost_usd=None if usage.price_unknown else usage.dollars,
            )
        recorder.run(status="finished", exit_status=ExitStatus.OK)
    return spec, notes
