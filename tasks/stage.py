"""Makes a cached, recorded Prefect task of a function whose first argument is a Scope."""

import json
import logging
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import wraps
from typing import Any, Literal, ParamSpec, TypeVar

from prefect import Task
from prefect.client.schemas.objects import State, TaskRun
from prefect.context import TaskRunContext
from prefect.serializers import Serializer
from prefect.transactions import get_transaction

from ..engine.errors import SpecloopError
from ..engine.models.records import Role
from ..engine.records import Record, digest
from ..engine.version import engine_digest
from .scope import Scope, progress

P = ParamSpec("P")
R = TypeVar("R", bound=Record)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Prefect logs two lines for each hook, and a traceback for errors that their message explains."""
    if record.exc_info and isinstance(record.exc_info[1], SpecloopError):
        return False  # the task's final state is logged next, with the message
    return "'_record_if_cached'" not in record.getMessage() or record.levelno > logging.INFO


logging.getLogger("prefect.task_runs").addFilter(_is_worth_logging)


class Failure(Record):
    """Prefect stores a failed task's exception too, under a key that nothing reads."""

    error: str


class RecordSerializer(Serializer):
    """JSON instead of a pickle, and only ever read into one of specloop's own records."""

    type: Literal["specloop-record"] = "specloop-record"  # pyright: ignore[reportIncompatibleVariableOverride]

    def dumps(self, obj: Record | BaseException) -> bytes:
        if isinstance(obj, BaseException):
            obj = Failure(error=type(obj).__name__)
        return json.dumps([_name_of(type(obj)), obj.model_dump(mode="json")]).encode()

    def loads(self, blob: bytes) -> Record:
        name, fields = json.loads(blob)
        return next(kind for kind in _kinds(Record) if _name_of(kind) == name).model_validate(fields)


def stage(*roles: Role, reads_code: bool = False) -> Callable[[Callable[P, R]], Task[P, R]]:
    """The key covers the arguments, the engine, the models of `roles` and, if it `reads_code`, the tree.

    A result whose `provisional` is true is not cached.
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

        @wraps(function)
        def body(*args: P.args, **kwargs: P.kwargs) -> R:
            progress.debug("%s%s", _scope().prefix, name, extra={"under_way": True})
            try:
                result = function(*args, **kwargs)
            except BaseException:
                _scope().run.recorder.is_provisional = True
                raise
            finally:
                progress.debug("", extra={"under_way": False})
            # Here and not in a hook: Prefect caches a result first, and only logs what a hook raises.
            _record(name, _context().task_run, result, cached=False)
            if getattr(result, "provisional", False) and (transaction := get_transaction()):
                transaction.write_on_commit = False
            return result

        return Task(
            body,
            name=name,
            task_run_name=f"{{scope.prefix}}{name}",
            cache_key_fn=cache_key,
            persist_result=True,
            result_serializer=RecordSerializer(),
            on_completion=[_record_if_cached],
        )

    return decorate


def _record_if_cached(finished: Task[..., Any], task_run: TaskRun, state: State[Any]) -> None:
    if state.name == "Cached":
        _record(finished.name, task_run, state.result(), cached=True)


def _record(name: str, task_run: TaskRun, result: Record, *, cached: bool) -> None:
    scope, now = _scope(), datetime.now(UTC)
    started_at = task_run.start_time or now
    scope.run.recorder.stage(
        result,
        stage_id=str(task_run.id),
        stage=name,
        spec=scope.spec,
        requirement_id=scope.requirement_id,
        cached=cached,
        started_at=started_at,
        seconds=(now - started_at).total_seconds(),
    )


def _context() -> TaskRunContext:
    context = TaskRunContext.get()
    assert context is not None
    return context


def _scope() -> Scope[Any]:
    return _context().parameters["scope"]


def _kinds(base: type[Record]) -> Iterator[type[Record]]:
    for kind in base.__subclasses__():
        yield kind
        yield from _kinds(kind)


def _name_of(kind: type[Record]) -> str:
    return f"{kind.__module__}.{kind.__name__}"
