"""What the three HTTP protocols share: keys, time limits, optional parameters and the meaning of errors."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Protocol, TypeVar
from urllib.parse import unquote, urlsplit

import httpx2

from ..core.calls import Answer, Ending, Message, ModelError, Tokens, ToolCall
from .backend import Request, Transient, Unreachable, encodable, quotable
from .choice import BASE_URL_KEY, SERVICES, Choice

E = TypeVar("E", covariant=True)

CONNECT_SECONDS = 4
VENDOR_SILENCE_SECONDS = 15 * 60  # a reasoning model may send nothing while it thinks
SERVER_SILENCE_SECONDS = 2 * 60 * 60  # a local server sends nothing while a request waits in its queue
SMALLEST_REPLY_TOKENS = 1024

_TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input) is too long|too many (input )?tokens"
    r"|max_\w*tokens.{0,40}(too large|exceed|greater than|less than| > )",
    re.IGNORECASE,
)
_NAMES_REPLY_LIMIT = re.compile(r"max(imum)?[ _]?(completion|output|new)?[ _]?tokens", re.IGNORECASE)
_COUNTS_REPLY = re.compile(r"\b(completion|output)\b", re.IGNORECASE)
_FILTERED = re.compile(r"content[ _](filter|policy|management)|invalid_prompt", re.IGNORECASE)
_UNPAID = re.compile(r"insufficient_quota|credit balance|billing_error", re.IGNORECASE)
_NO_SUCH_MODEL = re.compile(r"model_not_found|(invalid|unknown) model|not a valid model", re.IGNORECASE)
_ABOUT_TOOLS = re.compile(r"\btools?(\b|_)|function[ _]call", re.IGNORECASE)
_ABOUT_FORMAT = re.compile(r"schema|format|grammar|structured", re.IGNORECASE)


class EventStream(Iterable[E], Protocol):
    response: httpx2.Response

    def close(self) -> None: ...


@dataclass
class Received:
    """Filled in as a reply streams. No ending means that the stream broke off."""

    text: str = ""
    ending: Ending | None = None
    tokens: Tokens | None = None
    calls: list[ToolCall] = field(default_factory=list)
    verbatim: list[dict[str, Any]] = field(default_factory=list)


class Rejected(Exception):
    """The server's own error, sent as a status or inside a stream."""

    def __init__(self, status: int, body: object, retry_after: float | None = None) -> None:
        self.status, self.body, self.retry_after = status, body, retry_after

    @property
    def code(self) -> str:
        error = self.body.get("error", self.body) if isinstance(self.body, dict) else None
        return str(error.get("code") or "") if isinstance(error, dict) else ""

    @property
    def blames_reply_limit(self) -> bool:
        """The limit is more than the server allows, or than the prompt leaves of the context."""
        text = str(self.body)
        blames = _NAMES_REPLY_LIMIT.search(text) or (_TOO_LONG.search(text) and _COUNTS_REPLY.search(text))
        return self.status in (400, 413, 422, 500) and bool(blames)

    @property
    def message(self) -> str:
        body = self.body
        while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
            body = inner
        return str(body or "no reason given")


