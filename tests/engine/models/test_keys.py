"""Which address gets which key."""

import pytest
from specloop.engine.models import choice


@pytest.fixture(autouse=True)
def vendors_credentials(isolated, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "vendors-key")
    for name in ("ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "vendors-other")
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Gateway: vendors-header")


@pytest.mark.parametrize("form", ["anthropic", "openai", "openai-chat", "ollama"])
@pytest.mark.parametrize("own_key", ["", "own-key"])
def test_another_base_url_gets_nothing_of_the_vendors(connect, server, monkeypatch, form, own_key):
    monkeypatch.setenv("SPECLOOP_API_KEY", own_key)
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Gateway: vendors-header\nauthorization: Bearer vendors-token")
    connect(f"{form}:small")()
    assert "vendors-" not in str(server.headers[0])
    assert server.headers[0]["authorization"] == f"Bearer {own_key or 'none'}"


@pytest.mark.parametrize("in_variable", [False, True])
@pytest.mark.parametrize("as_flag", [False, True])
def test_the_vendor_and_the_address_in_its_variable_get_its_key(
    connect, server, monkeypatch, form, in_variable, as_flag
):
    service = choice.SERVICES[form]
    url = server.url if in_variable else service.default_url
    monkeypatch.setenv(service.url_variable, url * in_variable)
    monkeypatch.setenv("SPECLOOP_API_KEY", "" if as_flag else "only-for-base-url")
    connect(f"{form}:small", base_url=url if as_flag else None)()
    [headers] = server.headers
    assert (headers["authorization"], headers["x-gateway"]) == ("Bearer vendors-key", "vendors-header")


def test_one_vendors_variable_does_not_open_an_address_to_the_others_key(connect, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    connect("anthropic:small")()
    assert "vendors-" not in str(server.headers[0])
