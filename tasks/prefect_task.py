"""Makes the Prefect task of a stage: its name, its cache key, its retries and how its result is stored."""

import inspect
import logging
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import wraps
from typing import Any

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.context import TaskRunContext
from prefect.transactions import get_transaction
from prefect.utilities.annotations import NotSet, opaque

from ..engine.base.errors import PassingFault, SpecloopError
from ..engine.base.records import Record, digest
from ..engine.base.version import engine_digest
from ..engine.models.gateway import Models
from .results import RecordSerializer
from .stage import Stage, recording

RETRY_SECONDS = [1.0, 3.0]

# A hook is not told what the task's futures resolved to, so that is noted when the task is named.
_arguments: ContextVar[tuple[Any, ...]] = ContextVar("arguments")


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Drops the traceback of an expected error, and the lines about a task that went well."""
    is_expected = record.exc_info and isinstance(record.exc_info[1], SpecloopError)
    is_routine = record.levelno == logging.INFO and record.funcName in ("call_hooks", "log_finished_message")
    return not is_expected and not is_routine


logging.getLogger("prefect.task_runs").addFilter(_is_worth_logging)


def may_pass(task: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    """Whether to try again: a sandbox or a clone may fail in passing."""
    return isinstance(state.result(raise_on_failure=False), PassingFault)


def as_parameter(argument: object) -> object:
    """Prefect would search every field of a record for futures. It still sees which task made the record."""
    if isinstance(argument, list):
        return [opaque(each) for each in argument]
    if isinstance(argument, dict):
        return {key: opaque(each) for key, each in argument.items()}
    return opaque(argument)


def task_of(stage: Stage[..., Any]) -> Task[..., Any]:
    @wraps(stage.function)
    def body(*arguments: Any) -> Record:
        result = stage.run(*arguments)
        # Some stages go on without a reply that was refused. The next run must ask for it again.
        was_refused = any(isinstance(each, Models) and each.refusals for each in arguments)
        if (was_refused or getattr(result, "provisional", True)) and (transaction := get_transaction()):
            transaction.write_on_commit = False
        return result

    def in_order(parameters: dict[str, Any]) -> tuple[Any, ...]:
        return tuple(parameters[name] for name in inspect.signature(stage.function).parameters)

    def run_name(parameters: dict[str, Any]) -> str:
        _arguments.set(in_order(parameters))
        return stage.title(in_order(parameters))

    def cache_key(context: TaskRunContext, parameters: dict[str, Any]) -> str:
        keys = [_key(stage, each) for each in in_order(parameters)]
        return digest(stage.name, engine_digest(), recording.get().cache_scope, keys)

    def record_if_cached(task: Task[..., Any], run: TaskRun, state: State[Any]) -> None:
        if state.name == "Cached":
            stage.record(_arguments.get(), state.result(), datetime.now(UTC), 0, cached=True)

    return Task(
        body,
        name=stage.name,
        task_run_name=run_name,  # pyright: ignore[reportArgumentType]
        cache_key_fn=cache_key if stage.is_cached else None,
        cache_policy=NotSet if stage.is_cached else NO_CACHE,
        persist_result=stage.is_cached,
        result_serializer=RecordSerializer(),
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=may_pass,
        on_completion=[record_if_cached],
    )


def _key(stage: Stage[..., Any], argument: object) -> object:
    """A record counts by its content, and a service by what its answers depend on."""
    if isinstance(argument, Models):
        return [argument.identity(role) for role in stage.roles]
    return argument if isinstance(argument, Record) else getattr(argument, "key", argument)
