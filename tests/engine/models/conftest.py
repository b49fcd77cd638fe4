"""A loopback server that speaks all three wire protocols, for the real SDKs to talk to."""

import dataclasses
import json
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import Field
from specloop.engine.base.cache import Cache
from specloop.engine.base.records import Record
from specloop.engine.base.settings import ROLES, Budget
from specloop.engine.core.calls import Message, Prompt
from specloop.engine.models import choice, connection
from specloop.engine.models.gateway import Models

PATIENCE = 30  # seconds after which a hung test fails


class Sum(Record):
    total: int = Field(description="All the numbers added up.")


@dataclasses.dataclass
class Reply:
    text: str = '{"total": 4}'
    ending: str = "ok"
    usage: tuple | None = (100, 20, 0)  # input, output, and the part of the input that was cached
    status: int = 200
    headers: dict = dataclasses.field(default_factory=dict)
    fault: str | None = None
    gate: threading.Event | None = None
    calls: tuple = ()  # of a name and its arguments
    code: str | None = None  # of a refusal or an error


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def anthropic_events(reply):
    sent, output, cached = reply.usage or (0, 0, 0)
    usage = {"input_tokens": sent - cached, "cache_read_input_tokens": cached, "output_tokens": 0}
    yield {"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}}
    thought = {"type": "thinking_delta", "thinking": '{"total": 99}'}
    if reply.calls:
        yield {
            "type": "content_block_start",
            "index": 0,
            "content_block": {"type": "thinking", "thinking": ""},
        }
        yield {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "signature_delta", "signature": "signed"},
        }
        yield {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}}
    yield {"type": "content_block_delta", "index": 0, "delta": thought}
    for piece in halves(reply.text):
        yield {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": piece}}
    for number, (name, arguments) in enumerate(reply.calls):
        block = {"type": "tool_use", "id": f"id{number}", "name": name, "input": {}}
        yield {"type": "content_block_start", "index": number + 2, "content_block": block}
        for piece in halves(arguments):
            delta = {"type": "input_json_delta", "partial_json": piece}
            yield {"type": "content_block_delta", "index": number + 2, "delta": delta}
    if reply.fault == "error in stream":
        yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    reason = {"ok": "end_turn", "cut_off": "max_tokens", "refused": "refusal"}.get(reply.ending, reply.ending)
    details = reply.code and {"type": "refusal", "category": reply.code, "explanation": "Not allowed."}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": reason, "stop_details": details},
        "usage": {"output_tokens": output},
    }
    yield {"type": "message_stop"}


def responses_events(reply):
    yield {"type": "response.created", "response": {"status": "in_progress", "output": []}}
    for piece in halves(reply.text):
        yield {"type": "response.output_text.delta", "delta": piece}
    if reply.fault == "error in stream":
        yield {
            "type": "response.failed",
            "response": {"error": {"code": reply.code or "server_error", "message": "Oops"}},
        }
    part = {"type": "output_text", "text": reply.text}
    if reply.ending == "refused":
        part = {"type": "refusal", "refusal": reply.text}
    response = {
        "status": "completed",
        "output": [{"type": "reasoning", "summary": []}, {"type": "message", "content": [part]}],
    }
    for number, (name, arguments) in enumerate(reply.calls):
        response["output"][0]["encrypted_content"] = "signed"
        response["output"].append(
            {"type": "function_call", "call_id": f"id{number}", "name": name, "arguments": arguments}
        )
    if reply.ending == "cut_off":
        response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    if reply.usage:
        sent, output, cached = reply.usage
        details = {"cached_tokens": cached}
        response["usage"] = {"input_tokens": sent, "output_tokens": output, "input_tokens_details": details}
    yield {"type": f"response.{response['status']}", "response": response}


