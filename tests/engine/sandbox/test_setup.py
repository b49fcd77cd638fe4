"""A project's own settings for its environment."""

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.base.settings import ProjectSettings, Setup, parse_settings
from specloop.engine.sandbox.data import snapshot_data


def test_the_setup_is_taken_out_of_the_settings():
    settings = {
        "install": "make",
        "env": {"A": "$HOME", "N": 1},
        "data": ["./big/"],
        "extras": "x",
        "model": "m",
    }
    expected = Setup(install=["make"], env={"A": "$HOME", "N": "1"}, data=["big"], extras=["x"])
    parsed = parse_settings(ProjectSettings, settings, str)
    assert (parsed.setup, parsed.model) == (expected, "m")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"install": [["pip"]]}, "install must be text"),
        ({"groups": [""]}, "groups must be text"),
        ({"env": ["A=1"]}, "must be a table"),
        ({"env": {"A=B": ""}}, "not the name"),
        ({"env": {"A": True}}, "in quotes"),
        *[
            ({"env": {name: "1"}}, f"may not set {name}")
            for name in ("PATH", "PYTHONPATH", "PYTHONOPTIMIZE", "LD_PRELOAD", "SPECLOOP_EXCHANGE", "HOME")
        ],
        *[({"data": path}, "inside the project") for path in ("/x", "a/../..", ".", "~/x")],
        ({"data": ".git/hooks"}, "belongs to a tool"),
    ],
)
def test_a_faulty_setup_is_named(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        snapshot_data(tmp_path, tmp_path, parse_settings(Setup, settings, str).data)
