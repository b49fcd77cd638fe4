"""One model for the length of a run: opened on first use, retried, and given up on once for all threads."""

import random
import threading
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress
from contextvars import copy_context

from ..core.calls import Answer, ModelError
from ..core.membership import shared_limits
from .backend import Backend, Request, Transient, Unreachable
from .choice import Choice

ATTEMPTS = 7  # about a minute of waiting in all
ATTEMPTS_IF_NEVER_REACHED = 2  # a wrong address should be reported in seconds
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300  # a server that asks for more has run out of quota
STOPPED = "the run was stopped"

# The SDKs import their parts lazily and in cycles, which can deadlock when threads race.
_OPENING = threading.Lock()


class Connection:
    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._backend: Backend | None = None
        self._reached = False
        self._failure: Future[str] = Future()  # the first failure, which every thread then reports
        self._closed: Future[Answer] = Future()
        self._fleet = shared_limits()

    def open(self) -> Backend:
        """Raises ModelError if the model lacks its key or has failed before."""
        with _OPENING:
            if self._failure.done():
                raise ModelError(self._failure.result())
            self._backend = self._backend or _open(self._choice)
            return self._backend

    def send(self, request: Request) -> Answer:
        attempt = 0
        while True:
            attempt += 1
            try:
                answer = self._send_unless_closed(self.open(), request)
            except Transient as failure:
                self._back_off(failure, attempt)
            except ModelError as error:
                raise self._fail(str(error)) from None
            else:
                self._reached = True
                return answer

    def close(self) -> None:
        self._fail(STOPPED)
        with suppress(InvalidStateError):
            self._closed.set_exception(ModelError(STOPPED))
        if self._backend is not None:
            self._backend.close()

    def _send_unless_closed(self, backend: Backend, request: Request) -> Answer:
        """A wait for a turn or a reply cannot be interrupted, so it gets a thread to be left behind."""
        sent: Future[Answer] = Future()

        def send() -> None:
            try:
                with self._fleet.turn():
                    if self._closed.done():
                        raise ModelError(STOPPED)
                    answer = backend.send(request)
                sent.set_result(answer)
            except BaseException as error:
                sent.set_exception(error)

        threading.Thread(target=copy_context().run, args=[send], name="specloop-model", daemon=True).start()
        wait([sent, self._closed], return_when=FIRST_COMPLETED)
        if self._closed.done() and (not sent.done() or sent.exception()):
            raise ModelError(STOPPED)
        return sent.result()

    def _back_off(self, failure: Transient, attempt: int) -> None:
        if not isinstance(failure, Unreachable):
            self._reached = True
        if attempt >= (ATTEMPTS if self._reached else ATTEMPTS_IF_NEVER_REACHED):
            raise self._fail(str(failure)) from None
        asked = failure.retry_after or 0
        if asked > LONGEST_WAIT_SECONDS:
            raise self._fail(f"{failure} (it asks for a wait of {asked:,.0f} seconds)") from None
        # Spread out, so that threads turned away together do not come back together.
        own = FIRST_WAIT_SECONDS * 2 ** (attempt - 1) * random.uniform(0.75, 1.25)
        wait([self._failure], timeout=max(asked, own))

    def _fail(self, message: str) -> ModelError:
        with suppress(InvalidStateError):
            self._failure.set_result(message)
        return ModelError(self._failure.result())


def _open(choice: Choice) -> Backend:
    if choice.form == "command":
        from .command import CommandModel

        return CommandModel(choice)
    if choice.form == "anthropic":
        from .anthropic_messages import AnthropicMessages

        return AnthropicMessages(choice)
    from .openai_apis import Ollama, OpenAIChat, OpenAIResponses

    return {"openai": OpenAIResponses, "openai-chat": OpenAIChat, "ollama": Ollama}[choice.form](choice)