class HttpModel(ABC):
    format_parameter: str
    """The optional parameter that carries the schema."""
    sdk_error: type[Exception]

    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        self._unsupported: frozenset[str] = frozenset()

    @abstractmethod
    def optional_parameters(self, request: Request) -> dict[str, Any]:
        """Those that a compatible server may reject, and that a request can do without."""

    @abstractmethod
    def stream(self, request: Request, messages: list[Message], optional: dict[str, Any]) -> Received: ...

    def client_options(self) -> dict[str, Any]:
        choice = self.choice
        if choice.at_vendor and not choice.key:
            raise ModelError(
                f"{choice.label} needs a key: set {choice.key_variable}, or choose another --model"
                " (--model none needs no key)"
            )
        if not (choice.key.isascii() and choice.key.isprintable()):
            raise ModelError(f"{choice.key_variable} holds characters that no key has: copy the key again")
        silence = VENDOR_SILENCE_SECONDS if choice.at_vendor else SERVER_SILENCE_SECONDS
        return {
            # Never empty, or the SDK would look for other credentials and send them to this server.
            "api_key": choice.key or "none",
            "base_url": choice.url,
            "max_retries": 0,
            "timeout": httpx2.Timeout(silence, connect=CONNECT_SECONDS),
        }

    def withhold_vendors_headers(self, client: Any) -> None:
        """The SDKs fill these from ANTHROPIC_* and OPENAI_* variables, and have no option against it."""
        if self.choice.key_variable == BASE_URL_KEY:
            client._custom_headers = {}
            client.organization = client.project = None

    def send(self, request: Request) -> Answer:
        optional = self.optional_parameters(request)
        unsupported, limit = self._unsupported, request.prompt.max_tokens
        while True:
            offered = {name: value for name, value in optional.items() if name not in unsupported}
            try:
                received = self._attempt(request.with_limit(limit), offered)
            except Rejected as rejection:
                if rejection.blames_reply_limit and limit > SMALLEST_REPLY_TOKENS:
                    # The next lower power of two, as servers' limits nearly always are.
                    limit = 2 ** ((limit - 1).bit_length() - 1)
                    continue
                if ending := _ending_of(rejection, request, set(offered)):
                    category = f"{rejection.code}: " if rejection.code and ending == "refused" else ""
                    reason = self._quote(category + rejection.message)
                    return Answer(model=self.choice.label, ending=ending, tokens=Tokens(), reply=reason)
                if not (blamed := self._blamed(rejection, set(offered))):
                    raise self._failure(rejection) from None
                unsupported, limit = unsupported | blamed, request.prompt.max_tokens
            else:
                self._unsupported |= unsupported
                if received.ending == "cut_off" and limit < request.prompt.max_tokens:
                    received.ending = "too_long"
                    received.text = f"the server allows a reply of only {limit:,} tokens"
                return self._answer(request, received)

    def events(self, stream: EventStream[E]) -> Iterator[E]:
        empty = True
        try:
            for event in stream:
                empty = False
                yield event
        finally:
            stream.close()
        if empty and "event-stream" not in stream.response.headers.get("content-type", ""):
            raise ModelError(
                f"{self.choice.endpoint} did not answer {self.choice.label} with a stream of events:"
                f" check {self._address_setting} and the form of --model"
            )

    def _attempt(self, request: Request, optional: dict[str, Any]) -> Received:
        enforced = self.format_parameter in optional
        if enforced and self.choice.at_vendor:
            messages = request.prompt.messages
        else:
            messages = request.messages_with_format(with_schema=not enforced)
        try:
            return self.stream(request, messages, optional)
        except (self.sdk_error, httpx2.HTTPError, ValueError) as error:
            raise self._translate(error) from None

    def _translate(self, error: Exception) -> Exception:
        body = getattr(error, "body", None)
        response = getattr(error, "response", None)
        if response is not None and not response.is_success:
            return Rejected(response.status_code, body, _retry_after(response.headers))
        if body is not None:
            return Rejected(500, body)
        cause = error.__cause__ or error
        detail = self._quote(str(cause) or type(cause).__name__)
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            cure = "start `ollama serve`" if self.choice.form == "ollama" else "check that it is up"
            return Unreachable(
                f"cannot reach {self.choice.label} at {self.choice.endpoint} ({detail}):"
                f" {cure}, or correct {self._address_setting}"
            )
        return Transient(f"the connection to {self.choice.label} broke ({detail}): try again later")

    def _answer(self, request: Request, received: Received) -> Answer:
        if received.ending is None:
            raise Transient(f"the reply of {self.choice.label} broke off: try again later")
        calls = [
            # Some compatible servers give their calls no id.
            ToolCall(
                id=encodable(call.id) or f"call_{len(request.prompt.messages)}_{number}",
                name=encodable(call.name),
                arguments=encodable(call.arguments).strip() or "{}",
                extra_content=call.extra_content,
            )
            for number, call in enumerate(received.calls)
        ]
        reply, tokens = encodable(received.text), received.tokens
        if tokens is None or not tokens.input + tokens.output:
            tokens = request.guess_tokens(reply + "".join(call.arguments for call in calls))
        return Answer(
            model=self.choice.label,
            ending=received.ending,
            tokens=tokens,
            reply=reply,
            calls=calls,
            verbatim=json.loads(encodable(json.dumps(received.verbatim, ensure_ascii=False)))
            if calls
            else [],
        )

    def _blamed(self, rejection: Rejected, offered: set[str]) -> set[str]:
        """The optional parameters to try without: those that the error names, else all."""
        # The breakpoint is sent only with those options.
        text = str(rejection.body).replace("prompt_cache_breakpoint", "prompt_cache_options")
        named = {name for name in offered if re.search(rf"\b{name}\b", text)}
        if rejection.status in (400, 422) and not (_UNPAID.search(text) or _NO_SUCH_MODEL.search(text)):
            about_format = offered & {self.format_parameter} if _ABOUT_FORMAT.search(text) else set()
            return named or about_format or offered
        return named & {"response_format"} if rejection.status in (500, 501) else set()

    def _failure(self, rejection: Rejected) -> Exception:
        choice, status, text = self.choice, rejection.status, str(rejection.body)
        said = f"{status}: {self._quote(rejection.message)}"
        if status == 401:
            # Servers echo part of a bad key, so their words are left out.
            problem = "rejected the key" if choice.key else "needs a key"
            use = ", which is sent to --base-url" * (choice.key_variable == BASE_URL_KEY)
            return ModelError(
                f"{choice.endpoint} {problem} for {choice.label}: set {choice.key_variable}{use}"
            )
        if status == 402 or _UNPAID.search(text):
            return ModelError(f"the account behind {choice.label} is out of credit ({said}): add some")
        if status == 403:
            return ModelError(
                f"{choice.label} is forbidden ({said}): check what {choice.key_variable} may use"
            )
        if status in (404, 405) or _NO_SUCH_MODEL.search(text):
            cure = f"check the name in --model, and {self._address_setting}"
            if choice.form == "ollama":
                cure = f"run `ollama pull {choice.name}`, or {cure}"
            elif choice.form == "openai" and not choice.at_vendor:
                cure += f"; most compatible servers need openai-chat:{choice.name}"
            return ModelError(f"{choice.endpoint} does not serve {choice.label} ({said}): {cure}")
        if status in (408, 409, 429) or (status >= 500 and status != 501):
            return Transient(
                f"{choice.label} is busy or failing ({said}): try again later", rejection.retry_after
            )
        return ModelError(f"{choice.label} rejected the request ({said}): choose another --model")

    def _quote(self, text: str) -> str:
        return quotable(text, self.choice.key, unquote(urlsplit(self.choice.url).password or ""))

    @property
    def _address_setting(self) -> str:
        return f"--base-url or {SERVICES[self.choice.form].url_variable}"


def _ending_of(rejection: Rejected, request: Request, offered: set[str]) -> Ending | None:
    """For errors that are about this one request, and say nothing of the next."""
    if rejection.status == 413:
        return "too_long"
    if rejection.status in (400, 403, 500) and rejection.code.endswith(("_policy", "_policy_violation")):
        return "refused"
    if rejection.status in (400, 422, 500):
        if _TOO_LONG.search(str(rejection.body)):
            return "too_long"
        if _FILTERED.search(str(rejection.body)):
            return "refused"
    if request.prompt.tools and rejection.status in (400, 404, 422, 500, 501):
        text = str(rejection.body)
        if _ABOUT_TOOLS.search(text) and not any(re.search(rf"\b{name}\b", text) for name in offered):
            return "no_tools"
    return None


def _retry_after(headers: httpx2.Headers) -> float | None:
    value = headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    try:
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
