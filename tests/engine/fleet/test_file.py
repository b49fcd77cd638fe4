from pathlib import Path

import pytest
import yaml
from specloop.engine.base.errors import InputError
from specloop.engine.base.secrets import Secrets
from specloop.engine.fleet import document
from specloop.engine.fleet.file import read_fleet
from specloop.engine.fleet.records import Limits, Repository

DEPLOYMENTS = Path(__file__).parents[3] / "deployments"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "fleet.yaml").write_bytes(text.encode(encoding))
        return read_fleet(tmp_path / "fleet.yaml")

    return read


def test_the_example_shares_its_defaults_and_lets_each_repository_differ():
    fleet = read_fleet(DEPLOYMENTS / "fleet.yaml")
    shop, billing, search, ledger = fleet.entries
    assert [each.repository.name for each in fleet.entries] == [
        "shop",
        "platform-services-billing",
        "search",
        "ledger",
    ]
    assert (shop.schedule.cron, shop.schedule.timezone) == ("0 3 * * *", "Europe/Oslo")
    assert (billing.schedule.seconds, billing.repository.ref, billing.tags) == (1800, "release", ["payments"])
    assert search.repository.options == {
        "model": "anthropic:claude-sonnet-5-5",
        "models": {"judge": "openai:gpt-6.2-sol"},
        "budget": 10,
    }
    assert ledger.repository.url == str(DEPLOYMENTS.resolve().parents[1] / "ledger")
    assert (fleet.limits.dollars_per_day, fleet.secrets) == (40, {})


def test_prefects_own_file_names_the_flow_and_parameters_that_it_takes():
    (deployment,) = yaml.safe_load((DEPLOYMENTS / "prefect.yaml").read_text())["deployments"]
    module, _, name = deployment["entrypoint"].removeprefix("specloop.").rpartition(".")
    assert f"def {name}(" in (DEPLOYMENTS.parent / f"{module.replace('.', '/')}.py").read_text()
    assert Repository(**deployment["parameters"]["repository"]).name == "shop"
    assert Limits(**deployment["parameters"]["limits"]).dollars_per_day == 40


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_an_editor_saved_it_reads_like_a_clean_one(read, encoding):
    text = "Repositories:\r\n\t- path:\tcafé \r\n\t\tref: 1.10\r\n\t\tschedule: “0 3 * * *”\r\n\t\ttimezone: oslo\r\n"
    with pytest.raises(InputError, match=r"fleet\.yaml:5: .* Did you mean Europe/Oslo"):
        read(text, encoding)
    (entry,) = read(text.replace("oslo", "europe/oslo"), encoding).entries
    assert (entry.repository.name, entry.repository.ref) == ("café", "1.10")
    assert (entry.schedule.cron, entry.schedule.timezone) == ("0 3 * * *", "Europe/Oslo")


def test_anchors_merge_and_two_refs_of_one_repository_are_two_projects(read):
    main, old = read(
        "x-shop: &shop {url: 'git@h.example:a/shop.git', budget: $3}\n"
        "repositories:\n- <<: *shop\n- {<<: *shop, name: old, ref: v1, budget: 1}\n"
    ).entries
    assert (main.repository.project, main.repository.options) == (None, {"budget": 3})
    assert (old.repository.project, old.repository.options) == ("h.example/a/shop@v1", {"budget": 1})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "a fleet file is a table"),
        ("name: acme\nrepositories:\n", ":2: `repositories` must be a list"),
        ("repos: []", ":1: there is no setting repos. Did you mean repositories"),
        ("repositories:\n- path: a\n  branch: x", ":3: .*Did you mean ref"),
        ("repositories:\n- path: a\n  path: b", ":3: path is given twice"),
        ("repositories:\n- path: a\n- path: b/a", ":3: .*:2 is called a too"),
        ("repositories:\n- {path: a, project: p}\n- {path: b, project: p}", "has the project p too"),
        ("repositories:\n- path: a\n  schedule: */5 * * * *", ":3: broken YAML.*Put the value in quotes"),
        ("repositories:\n- path: a\n  schedule: now and then", ":3: .*neither five cron fields"),
        ("repositories:\n- path: a\n  schedule: every 1s", "shortest interval"),
        ("repositories:\n- path: a\n  folder: b/../..", ":3: folder must lie inside"),
        ("repositories:\n- path: a\n  ref: --upload-pack=x", "is not a branch"),
        ("repositories:\n- url: ext::sh -c x", "not the address of a git repository"),
        ("repositories:\n- url: ftp://s3cr3t@h/a", "an address begins with"),
        ("repositories:\n- url: https://h.example/a?token=s3cr3t", "git takes no query"),
        ("repositories:\n- url: 'https://s3cr3t@h/a", "broken YAML"),
        ("repositories:\n- https://s3cr3t@h/a: b", "no setting of that name"),
        ("defaults:\n  agent_command: [a, s3cr3t]\nrepositories: [a]", ":2: agent_command must be text"),
        ("defaults:\n  budget: -1\nrepositories: [a]", ":2: budget = '-1'"),
        ("defaults:\n  model: gpt\nrepositories: [a]", ":2: 'gpt' is not a model"),
        ("limits:\n  runs_at_once: 0\nrepositories: []", ":2: runs_at_once = '0'"),
        ("x-a: &a [*a]", "broken YAML"),
        (
            "".join(f"x-{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9 if n else 'x'}]\n" for n in range(9)),
            "past the limit",
        ),
    ],
)
def test_a_mistake_is_named_with_its_line_and_no_token(read, monkeypatch, text, said):
    monkeypatch.setattr(document, "MAX_VALUES", 5000)
    with pytest.raises(InputError, match=said) as error:
        read(text)
    assert "s3cr3t" not in str(error.value)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("url", "https://s3cr3t@h.example/a.git"),
        ("url", "https://a.b:s3cr3t/x@y@h.example/a.git"),
        ("url", "https://${USER_NAME}:s3cr3t@h.example/a.git"),
        ("url", "ssh://git:s3cr3t@h.example/a.git"),
        ("base_url", "u:s3cr3t@h.example"),
        ("model", "command:ask --key s3cr3t ${LEFT_TO_THE_SHELL}"),
        ("agent_command", "KEY=s3cr3t fix"),
    ],
)
def test_a_secret_that_is_spelt_out_leaves_the_parameters_and_returns_on_the_worker(read, setting, value):
    fleet = read(yaml.safe_dump({"repositories": [{"url": "a", setting: value}]}))
    repository = fleet.entries[0].repository
    assert "s3cr3t" not in fleet.model_dump_json()
    known = {name: each.get_secret_value() for name, each in fleet.secrets.items()} | {"USER_NAME": "me"}
    secrets = Secrets(known.get)
    filled = secrets.fill(repository.url if setting == "url" else repository.options[setting])
    assert filled == value.replace("${USER_NAME}", "me")
    assert "s3cr3t" not in secrets.scrub(f"cannot use {filled}")


@pytest.mark.parametrize(
    "url", ["ssh://git@h.example/a", "git@h.example:a", "https://h.example/@me/a", "https://ci:${T}@h/a"]
)
def test_an_address_with_no_secret_stays_as_it_is(read, url):
    fleet = read(yaml.safe_dump({"repositories": [url]}))
    assert (fleet.entries[0].repository.url, fleet.entries[0].repository.name, fleet.secrets) == (
        url,
        "a",
        {},
    )
