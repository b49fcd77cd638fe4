import socket

import pytest


def only_message(done):
    assert "Traceback" not in done.err
    assert done.out == ""
    (message,) = [line for line in done.err.splitlines() if line.startswith("specloop: ")]
    return message


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"spec.md": ""}, "spec.md: no requirement found"),
        (
            {"spec.md": "---\ntargets: [fee.py]\n---\n- **R1**: It works.\n"},
            "fee.py does not exist. Did you mean fees.py?",
        ),
        (
            {"spec.md": "---\ntargets: ['fees.py::fine']\n---\n- **R1**: It works.\n"},
            "fees.py does not define fine",
        ),
        ({"fees.py": "def fee(:\n"}, "fees.py does not import: line 1"),
        (
            {"fees.py": "x = 1\nx / 0\n"},
            "fees.py does not import: ZeroDivisionError: division by zero (at fees.py:2)",
        ),
        (
            {"specloop.lock": "<<<<<<< HEAD\n"},
            "specloop.lock cannot be read: it has unresolved merge conflicts",
        ),
        ({"specloop.toml": "modle = 'none'\n"}, "there is no setting modle. Did you mean model?"),
    ],
)
def test_bad_input_is_one_message_and_costs_no_model_call(project, script, files, said):
    project.write(files)
    done = project.call("verify", project.root, *script.flags)
    assert (done.status, script.requests) == (2, [])
    assert said in only_message(done)


def test_a_missing_spec(empty_project):
    done = empty_project.call("verify", empty_project.root)
    assert done.status == 2
    assert "no spec found" in only_message(done)


def test_a_missing_key(project):
    done = project.call("verify", project.root, "--model", "anthropic:claude-sonnet-5-5")
    assert done.status == 4
    assert "ANTHROPIC_API_KEY" in only_message(done)


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def test_an_unreachable_model(project, closed_port):
    done = project.call(
        "verify", project.root, "--model", "openai-chat:m", "--base-url", f"http://{closed_port}"
    )
    assert done.status == 4
    assert closed_port in only_message(done)
    assert project.sql(f"SELECT status, exit_status FROM runs WHERE project = '{project.root}'") == [
        {"status": "failed", "exit_status": 4}
    ]


def test_an_unreachable_prefect_server(project, closed_port):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings({PREFECT_API_URL: f"http://{closed_port}/api", "client.max_retries": 0}):
        done = project.call("verify", project.root)
    assert done.status == 4
    assert f"The Prefect server at {closed_port}/api does not answer" in only_message(done)


def test_one_specs_trouble_does_not_stop_the_others(project):
    project.write(
        {
            "specs/gone/spec.md": "---\ntargets: [gone.py]\n---\n- **R8**: It works.\n",
            "specs/needy/spec.md": "---\ntargets: [needy.py]\n---\n- **R9**: It works.\n",
            "needy.py": "import absent_package\n",
        }
    )
    project.edit("spec.md", "first 2.\n", "first 2.\n  ```\n  >>> fee(3)\n  30\n  ```\n")

    result = project.verify()

    assert result.verdicts == {
        "R8": "no_target",
        "R9": "environment",
        "R1": "passing",
        "R2": "no_test",
        "R3": "no_test",
    }
    assert "absent_package is not installed" in result.by_id["R9"]["why"]
    assert result.exit == 2
