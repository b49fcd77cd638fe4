"""Makes a cached, recorded Prefect task of a function whose first argument is a Scope."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar
from uuid import uuid5

from prefect import Task
from prefect.client.schemas.objects import State, TaskRun
from prefect.context import TaskRunContext
from prefect.transactions import get_transaction
from prefect.utilities.annotations import opaque

from ..engine.errors import SpecloopError
from ..engine.models.records import Role
from ..engine.records import Record, digest
from ..engine.version import engine_digest
from .results import RecordSerializer, Steps
from .scope import Scope, progress

P = ParamSpec("P")
R = TypeVar("R", bound=Record)


class _Done(NamedTuple):
    name: str
    result: Record
    started_at: datetime
    ended_at: datetime


_done: ContextVar[list[_Done]] = ContextVar("done")
_STAGE_NAMES: set[str] = set()


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Prefect logs three lines for a stage that went well, and a traceback where a message would do."""
    if record.exc_info and isinstance(record.exc_info[1], SpecloopError):
        return False  # the task's final state is logged next, with the message
    is_routine = record.levelno == logging.INFO and getattr(record, "task_name", None) in _STAGE_NAMES
    return not (is_routine and record.getMessage().startswith(("Finished in state", "Running hook", "Hook ")))


logging.getLogger("prefect.task_runs").addFilter(_is_worth_logging)


class _Stage(Task[P, R]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Prefect would search every field of a record for futures. It still sees which task made one."""
        return super().__call__(
            *(opaque(each) if isinstance(each, Record) else each for each in args), **kwargs
        )


def stage(*roles: Role, reads_code: bool = False) -> Callable[[Callable[P, R]], Task[P, R]]:
    """The key covers the arguments, the engine, the models of `roles` and, if it `reads_code`, the tree.

    A result is cached only if its `provisional` is false.
    """

    def cache_key(context: TaskRunContext, parameters: dict[str, Any]) -> str:
        scope: Scope[Any] = parameters["scope"]
        arguments = {name: value for name, value in parameters.items() if name != "scope"}
        models = [scope.bench.models.identity(role) for role in roles]
        # A recording must get every call, so it does not share the results of runs that made none.
        recording = scope.run.recorder.run_id if scope.run.session.subject.options.record else None
        code = scope.bench.runner.key if reads_code else None
        return digest(context.task.name, engine_digest(), scope.key, arguments, models, code, recording)

    def decorate(function: Callable[P, R]) -> Task[P, R]:
        name = function.__name__.replace("_", " ")
        _STAGE_NAMES.add(name)

        @wraps(function)
        def body(*args: P.args, **kwargs: P.kwargs) -> R:
            done: list[_Done] = []
            token = _done.set(done)
            try:
                result = step(name, lambda: function(*args, **kwargs))
            finally:
                _done.reset(token)
                # Here and not in a hook: Prefect caches a result first, and only logs what a hook raises.
                _record(done, cached=False)
            # Some steps go on without a reply that was refused. The next run must ask for it again.
            is_provisional = getattr(result, "provisional", True) or _scope().bench.models.refusals
            if is_provisional and (transaction := get_transaction()):
                transaction.write_on_commit = False
            return result

        return _Stage(
            body,
            name=name,
            task_run_name=f"{{scope.prefix}}{name}",
            cache_key_fn=cache_key,
            persist_result=True,
            result_serializer=RecordSerializer(),
            on_completion=[_record_if_cached],
        )

    return decorate


def step(name: str, work: Callable[[], R]) -> R:
    """One of several stages that share a task, which returns `Steps`. They are recorded when it ends."""
    scope, started_at = _scope(), datetime.now(UTC)
    progress.debug("%s%s", scope.prefix, name, extra={"under_way": True})
    try:
        result = work()
    finally:
        progress.debug("", extra={"under_way": False})
    if not isinstance(result, Steps):
        _done.get().append(_Done(name, result, started_at, datetime.now(UTC)))
    return result


def _record_if_cached(finished: Task[..., Any], task_run: TaskRun, state: State[Any]) -> None:
    if state.name == "Cached":
        result, now = state.result(), datetime.now(UTC)
        results = result.taken if isinstance(result, Steps) else {finished.name: result}
        _record([_Done(name, each, now, now) for name, each in results.items()], cached=True)


def _record(done: list[_Done], *, cached: bool) -> None:
    """A result that has `by_requirement` gets a row for each."""
    scope, context, rows = _scope(), _context(), []
    task_id = context.task_run.id
    for name, result, started_at, ended_at in done:
        parts = getattr(result, "by_requirement", {scope.requirement_id: result})
        for label, part in parts.items():
            is_whole_task = part is result and name == context.task.name
            row = {
                "stage_id": str(task_id if is_whole_task else uuid5(task_id, f"{name} {label}")),
                "stage": name,
                "spec": scope.spec,
                "requirement_id": label,
                "cached": cached,
                "started_at": started_at,
                "seconds": (ended_at - started_at).total_seconds() / len(parts),
            }
            rows.append((part, row))
    scope.run.recorder.stages(rows)


def _context() -> TaskRunContext:
    context = TaskRunContext.get()
    assert context is not None
    return context


def _scope() -> Scope[Any]:
    return _context().parameters["scope"]
