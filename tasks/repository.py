"""Tasks that serve a repository of a fleet. None is cached: each asks how things stand now."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from ..engine.base.secrets import Secrets
from ..engine.fleet.mirror import Checkout, GitFailed, Mirror
from .prefect_task import RETRY_SECONDS, may_pass


@task(
    task_run_name="fetch",
    retries=len(RETRY_SECONDS),
    retry_delay_seconds=RETRY_SECONDS,
    retry_condition_fn=may_pass,
    cache_policy=NO_CACHE,
    persist_result=False,
)
def fetch(mirror: Mirror, ref: str | None, secrets: Secrets) -> str:
    try:
        return mirror.fetch(ref)
    except GitFailed as error:
        raise GitFailed(secrets.scrub(str(error))) from None


@task(task_run_name="check out", cache_policy=NO_CACHE, persist_result=False)
def check_out(checkout: Checkout, commit: str) -> None:
    checkout.reset(commit)
