import os

import httpx


def test_the_temporary_server_answers_only_to_its_password(server_url):
    user, _, password = os.environ["PREFECT_SERVER_API_AUTH_STRING"].partition(":")
    statuses = [
        httpx.post(f"{server_url}/flows/filter", auth=login, trust_env=False, timeout=None).status_code
        for login in (None, (user, "wrong"), (user, password))
    ]
    assert statuses == [401, 401, 200]
