import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.core.spec import SpecSettings
from specloop.engine.spec.settings import parse_project_settings, settings_for


@pytest.fixture
def with_front_matter(read):
    return lambda yaml, settings=None: read(
        f"---\n{yaml}\n---\n1.9 It adds.\n1.10 It sums.", settings=settings
    )


def test_front_matter_overrides_the_project_key_by_key(with_front_matter):
    project = SpecSettings(targets=["old.py"], tests=["tests/**"])
    spec = with_front_matter("targets: cart\\new.py\nknown_bad: {1.10: [bad.py]}", project)
    assert spec.settings == SpecSettings(
        targets=["cart/new.py"], tests=["tests/**"], known_bad={"1.10": ["bad.py"]}
    )
    assert [each.line for each in spec.requirements] == [5, 6]


@pytest.mark.requirement("READ-8")
def test_other_tools_keys_are_left_alone(with_front_matter):
    spec = with_front_matter("title: Sums\ntags: [a]\ncontent: x\nstatus: draft\ndate: 2024-13-45")
    assert spec.settings == SpecSettings()


def test_tabs_and_curly_quotes(with_front_matter):
    assert with_front_matter("targets:\n\t- “cart.py”\nleft_open: [‘order’]").settings == SpecSettings(
        targets=["cart.py"], left_open=["order"]
    )


def test_status_of_a_spec_and_of_one_requirement(with_front_matter):
    assert {each.status for each in with_front_matter("status: planned").requirements} == {"planned"}
    old, new = with_front_matter("status:\n  1.9: {superseded_by: 1.10}").requirements
    assert (old.status, old.superseded_by, new.status) == ("retired", "1.10", "active")


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("title: a\ntarget: [a.py]", "spec.md:3: there is no setting target. Did you mean targets"),
        ("known-good: [a.py]", "spec.md:2: .*Did you mean known_good"),
        ("targets: 5", "spec.md:2: targets must be a list of paths"),
        ("known_bad: [a.py]", "spec.md:2: known_bad must be a table"),
        ("status: retierd", "spec.md:2: status must be active, planned or retired"),
        ("status: {R1: gone}", "spec.md:2: status must be"),
        ("title: a\ntargets: [a.py", "spec.md:3: broken front matter"),
        ("tests: [a]\ntests: [b]", "spec.md:3: tests is set twice"),
        ("targets: &loop [*loop]", "spec.md:2: this setting is too large"),
    ],
)
@pytest.mark.requirement("READ-8")
def test_slips_in_front_matter(with_front_matter, yaml, message):
    with pytest.raises(InputError, match=message):
        with_front_matter(yaml)


def test_unclosed_front_matter_is_refused_but_a_rule_is_not(read, found):
    with pytest.raises(InputError, match=r"spec\.md:1: the front matter is never closed"):
        read("---\ntargets: [a.py]\n- R1: It adds.")
    assert list(found("---\n- R1: It adds.\n---\n- R2: It sums.")) == ["R1", "R2"]


TOML = """
name = "café"
specs = ["docs/*.md"]
budget = 2.5
[spec."docs/**"]
targets = ["all.py"]
status = "planned"
[spec."docs/cart.md"]
targets = ["cart.py"]
"""


@pytest.mark.parametrize(
    "files",
    [
        (TOML.encode(), b"[tool.specloop]\nname = 'other'"),
        (TOML.replace("\n", "\r\n").encode("utf-16"), None),
        (TOML.replace('"café"', "“café”").encode("cp1252"), None),
        (None, ("[tool.specloop]" + TOML.replace("[spec.", "[tool.specloop.spec.")).encode()),
    ],
)
def test_project_settings(files):
    settings = parse_project_settings(*files)
    assert (settings.name, settings.specs, settings.budget) == ("café", ["docs/*.md"], 2.5)
    assert settings_for("docs/cart.md", settings) == SpecSettings(targets=["cart.py"], status="planned")
    assert settings_for("spec.md", settings) is None


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("name = 'a'\nspecs = [", "specloop.toml:2: not valid TOML"),
        ("\nname = 3", "specloop.toml:2: name must be text"),
        ("specs = [1]", "specloop.toml:1: specs must be a list"),
        ("[spec]\ntargets = []", "specloop.toml:1: a spec's settings go in a table"),
        ("[spec.'a.md']\ntests = []\ncolour = 1", "specloop.toml:3: there is no setting colour"),
    ],
)
@pytest.mark.requirement("READ-8")
def test_slips_in_project_settings(toml, message):
    with pytest.raises(InputError, match=message):
        parse_project_settings(toml.encode())


def test_a_slip_in_another_setting_hides_no_table_of_an_old_commit():
    toml = b"budjet = 1\n[spec.'a.md']\ncontext = 'terms.md'"
    with pytest.raises(InputError, match=r"specloop\.toml:1: .* Did you mean budget"):
        parse_project_settings(toml)
    assert parse_project_settings(toml, only_spec_tables=True).per_spec["a.md"].context == ["terms.md"]
