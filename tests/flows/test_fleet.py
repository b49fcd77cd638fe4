"""The fleet's flow and `deploy`, in this process, on the shared server. Workers have their own file."""

import json
import logging
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from logging.handlers import BufferingHandler

import pytest
from specloop.engine.base.settings import ROLES
from specloop.engine.core.calls import OverBudget, Spend
from specloop.engine.fleet.file import read_fleet
from specloop.engine.fleet.records import Limits

TOKEN = "s3cr3t-t0ken"


def git(root, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    return subprocess.check_output(["git", "-C", root, *identity, *arguments], text=True).strip()


def commit(root):
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "-m", "A change")
    return git(root, "rev-parse", "HEAD")


@pytest.fixture
def client(empty_project):
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        yield client


@pytest.fixture
def visit(empty_project, tmp_path, client, monkeypatch):
    from specloop.flows import publish
    from specloop.flows.repository import run_repository

    def run(entry):
        (tmp_path / "fleet.yaml").write_text(json.dumps({"repositories": [entry]}))
        fleet = read_fleet(tmp_path / "fleet.yaml")
        for name, value in fleet.secrets.items():
            monkeypatch.setenv(name, value.get_secret_value())
        flow = run_repository.with_options(result_storage=empty_project.home / "cache" / "tasks")
        run.events.clear()
        state = flow(fleet.entries[0].repository, fleet.name, fleet.limits, return_state=True)
        return client.read_flow_run(state.state_details.flow_run_id)

    def emit(event, **fields):
        run.events[event] = [each["id"] for each in fields["payload"]["requirements"]]
        real(event, **fields)

    run.events, real = {}, publish.emit_event
    monkeypatch.setattr(publish, "emit_event", emit)
    return run


def artifacts(client, run):
    search = {"artifacts": {"flow_run_id": {"any_": [str(run.id)]}}}
    found = client.request("POST", "/artifacts/filter", json=search).json()
    return {
        each["description"].partition(" of ")[0] if each["key"] else each["type"]: each["data"]
        for each in found
    }


def test_a_repository_goes_from_commit_to_verdict_and_is_left_untouched(
    one_rule, script, visit, client, monkeypatch
):
    project = one_rule("R2")
    git(project.root, "init", "--quiet")
    head = commit(project.root)
    models = {role: f"openai-chat:{role}" for role in ROLES}
    entry = {
        "path": str(project.root),
        "models": models,
        "base_url": script.flags[1].replace("//", f"//u:{TOKEN}@"),
    }

    first = visit(entry)

    assert (first.name, first.state_name, visit.events) == (f"project @ {head[:7]}", "Verified", {})
    assert git(project.root, "status", "--porcelain") == ""
    shown = artifacts(client, first)
    assert (set(shown), shown["progress"]) == ({"Verdicts", "Drift", "Tests patch", "progress"}, 100)
    patch = shown["Tests patch"].partition("```diff\n")[2].removesuffix("```")
    listed = subprocess.check_output(["git", "apply", "--numstat"], cwd=project.root, input=patch, text=True)
    assert listed.split()[2::3] == ["specloop.lock", "tests/spec/test_r2.py"]
    assert TOKEN not in first.model_dump_json() + json.dumps(shown)

    asked, second = len(script.requests), visit(entry)
    assert (second.state_name, len(script.requests)) == ("Verified", asked)

    project.edit("fees.py", ", 500)", ", 501)")
    project.edit("spec.md", "**R2**", "**R7**")
    bad = commit(project.root)
    script.drafts["R7"], script.mutants["R7"] = script.drafts["R2"], script.mutants["R2"]
    console = BufferingHandler(10**6)
    monkeypatch.setattr(logging.getLogger(), "handlers", [console])
    third = visit(entry)

    assert [each.getMessage() for each in console.buffer].count(
        "Running the tests on the project's code"
    ) == 1
    assert (third.state_name, third.state_type.value) == ("Violated", "FAILED")
    assert visit.events == {"specloop.violation.new": ["R7"], "specloop.drift.new": ["R7"]}
    assert project.sql(
        f"SELECT requirement_id, good_commit_sha, bad_commit_sha FROM regressions WHERE project = '{project.root}'"
    ) == [{"requirement_id": "R7", "good_commit_sha": head, "bad_commit_sha": bad}]
    lag = project.sql(f"SELECT commit_sha FROM test_lag WHERE is_latest AND project = '{project.root}'")
    assert lag == [{"commit_sha": bad}]


