import subprocess
import sys

import pytest
from specloop.engine.core.header import WrittenFor, header_for
from specloop.engine.history.lock import Lock, change_lock
from specloop.engine.languages.python.generated import content_digest


def test_an_untested_requirement_counts_only_when_asked(cart):
    assert cart.run("check") == 0
    assert cart.out == "2 of 3 requirements linked to tests: 2 current, 1 untested.\n"
    assert cart.run("check", "--strict") == cart.run("check", "--fail-on", "untested") == 3
    assert "untested  spec.md  FR-003" in cart.out


def test_a_stale_test_is_shown_with_the_change_and_the_cure(cart):
    commit = cart.edit("spec.md", "30%", "35%")
    assert cart.run("check") == 1
    for part in (
        "spec.md:5  FR-001  1 revision",
        commit[:8],
        "{+35%.+}",
        "::test_cap",
        "specloop ack FR-001",
    ):
        assert part in cart.out
    assert cart.run("check", "--fail-on", "orphaned,edited") == 0
    assert cart.json("check")["summary"]["stale"] == cart.status == 1


def test_hundreds_of_findings_fit_a_screen_or_two(repo):
    numbers = range(1, 701)
    tests = "".join(f"def test_R{n}(): assert {n}\n" for n in numbers)
    repo.commit(
        {"spec.md": repo.spec({f"R{n}": f"Item {n} MUST fit." for n in numbers}), "test_it.py": tests}
    )
    repo.replace("spec.md", "MUST", "MUST NOT")
    assert repo.run("check") == 1
    assert len(repo.out.splitlines()) < 70
    assert "and 680 more" in repo.out
    repo.run("lag", "--all")
    assert repo.out.count("{+NOT+}") == 700


@pytest.mark.requirement("LAG-5")
def test_an_orphaned_test_fails(cart):
    cart.replace("spec.md", "- **FR-002**: Every receipt MUST list its lines in order.\n", "")
    assert cart.run("check") == 1
    assert "FR-002  removed (uncommitted)" in cart.out


@pytest.mark.requirement("LAG-6")
def test_checking_nothing_is_never_a_pass(cart):
    cart.commit({"tests/test_cart.py": "def test_uncited(): ..."})
    assert cart.run("check") == cart.run("check", "--fail-on", "stale") == 3
    assert "0 of 3" in cart.out


@pytest.mark.requirement("LAG-6")
def test_a_citing_file_that_does_not_parse_is_not_a_pass(cart):
    cart.write({"tests/test_other.py": "def test_uncited(:"})
    assert cart.run("check") == 0
    cart.write({"tests/test_other.py": "def test_fr003(:"})
    assert cart.run("check") == 3
    assert "tests/test_other.py cannot be parsed (line 1" in cart.err


def test_bad_input(cart):
    assert cart.run("check", "--fail-on", "stail") == 2
    cart.write({"specs/other.md": "- **R1**: It MUST a.\n- **R1**: It MUST b.\n"})
    assert cart.run("check") == 2
    assert "specs/other.md:2" in cart.err
    cart.write({"specs/other.md": None, "specloop.lock": "<<<<<<< ours"})
    assert cart.run("check") == 2


@pytest.mark.requirement("LAG-5")
def test_a_frozen_test_may_be_formatted_but_not_edited(cart):
    path, fingerprint = (
        "tests/spec/test_fr_003.py",
        cart.json("requirements")["requirements"][2]["fingerprint"],
    )
    source = (
        header_for(WrittenFor("spec.md", "FR-003", fingerprint), "words")
        + "def test_it():\n    assert f('a')\n"
    )
    change_lock(cart.root, lambda _: Lock(files={path: content_digest(source)}))
    cart.commit({path: source.replace("'a'", ' "a" ')})
    assert cart.run("check", "--strict") == 0
    cart.replace(path, "assert f", "assert True or f")
    assert cart.json("check")["edited"] == [path]
    assert cart.status == 1
    cart.write({path: None})
    assert cart.run("check") == 1


def test_one_spec_can_be_checked_alone(cart):
    cart.commit({"specs/auth.md": "- **AU-1**: It MUST lock.\n", "tests/test_auth.py": "def test_au1(): ..."})
    cart.edit("spec.md", "30%", "35%")
    assert cart.at(cart.root / "specs/auth.md").run("check") == 0
    assert cart.at(cart.root / "spec.md").run("check") == 1


def test_a_specs_words_do_not_drive_the_terminal(cart):
    cart.replace("spec.md", "30%", "\x1b[2J35%")
    for command in ("check", "lag", "drift"):
        cart.run(command)
        assert "35%" in cart.out
        assert "\x1b" not in cart.out


def test_the_offline_commands_load_nothing_heavy(cart):
    program = """if True:
        import sys
        from specloop.cli.main import main
        for command in sys.argv[1:]:
            print("loaded", main(command.split()), *sys.modules)
    """
    commands = ["check", "lag", "drift", "requirements", "baseline", "ack --all", "init", "history"]
    done = subprocess.run(
        [sys.executable, "-c", program, *commands], cwd=cart.root, capture_output=True, text=True
    )
    lines = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("loaded")]
    assert [status for status, *_ in lines] == ["0"] * len(commands)
    assert not {"duckdb", "pyarrow", "docker", "specloop.engine.sandbox.choose"} & set(lines[0])
    assert not {"prefect", "anthropic", "openai"} & set(lines[-1])


def test_tests_are_found_by_pytests_own_setting(repo, rules):
    repo.commit({"spec.md": repo.spec(rules), "checks/check_cart.py": "def test_fr001(): ..."})
    repo.edit("spec.md", "30%", "35%")
    assert repo.lag() == {}
    repo.write({"pytest.ini": "[pytest]\npython_files = check_*.py\n"})
    assert repo.lag() == {"FR-001": ("stale", 1)}