def chat_events(reply):
    yield {"choices": [{"index": 0, "delta": {"role": "assistant"}}]}
    for piece in halves(reply.text):
        yield {
            "choices": [{"index": 0, "delta": {"refusal" if reply.ending == "refused" else "content": piece}}]
        }
    for number, (name, arguments) in enumerate(reply.calls):
        first, second = halves(arguments)
        index = 0 if reply.fault == "one index" else number
        head = {"id": f"id{number}"} if reply.fault != "no ids" else {}
        if reply.fault == "signed" and number == 0:
            head["extra_content"] = {"google": {"thought_signature": "signed"}}
        for piece in (
            head | {"function": {"name": name, "arguments": first}},
            {"function": {"arguments": second}},
        ):
            yield {"choices": [{"index": 0, "delta": {"tool_calls": [{"index": index} | piece]}}]}
    if reply.fault == "error in stream":
        yield {"error": {"message": "Oops"}}
    reason = "length" if reply.ending == "cut_off" else "stop"
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
    if reply.usage:
        sent, output, cached = reply.usage
        details = {"cached_tokens": cached}
        usage = {"prompt_tokens": sent, "completion_tokens": output, "prompt_tokens_details": details}
        yield {"choices": [], "usage": usage}


PROTOCOLS = {
    "/v1/messages": anthropic_events,
    "/v1/responses": responses_events,
    "/v1/chat/completions": chat_events,
}


def frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = self.server.receive(body, self.headers)
        if reply.gate:
            reply.gate.wait(PATIENCE)
        if reply.fault == "hang up":
            return
        if reply.fault == "web page":
            return self.respond(reply, "text/html", "<html>Welcome</html>")
        if reply.status != 200:
            return self.respond(
                reply, "application/json", json.dumps({"error": {"message": reply.text, "code": reply.code}})
            )
        events = list(PROTOCOLS[self.path.removeprefix("/vendor")](reply))[
            : 2 if reply.fault in ("ends early", "torn") else None
        ]
        self.respond(reply, "text/event-stream", "".join(map(frame, events)))

    def respond(self, reply, kind, text):
        self.send_response(reply.status)
        length = len(text) + (100 if reply.fault == "torn" else 0)
        for name, value in {"content-type": kind, "content-length": length, **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """Sends the queued replies in order, then whatever `otherwise` makes of the request."""

    Reply = Reply
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.headers = [], [], []
        self.otherwise = lambda body: Reply()
        self.arrived = threading.Condition()

    def queue(self, *arguments, **options):
        self.replies.append(Reply(*arguments, **options))

    def receive(self, body, headers):
        with self.arrived:
            self.requests.append(body)
            self.headers.append(headers)
            self.arrived.notify_all()
            return self.replies.pop(0) if self.replies else self.otherwise(body)

    def wait_for(self, count, seconds=PATIENCE):
        with self.arrived:
            return self.arrived.wait_for(lambda: len(self.requests) >= count, seconds)


@pytest.fixture
def server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def dead_url():
    """A port of our own on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"


@pytest.fixture(autouse=True)
def isolated(monkeypatch, server):
    """No key of the developer's is read, and every default address is the test's own server."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "OLLAMA_", "SPECLOOP_API_KEY")) or name.lower().endswith(
            "_proxy"
        ):
            monkeypatch.delenv(name)
    for form, service in choice.SERVICES.items():
        url = f"{server.url}/vendor{'' if form == 'anthropic' else '/v1'}"
        monkeypatch.setitem(choice.SERVICES, form, dataclasses.replace(service, default_url=url))
    monkeypatch.setattr(connection, "FIRST_WAIT_SECONDS", 0.001)


class Asker:
    """A gateway, with the calls that it reported."""

    def __init__(self, model, budget=None, **options):
        self.calls = []
        choices = model if isinstance(model, dict) else dict.fromkeys(ROLES, model)
        self.models = Models(choices, budget=budget or Budget(), on_call=self.calls.append, **options)

    def __call__(self, text="2 + 2?", check=None, reply=Sum, **fields):
        fields = {"role": "tester", "step": "add", "system": "You add.", "max_tokens": 1000, **fields}
        return self.models.ask(Prompt(messages=[Message(role="user", text=text)], **fields), reply, check)

    @property
    def outcomes(self):
        return [call.outcome for call in self.calls]


@pytest.fixture
def connect(server, tmp_path):
    made = []

    def connect(model="openai-chat:small", cache="cache", **options):
        made.append(Asker(model, cache=Cache(tmp_path / cache), **{"base_url": server.url, **options}))
        return made[-1]

    yield connect
    for asker in made:
        asker.models.close()


@pytest.fixture(params=["anthropic", "openai", "openai-chat"])
def form(request):
    return request.param


@pytest.fixture
def pool():
    pool = ThreadPoolExecutor(16)
    yield pool
    pool.shutdown(wait=False)
