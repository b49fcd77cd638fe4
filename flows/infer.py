"""Drafts a spec, and records the run. One model call needs neither Prefect nor a sandbox."""

from contextlib import closing
from pathlib import Path

from ..engine.cache import Cache
from ..engine.errors import ExitStatus, InputError
from ..engine.files import specloop_home
from ..engine.history.identity import head_commit, project_name
from ..engine.infer.draft import draft_spec, refuse_to_overwrite, save
from ..engine.infer.target import Target
from ..engine.models.gateway import Models
from ..engine.options import Options, resolve
from ..engine.records import digest
from ..engine.sandbox.setup import split_setup
from ..engine.spec.project import load_settings
from ..engine.spec.records import Spec
from ..storage.database import fold_if_free
from ..storage.recorder import Recorder


def infer(target: Target, flags: Options, output: Path) -> tuple[Spec, list[str]]:
    """The spec that was written, and notes for the user."""
    refuse_to_overwrite(output)
    home, settings = specloop_home(), load_settings(target.root)
    options, notes = resolve(flags, split_setup(settings.options)[1], home)
    if options.model_labels["agent"] == "none":
        raise InputError("infer needs a model: choose one with --model.")
    name = project_name(target.root, settings.name)
    recorder = Recorder(home, name, head_commit(target.root))
    models = Models(
        {"agent": options.model_of_each_role["agent"]},
        budget=options.cap,
        cache=Cache(home / "cache" / "projects" / digest(name)[:16] / "calls"),
        base_url=options.endpoint,
        record_to=options.record,
        on_call=recorder.model_call,
    )
    recorder.run(command="infer", status="running")
    ending: dict[str, object] = {"status": "finished", "exit_status": ExitStatus.OK}
    try:
        with closing(models):
            spec = draft_spec(models, target)
        save(spec, output)
        return spec, notes
    except BaseException as error:
        exit_status = getattr(error, "exit_status", ExitStatus.INFRASTRUCTURE)
        ending = {"status": "failed", "exit_status": exit_status, "error": str(error) or type(error).__name__}
        raise
    finally:
        usage = models.usage
        cost = None if usage.price_unknown else usage.dollars
        recorder.run(patch=None, **ending, model_calls=usage.calls, tokens=usage.tokens, cost_usd=cost)
        fold_if_free(home)
