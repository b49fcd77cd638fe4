import csv
import io
import os
import pty
import re
import subprocess
import sys

import pytest
from specloop import api
from specloop.cli.main import main

COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:[349]\d|10\d)(?:;\d+)*m")


@pytest.fixture
def odd(project, hostile, monkeypatch):
    """A spec whose name and words are hostile, with a stale test."""
    name = "specs/[red]a\x1b[2J'; $(x).md"
    cited = {"tests/test_a.py": "def test_r1_holds():\n    assert 1\n"}
    project.commit(0, cited | {name: "- **R1**: Plain words.\n"})
    project.commit(1, {name: f"- **R1**: =1+1 [bold]words {hostile}\n"})
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("TERM", "xterm-256color")
    for variable in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(variable, raising=False)
    return project


def on_a_terminal(monkeypatch, arguments):
    reader, writer = pty.openpty()
    with monkeypatch.context() as patch, os.fdopen(writer, "w") as terminal:
        patch.setattr(sys, "stdout", terminal)
        main(arguments)
        print("END", file=terminal, flush=True)
        shown = b""
        while not shown.endswith(b"END\r\n"):
            shown += os.read(reader, 65536)
    os.close(reader)
    return shown.decode()


@pytest.mark.requirement("OUT-8", "OUT-9")
def test_piped_output_has_no_escapes_and_keeps_what_looks_like_markup(odd, specloop):
    commands = ["requirements", "check", "lag", "drift", "init", "explain R1", "doctor --sandbox none"]
    for command in [
        *map(str.split, commands),
        ["history"],
        ["sql", "SELECT text FROM requirements"],
        ["--help"],
    ]:
        done = specloop(*command)
        assert done.out and not re.search("[\x1b\x07\u202e]", done.out + done.err), command
        if command[0] not in ("init", "doctor", "history", "--help"):
            assert "[bold]words" in done.out, command
    assert "\x1b" not in specloop("check", "--\x1b[2J").err + specloop("\x1b[2J").err


@pytest.mark.requirement("OUT-9")
@pytest.mark.parametrize("command", ["doctor --sandbox none", "report --help"])
def test_a_terminal_gets_colour_unless_no_color_is_set(odd, monkeypatch, command):
    assert COLOUR.search(on_a_terminal(monkeypatch, command.split()))
    monkeypatch.setenv("NO_COLOR", "1")
    assert not COLOUR.search(on_a_terminal(monkeypatch, command.split()))


def test_an_encoding_that_lacks_the_specs_script_is_no_crash(project, monkeypatch):
    project.edit(R1="Скидка не больше 30%.")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["explain", "R1", str(project.root)]) == 0
    assert rb"\u0421" in sys.stdout.buffer.getvalue()


@pytest.mark.requirement("OUT-8")
def test_text_stays_text_in_sql_and_in_a_spreadsheet(odd, specloop, hostile):
    specloop("history")
    (row,) = api.query("SELECT text FROM requirements WHERE text <> ?", [hostile])
    assert "'); DROP TABLE runs;--" in row["text"]
    assert specloop("report", "--project", hostile).status == 2
    assert api.query("SELECT count(*) AS runs FROM runs") == [{"runs": 0}]
    sql = "SELECT text AS \"=x\", '+1', '-1', '@a', ' =1', chr(9) || '=1', -1 FROM requirements"
    heading, cells = csv.reader(io.StringIO(specloop("sql", sql, "--format", "csv").out))
    assert [cell[:2] for cell in [heading[0], *cells]] == ["'=", "'=", "'+", "'-", "'@", "' ", "'\t", "-1"]


@pytest.mark.requirement("OUT-8")
def test_names_from_a_project_choose_no_file(project, specloop, tmp_path, monkeypatch):
    project.commit(0, {"specloop.toml": 'name = "../../../escaped"\n'}, R1="It adds.")
    monkeypatch.chdir(project.root)
    for command in ("history", "report", "explain R1"):
        assert specloop(*command.split()).status == 0
    assert not list(tmp_path.parent.glob("escaped*")) + list(tmp_path.rglob("*escaped*"))


@pytest.mark.requirement("OUT-10")
@pytest.mark.parametrize(
    ("files", "arguments", "meant"),
    [
        ({}, "verfy", "verify"),
        ({}, "verify --modle none", "--model"),
        ({}, "verify --sandbox dokcer", "docker"),
        ({"specloop.toml": "budjet = 1"}, "explain R1", "budget"),
        ({"specloop.toml": '[spec."spec.md"]\ntarget = ["a.py"]'}, "explain R1", "targets"),
        ({"spec.md": "---\nknown_god: [a.py]\n---\n- **R1**: It adds."}, "explain R1", "known_good"),
        ({"../home/settings.toml": "sandbx = 'none'"}, "explain R1", "sandbox"),
    ],
)
def test_a_misspelling_is_met_with_what_was_meant(project, specloop, monkeypatch, files, arguments, meant):
    project.edit(files, R1="It adds.")
    monkeypatch.chdir(project.root)
    done = specloop(*arguments.split())
    assert done.status == 2
    assert re.search(f'[Dd]id you mean "?{meant}"?\\?', done.err)


@pytest.mark.requirement("OUT-10")
def test_a_misspelt_variable_is_named_and_other_variables_are_not(specloop, monkeypatch):
    for name in ("SPECLOOP_BUGDET", "SPECLOOP_JUDGE_MODEL", "SPECLOOP_OUR_TEAM", "SPECLOOP_DOCKER_IMAGE"):
        monkeypatch.setenv(name, "1")
    said = "specloop: SPECLOOP_BUGDET is not a setting, so it is ignored. Did you mean SPECLOOP_BUDGET?\n"
    assert specloop("--version").err == said


def test_bash_completes_commands_flags_and_choices(specloop):
    def ask(line):
        words = (
            f"COMP_LINE='{line}'; COMP_POINT={len(line)}; COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}"
        )
        return f'{words}; _specloop; echo "${{COMPREPLY[@]}}"\n'

    lines = ["specloop doc", "specloop verify --for", "specloop verify --format sa"]
    script = specloop("completion", "bash").out + "".join(map(ask, lines))
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["doctor", "--format", "sarif"]


def test_commands_that_only_read_load_neither_prefect_nor_a_model_sdk(odd):
    commands = ["history", "check", "drift", "lag", "requirements", "explain R1", "sql SELECT(1)", "report"]
    commands += ["export", "prune --dry-run"]
    program = (
        "import sys; from specloop.cli.main import main\n"
        "statuses = {main(command.split()) for command in sys.argv[1:]}\n"
        "print(statuses, {'prefect', 'openai', 'anthropic'} & set(sys.modules))"
    )
    said = subprocess.check_output([sys.executable, "-c", program, *commands], text=True)
    assert said.splitlines()[-1] == "{0, 1} set()"
