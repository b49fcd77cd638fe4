import json

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.base.records import Record
from specloop.engine.base.settings import Budget
from specloop.engine.core.calls import NoAnswer, NotRecorded, Spend


@pytest.fixture
def tape(tmp_path):
    return tmp_path / "tape"


def test_a_replay_repeats_every_call_free_of_the_budget(connect, server, tape):
    server.queue("{", ending="cut_off")
    server.queue('{"total": "many"}')
    live = connect("anthropic:claude-sonnet-5-5", record_to=tape)
    live()
    replay = connect(f"replay:{tape}", budget=Budget(dollars=0, tokens=0))
    assert replay().total == 4
    assert replay.outcomes == live.outcomes == ["cut_off", "malformed", "ok"]
    assert {(call.model, call.cost_usd) for call in replay.calls} == {
        ("replay:anthropic:claude-sonnet-5-5", 0)
    }
    assert (replay.models.usage.calls, len(server.requests)) == (3, 3)
    assert replay.models.estimate("tester", 1000, 1000) == Spend()
    assert replay.models.can_afford(Spend())


def test_cached_answers_are_recorded_under_a_name_that_never_changes(connect, tape):
    connect()()
    connect(record_to=tape)()
    [file] = tape.rglob("*.json")
    assert file.relative_to(tape).as_posix() == "tester/add-b3c47b0361e1eae2.json"
    saved = json.loads(file.read_text())
    assert (saved["model"], saved["reply"]) == ("openai-chat:small", '{"total": 4}')


def test_a_refusal_replays_as_one(connect, server, tape):
    server.queue("No.", ending="refused")
    for model, options in [("openai:small", {"record_to": tape}), (f"replay:{tape}", {})]:
        with pytest.raises(NoAnswer, match="refused"):
            connect(model, **options)()


def test_what_a_recording_is_keyed_by(connect, tape):
    class SameFields(Record):
        total: float

    class OtherFields(Record):
        total: int
        note: str = ""

    connect(record_to=tape)()
    replay = connect(f"replay:{tape}")
    assert replay(reply=SameFields, max_tokens=7, subject="R9").total == 4
    for change in [{"text": "3 + 1?"}, {"system": "Other."}, {"role": "judge"}, {"reply": OtherFields}]:
        with pytest.raises(NotRecorded):
            replay(**change)


def test_identity_follows_content_not_place_or_line_ends(connect, tape):
    connect(record_to=tape)()
    before = connect(f"replay:{tape}")
    before()
    moved = tape.rename(tape.with_name("moved"))
    [file] = moved.rglob("*.json")
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert connect(f"replay:{moved}").models.identity("tester") == before.models.identity("tester")
    file.write_bytes(file.read_bytes().replace(b": 4}", b": 5}"))
    assert connect(f"replay:{moved}")().total == 5


def test_a_step_cannot_name_a_path(connect, tape):
    connect(record_to=tape)(step="../../up")
    assert connect(f"replay:{tape}")().total == 4


def test_unusable_folders(connect, tape):
    with pytest.raises(InputError, match="is not a folder"):
        connect(f"replay:{tape}")
    connect(record_to=tape)()
    [file] = tape.rglob("*.json")
    file.write_text("<<<<<<< HEAD")
    with pytest.raises(InputError, match=file.name):
        connect(f"replay:{tape}")
    with pytest.raises(InputError, match="cannot record"):
        connect(record_to=file)()
