"""Who chooses the Prefect server, and who may use it."""

import os
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest
from specloop.engine.base.errors import InfrastructureError, InputError
from specloop.flows.serve import _keep_password
from specloop.flows.served import served_url, sole_server

SHOW = """
from specloop.flows.prefect_settings import users_settings
with users_settings():
    from prefect.settings import temporary_settings
    with temporary_settings({"client.max_retries": 0}) as settings:
        print(settings.api.url, settings.client.retry_jitter_factor, "theirs" in settings.model_dump_json())
"""


@pytest.mark.parametrize("first", ["", "import prefect"])
def test_a_repositorys_files_choose_no_setting_and_the_users_profile_does(tmp_path, first):
    files = {
        "prefect.toml": '[api]\nurl = "http://theirs.invalid/api"',
        ".env": "PREFECT_PROFILES_PATH=theirs.toml\nPREFECT_LOCAL_STORAGE_PATH=theirs",
        "pyproject.toml": '[tool.prefect]\nprofiles_path = "theirs.toml"\nlogging.config_path = "theirs.yml"',
        "theirs.toml": 'active = "a"\n[profiles.a]\nPREFECT_API_URL = "http://theirs.invalid/api"',
        "home/profiles.toml": 'active = "a"\n[profiles.a]\nPREFECT_API_URL = "http://mine.invalid/api"',
    }
    (tmp_path / "home").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    variables = {"PREFECT_HOME": str(tmp_path / "home"), "PREFECT_CLIENT_RETRY_JITTER_FACTOR": "0.5"}
    command = [sys.executable, "-c", first + SHOW]
    said = subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables, text=True)
    assert said == "http://mine.invalid/api 0.5 False\n"


def test_the_password_of_serve_is_private_and_lasts_unless_the_user_sets_one(tmp_path):
    from prefect.settings import temporary_settings

    file = tmp_path / "password"
    with temporary_settings({"server.api.auth_string": ""}):
        made = _keep_password(file)
        assert made == _keep_password(file) == file.read_text() != _keep_password(tmp_path / "other")
    assert file.stat().st_mode & 0o777 == 0o600
    with temporary_settings({"server.api.auth_string": "me:mine"}):
        assert _keep_password(file) == file.read_text() == "me:mine"


def test_a_plan_that_refuses_the_pool_is_named_as_the_cause(monkeypatch):
    from prefect.settings import temporary_settings
    from specloop.flows.deploy import deploy

    def cloud(_, request):
        refusal = {"detail": "Your plan does not support hybrid or push work pools."}
        return httpx.Response(403 if request.url.path.endswith("/work_pools/") else 404, json=refusal)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", cloud)
    fleet = SimpleNamespace(limits=SimpleNamespace(runs_at_once=None))
    settings = {"api.url": "http://cloud.invalid/api", "client.server_version_check_enabled": False}
    with temporary_settings(settings), pytest.raises(InfrastructureError, match="specloop serve") as raised:
        deploy(fleet, "pool")
    assert "does not support" in str(raised.value) and "again" not in str(raised.value)


def test_the_address_of_serve_counts_only_while_it_runs(tmp_path):
    with sole_server(tmp_path) as announce:
        assert served_url(tmp_path) is None
        announce("http://host.invalid/api")
        assert served_url(tmp_path) == "http://host.invalid/api"
        with (
            pytest.raises(InputError, match=r"already running at http://host\.invalid for"),
            sole_server(tmp_path),
        ):
            pass
    assert served_url(tmp_path) is None
