import base64

import pytest
from specloop.engine.agent.command import OUTPUT_BYTES
from specloop.engine.base.secrets import keys_in, scrub, secrets_of

KEY = "made-up/value-0123456789"


@pytest.mark.parametrize(
    ("command", "variables"),
    [
        ("coder", {"CODER_API_KEY": KEY}),
        ("coder", {"npm_config_authToken": f"{KEY}\n"}),
        ("coder", {"PREFECT_API_AUTH_STRING": f"me:{KEY}"}),
        ("coder", {"DATABASE_URL": f"postgres://me:{KEY.replace('/', '%2F')}@host.invalid/db"}),
        (f"CODER_TOKEN='{KEY}' coder", {}),
        (f"coder --yes --api-key {KEY}; true", {}),
        (f"coder -H 'Authorization: Bearer {KEY}'", {}),
    ],
)
def test_a_secret_is_found_wherever_the_command_gets_it(command, variables):
    text = f"{KEY} {KEY.replace('/', '%2F')} {base64.b64encode(KEY.encode()).decode()}"
    assert scrub(text, secrets_of(command, variables)) == "*** *** ***"


def test_ordinary_values_are_no_secrets(tmp_path):
    variables = {"GIT_AUTHOR_NAME": "Someone", "MAX_TOKENS": "100000", "AUTH_MODE": "default"}
    variables |= {"USE_KEY": "true", "SSH_AUTH_SOCK": str(tmp_path)}
    assert secrets_of("coder --model largest --api-key $KEY", variables) == set()


def test_a_key_is_known_by_its_form():
    key = "sk-" + "x" * 30
    assert keys_in(f"use {key}, not task-{'x' * 30}") == {key}


def test_an_agent_command_leaves_no_secret_in_its_attempt(loop, monkeypatch):
    monkeypatch.setenv("CODER_KEY", "made-up-0123456789")
    monkeypatch.setenv("DB_PASSWORD", "ValueError")  # fees.py has this word already
    run, steps = loop(), []
    run.context.on_step = lambda *step: steps.append(step)
    cut_inside = f"echo $CODER_KEY; head -c {OUTPUT_BYTES - 32} /dev/zero | tr '\\0' ' '; echo $CODER_KEY"

    made = run.work(f'echo "# $CODER_KEY" >>fees.py; echo >$CODER_KEY.txt; ln -s a $CODER_KEY; {cut_inside}')

    assert "0123456789" not in f"{made} {steps}"
    assert made.changes == {"fees.py": (run.runner.code.folder / "fees.py").read_text() + "# ***\n"}
    assert (made.summary, len(made.dropped)) == ("***", 3)
