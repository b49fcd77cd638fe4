"""However weak the model, no verdict may be false. docs/models.md says how to serve one."""

import os

import pytest
from specloop.engine.models.gateway import Models

SERVER = os.environ.get("OLLAMA_HOST")
MODEL = os.environ.get("SPECLOOP_LIVE_MODEL", "smollm2")
# A small model can ramble to the end of its allowance, which takes a processor half an hour a call.
REPLY_TOKENS = 300


@pytest.mark.live
@pytest.mark.skipif(not SERVER, reason="OLLAMA_HOST does not name a server")
def test_a_small_local_model_ends_with_honest_verdicts(one_rule, monkeypatch):
    ask, short = Models.ask, {"max_tokens": REPLY_TOKENS}
    monkeypatch.setattr(
        Models, "ask", lambda self, prompt, *rest: ask(self, prompt.model_copy(update=short), *rest)
    )
    project = one_rule("R2")
    project.edit("fees.py", ", 500)", ", 510)")
    through_anthropic = [f"--role-model={role}=anthropic:{MODEL}" for role in ("judge", "mutator")]

    result = project.verify("--model", f"openai-chat:{MODEL}", *through_anthropic, "--base-url", SERVER)

    calls = project.sql(
        f"SELECT model, step, outcome, count(*) n FROM model_calls WHERE run_id = '{result.run_id}' GROUP BY ALL ORDER BY ALL"
    )
    print(*result.notes, *calls, result.verdicts, result.by_id["R2"]["why"], sep="\n")
    assert {each["model"].partition(":")[0] for each in calls} == {"anthropic", "openai-chat"}
    assert "Traceback" not in result.err
    assert result.by_id["R2"]["verdict"] in ("violated", "unproven", "passing")
