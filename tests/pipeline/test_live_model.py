"""However weak the model, no verdict may be false. docs/models.md says how to serve one."""

import os

import pytest

SERVER = os.environ.get("OLLAMA_HOST")
MODEL = os.environ.get("SPECLOOP_LIVE_MODEL", "smollm2")


@pytest.mark.live
@pytest.mark.skipif(not SERVER, reason="OLLAMA_HOST does not name a server")
@pytest.mark.parametrize("form", ["openai-chat", "anthropic"])
def test_a_small_local_model_ends_with_honest_verdicts(project, form):
    project.edit("fees.py", ", 500)", ", 510)")
    flags = [
        "--model",
        f"{form}:{MODEL}",
        "--base-url",
        SERVER,
        "--concurrency",
        "1",
        "--budget-tokens",
        "120000",
    ]

    result = project.verify(*flags)

    calls = project.sql(
        f"SELECT step, outcome, count(*) n FROM model_calls WHERE run_id = '{result.run_id}' GROUP BY ALL ORDER BY ALL"
    )
    print(
        form,
        result.notes,
        calls,
        *((each["id"], each["verdict"], each["why"]) for each in result.requirements),
        sep="\n",
    )
    assert result.model_calls > 0
    assert "Traceback" not in result.err
    assert result.by_id["R2"]["verdict"] in ("violated", "unproven", "passing")
    for label in ("R1", "R3"):
        assert result.by_id[label]["verdict"] in ("verified", "unproven", "passing")