def test_a_repository_that_is_broken_ends_in_a_state_that_says_how(empty_project, visit, tmp_path):
    gone = visit({"path": str(tmp_path / "gone")})
    assert (gone.state_name, "cannot be fetched" in gone.state.message) == ("InfrastructureFailed", True)
    assert empty_project.sql(
        f"SELECT status, exit_status, fleet FROM runs WHERE flow_run_id = '{gone.id}'"
    ) == [{"status": "failed", "exit_status": 4, "fleet": "fleet"}]
    unset = visit({"url": "https://${SPECLOOP_TEST_UNSET}@git.invalid/a.git"})
    assert (unset.state_name, "SPECLOOP_TEST_UNSET is not set" in unset.state.message) == ("BadInput", True)


def test_deploy_changes_only_what_changed_retires_the_rest_and_tells_no_token(
    empty_project, tmp_path, client
):
    def deploy(name, *repositories, **more):
        defaults = {"schedule": "0 3 * * *", "timezone": "Europe/Oslo"}
        fleet = {"name": name, "defaults": defaults, "repositories": repositories, **more}
        (tmp_path / "fleet.yaml").write_text(json.dumps(fleet))
        done = empty_project.call("deploy", tmp_path / "fleet.yaml", "--json")
        assert TOKEN not in done.out + done.err
        return (
            {each["name"]: each["change"] for each in json.loads(done.out)["repositories"]}
            if done.out
            else done.err
        )

    def secrets():
        blocks = client.request("POST", "/block_documents/filter", json={}).json()
        return [each for each in blocks if each["name"].startswith("specloop-")]

    private = {"url": f"https://ci:{TOKEN}@git.invalid/a.git", "model": f"command:ask --key {TOKEN}"}
    hook = f"https://hooks.invalid/{TOKEN}"
    assert deploy("other", {"path": "a"}) == {"a": "added"}
    assert deploy("north", private, {"path": "b"}, webhook=hook) == {"a": "added", "b": "added"}
    before = client.read_deployment_by_name("repository/north.a")
    assert (before.schedules[0].schedule.timezone, before.global_concurrency_limit.limit) == (
        "Europe/Oslo",
        1,
    )
    assert len(secrets()) == 3
    assert TOKEN not in before.model_dump_json() + json.dumps(secrets()) + str(client.read_automations())

    assert deploy("north", private, {"path": "b", "ref": "next"}, webhook=hook) == {
        "a": "unchanged",
        "b": "changed",
    }
    assert client.read_deployment(before.id).updated == before.updated
    assert "not valid cron" in deploy("north", {"path": "b", "schedule": "0 25 * * *"})
    assert deploy("north", {"path": "b", "ref": "next"}) == {"b": "unchanged", "a": "retired"}
    assert sorted(each.name for each in client.read_deployments()) == ["north.b", "other.a"]
    assert secrets() == []


def test_runs_share_the_fleets_turns_and_its_days_allowance(client):
    from specloop.flows.limits import PrefectLimits

    limits = Limits(model_calls_at_once=1, dollars_per_day=1)
    one, other = (PrefectLimits(client, "thrifty", limits) for _ in range(2))
    with one.reserve(Spend(dollars=0.8)):
        with pytest.raises(OverBudget, match="dollars_per_day of 1"), other.reserve(Spend(dollars=0.3)):
            pass
        one.charge(Spend(dollars=0.25))
    assert (other.can_afford(Spend(dollars=0.75)), other.can_afford(Spend(assumed_dollars=0.76))) == (
        True,
        False,
    )

    alone = threading.Lock()

    def call(run):
        with run.turn():
            assert alone.acquire(blocking=False)
            time.sleep(0.3)
            alone.release()

    with ThreadPoolExecutor() as pool:
        for each in [pool.submit(copy_context().run, call, run) for run in (one, other)]:
            each.result()
