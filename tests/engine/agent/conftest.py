"""A small project in the real sandbox, and the agent loop on it with no flow around it."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from specloop.engine.agent.attempt import attempt
from specloop.engine.agent.briefing import next_order
from specloop.engine.agent.context import AgentContext
from specloop.engine.agent.goal import goal_of
from specloop.engine.agent.scoring import score_attempt
from specloop.engine.agent.stops import reason_to_stop, result_of
from specloop.engine.base.cache import Cache
from specloop.engine.base.settings import Budget
from specloop.engine.core.agent import Attempt, Round
from specloop.engine.core.evidence import RequirementEvidence
from specloop.engine.core.sandbox import SandboxError
from specloop.engine.core.verdict import TestReport as Report
from specloop.engine.core.verdict import Verdict
from specloop.engine.core.writing import PromptContext, ProofRequest
from specloop.engine.languages.python.install.prepare import prepare_environment
from specloop.engine.languages.python.runner import Runner
from specloop.engine.models.gateway import Models
from specloop.engine.sandbox.choose import open_sandbox
from specloop.engine.sandbox.tree import snapshot
from specloop.engine.spec.project import load_project

GENERATED = "tests/spec/test_R1.py"
RATES = """\
import pytest

from fees import fee


@pytest.mark.parametrize("days, cents", [(0, 0), (3, 90), (4, 120), (5, 150)])
def test_rate(days, cents):
    assert fee(days) == cents
"""
FILES = {
    "spec.md": """\
---
targets: [fees.py]
known_good: [reference/right.py]
---
- **R1**: The fee is 30 cents a day.
- **R2**: A negative number of days raises `ValueError`.
- **R3**: The README explains the fee.
""",
    "README.md": "Late books cost 30 cents a day.\r\nPay at the context.\r\n",
    "fees.py": "def fee(days):\n    if days < 0:\n        raise ValueError(days)\n    return days * 31\n",
    "words.py": "def greet():\n    return 'Hello'\n",
    "plugin.py": "",
    "lint.sh": "! grep -n TODO fees.py\n",
    # Installed plugins would only slow each run down.
    "pytest.ini": "[pytest]\naddopts = -p plugin --disable-plugin-autoload\n",
    "reference/right.py": "def fee(days):\n    if days < 0:\n        raise ValueError(days)\n    return days * 30\n",
    "tests/test_fees.py": "import pytest\n\nimport fees\n\n\ndef test_R2():\n"
    "    with pytest.raises(ValueError):\n        fees.fee(-1)\n",
    "tests/test_words.py": "from words import greet\n\n\ndef test_greeting():\n    assert greet() == 'Hello'\n",
}


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    root, cache = tmp_path_factory.mktemp("library"), tmp_path_factory.mktemp("cache")
    for path, text in FILES.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_bytes(text.encode())
    try:
        sandbox = open_sandbox("auto", cache)
    except SandboxError as error:
        pytest.skip(str(error))
    tree = snapshot(root, cache / "trees")
    environment = prepare_environment(sandbox, tree, sys.executable)
    yield load_project(root), Runner(sandbox, environment, tree, Cache(cache / "trials"), lambda *_: None)
    sandbox.close()


def decided(requirement, test=None, origin="cited", files=None):
    context = PromptContext.model_construct(targets=["fees.py"])
    tests = [Report(id=test, origin=origin, trust="sound", outcome="passed")] if test else []
    return (
        RequirementEvidence(
            request=ProofRequest(context=context, requirement=requirement, own_files=files or {})
        ),
        Verdict(
            requirement=requirement,
            verdict="passing" if test else "untestable",
            reason=None,
            why="",
            tests=tests,
        ),
    )


class Loop:
    def __init__(self, library, folder, url=None, gates=(), others=None, minutes=10, budget=None):
        project, runner = library
        choices = dict.fromkeys(["agent", "judge"], "openai-chat:small") if url else {}
        models = Models(choices, budget=budget or Budget(), cache=Cache(folder / "calls"), base_url=url)
        self.models, self.runner = models, runner
        rate, refusal, readme = project.specs[0].requirements
        verdicts = [
            decided(rate, f"{GENERATED}::test_rate", "generated", {GENERATED: RATES}),
            decided(refusal, "tests/test_fees.py::test_R2"),
            decided(readme),
        ]
        self.goal = goal_of(self.runner.code, project.specs, verdicts, others or {}, gates)
        self.context = AgentContext(models, runner, self.goal, Cache(folder / "notebook"), minutes)
        self.rounds = [Round(attempt=Attempt(), score=score_attempt(self.runner, self.goal, {}, None))]

    @property
    def order(self):
        return next_order(self.goal, self.rounds[:-1], self.rounds[-1].attempt, self.rounds[-1].score)

    @property
    def feedback(self):
        return self.order.feedback

    def work(self, command=None):
        self.context.command = command
        return attempt(self.context, self.order)

    def iterate(self, command=None):
        """How the loop would end if this attempt were the last."""
        made = self.work(command)
        score = score_attempt(self.runner, self.goal, made.changes, self.rounds[0].score)
        self.rounds.append(Round(attempt=made, score=score))
        stop = reason_to_stop(self.rounds, len(self.rounds) - 1, self.context.out_of_time)
        return result_of(self.goal, self.rounds, stop)


@pytest.fixture
def loop(library, tmp_path):
    return lambda **options: Loop(library, tmp_path, **options)


@pytest.fixture
def model():
    """Sends its `replies` in order: a list of tool calls, a text, or an exception as an error of the server."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            reply = server.replies.pop(0)
            calls = [
                {
                    "index": number,
                    "id": f"id{number}",
                    "function": {"name": name, "arguments": json.dumps(fields)},
                }
                for number, (name, fields) in enumerate(reply if isinstance(reply, list) else [])
            ]
            delta = {"tool_calls": calls} if calls else {"content": str(reply)}
            chunk = json.dumps({"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]})
            is_error = isinstance(reply, Exception)
            self.send_response(400 if is_error else 200)
            self.send_header("content-type", "text/plain" if is_error else "text/event-stream")
            self.end_headers()
            self.wfile.write((str(reply) if is_error else f"data: {chunk}\n\ndata: [DONE]\n\n").encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()
