import re
import subprocess
import sys
from pathlib import Path

import pytest
from specloop import api


def test_requirements_and_check_agree_with_the_project(record, monkeypatch):
    monkeypatch.setenv("SPECLOOP_HOME", str(record.home))
    assert [each.id for each in api.requirements(record.cart.root)] == ["R1", "R2", "R3"]
    found = api.check(str(record.cart.root))
    assert found.exit_status == api.ExitStatus.FAILED
    lags = {each.id: (each.state, each.revisions_behind) for each in found.requirements}
    assert lags == {"R1": ("stale", 2), "R2": ("untested", 0), "R3": ("untested", 0)}


def test_bad_input_raises_before_anything_starts(project):
    project.edit(R1="It adds.")
    with pytest.raises(api.InputError, match="R12"):
        api.verify(project.root, ids="R12")
    with pytest.raises(api.InputError, match="needs an agent"):
        api.implement(project.root, api.Options(model="none"))


def test_importing_it_loads_neither_prefect_nor_a_model_sdk():
    script = (
        "import sys, specloop.api; print({'prefect', 'openai', 'anthropic', 'plotly'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_manual_covers_every_name():
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    assert [name for name in api.__all__ if not re.search(rf"`{name}\b", manual)] == []
