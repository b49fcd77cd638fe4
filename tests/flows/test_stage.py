"""What every stage gets from its Prefect task."""

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.base.records import Record
from specloop.engine.core.sandbox import SandboxError
from specloop.storage.recorder import Recorder
from specloop.tasks.stage import Recording, Stage, recorded_in


class Silent(Record):
    pass


class Final(Record):
    provisional: bool = False


@pytest.fixture
def calls_of(empty_project, tmp_path, monkeypatch):
    """How often the work is done when its stage is called twice in a flow."""
    from prefect import flow

    monkeypatch.setattr("specloop.tasks.prefect_task.RETRY_SECONDS", [0.0, 0.0])

    def count(*outcomes):
        calls = []

        def work():
            calls.append(outcome := outcomes[min(len(calls), len(outcomes) - 1)])
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

        stage = Stage("work", work)
        with recorded_in(Recording(Recorder(None, "project", None), str(tmp_path), True)):
            flow(lambda: [stage(), stage()], name="twice", result_storage=tmp_path)(return_state=True)
        return len(calls)

    return count


@pytest.mark.parametrize(("result", "calls"), [(Final(), 1), (Final(provisional=True), 2), (Silent(), 2)])
def test_a_result_is_cached_only_if_it_says_that_it_may_be(calls_of, result, calls):
    assert calls_of(result) == calls


@pytest.mark.parametrize(("error", "calls"), [(SandboxError("busy"), 2), (InputError("wrong"), 1)])
def test_only_a_fault_that_may_pass_is_tried_again(calls_of, error, calls):
    assert calls_of(error, Final()) == calls
