"""Tasks that serve a repository of a fleet. None is cached: each asks how things stand now."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from ..engine.fleet.mirror import Checkout, GitFailed, Mirror
from ..engine.fleet.secrets import Secrets
from . import stage as stage  # its filter keeps the tracebacks of expected errors out of the log


@task(task_run_name="fetch", cache_policy=NO_CACHE, persist_result=False)
def fetch(mirror: Mirror, ref: str | None, secrets: Secrets) -> str:
    try:
        return mirror.fetch(ref)
    except GitFailed as error:
        raise GitFailed(secrets.scrub(str(error))) from None


@task(task_run_name="check out", cache_policy=NO_CACHE, persist_result=False)
def check_out(checkout: Checkout, commit: str) -> None:
    checkout.reset(commit)
