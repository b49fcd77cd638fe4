"""A small project, a scripted model for it on loopback, and one Prefect server for all the runs.

Only the model's answers are scripted: they arrive through the real SDK, and all else runs for real.
"""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from specloop.engine.base.records import digest
from specloop.engine.base.settings import ROLES
from specloop.flows.server import temporary_server
from specloop.storage import database
from specloop.storage.page import write_page

RULES = {
    "R1": "The fee is 30 cents for each day after the first 2.",
    "R2": "The fee is never more than 500 cents.",
    "R3": "A negative number of days raises `ValueError`.",
}
SPEC = "---\ntargets: [fees.py]\n---\n# Late fees\n\n" + "".join(
    f"- **{k}**: {v}\n" for k, v in RULES.items()
)

CODE = """\
def fee(days: int) -> int:
    if days < 0:
        raise ValueError("the project's words")
    return min(max(days - 2, 0) * 30, 500)
"""
ALTERNATIVE = """\
def fee(days):
    if days < 0:
        raise ValueError({message!r})
    charged = max(days - 2, 0)
    return min(charged * 30, 500)
"""
HEAD = "import pytest\n\nfrom fees import fee\n\n\n"
TESTS = {
    "R1": "@pytest.mark.parametrize('days, cents', [(0, 0), (2, 0), (3, 30), (4, 60), (5, 90), (7, 150)])\n"
    "def test_daily_rate(days, cents):\n    assert fee(days) == cents\n",
    "R2": "def test_cap():\n    assert fee(19) == 500\n    assert fee(400) == 500\n",
    "R3": "def test_negative():\n    with pytest.raises(ValueError):\n        fee(-1)\n",
}
# find, replace, and the days that show it; one list for each draw
MUTANTS = {
    "R1": [[("days - 2", "days - 1", 3)], [("* 30", "* 31", 4)]],
    "R2": [[(", 500)", ", 510)", 19)], [(", 500)", ", 9000)", 50)]],
    "R3": [[("days < 0", "days < -1", -1)], [("raise ValueError", "raise KeyError", -1)]],
}


def truth(days):
    return "raises ValueError" if days < 0 else str(min(max(days - 2, 0) * 30, 500))


def rule_for(days):
    return "R3" if days < 0 else "R2" if days > 18 else "R1"


def is_true(days, result):
    return result.partition("(")[0] == truth(days)


class Script:
    """Answers as an able model would, until a test replaces some part."""

    def __init__(self):
        self.requests = []
        self.drafts = {label: [HEAD + source] for label, source in TESTS.items()}
        self.mutants = dict(MUTANTS)
        self.alternatives = [
            ALTERNATIVE.format(message=words) for words in ("Days cannot be negative.", "no")
        ]
        self.generator = ""
        self.on_differences = {"ruling": "left_open"}
        self.relies_on = {}
        self.readings = {}
        """By id: what the reader says besides that the code is in `fee`."""
        self.contradictions = []
        self.objection = ""
        self.before_answering = lambda role, text: None

    def asked(self, role):
        return [text for each, text in self.requests if each == role]

    def answer(self, role, messages):
        system, request = messages[0]["content"], messages[1]["content"]
        self.requests.append((role, "\n".join(each["content"] for each in messages)))
        self.before_answering(role, request)
        wordings = dict(re.findall(r'<requirement id="(.+?)">\n.*?\*\*: (.*)', request))
        label, wording = next(iter(wordings.items()), (None, None))
        asked = SimpleNamespace(system=system, text=request, id=label, wording=wording, wordings=wordings)
        return json.dumps(getattr(self, role)(asked))

    def reader(self, asked):
        if "<failure " in asked.text:
            numbers = range(1, asked.text.count("<failure ") + 1)
            return {"failures": [{"number": n, "objection": self.objection} for n in numbers]}
        if "<probe " in asked.text:
            return {"probes": []}
        usual = {"kind": "behaviour", "note": "", "targets": ["fees.py::fee"], "helpers": []}
        usual |= {"tests": [], "suspicions": []}
        labels = re.search("Read these requirements: (.*)", asked.text)[1].split(", ")
        entries = [usual | {"id": label} | self.readings.get(label, {}) for label in labels]
        return {"requirements": entries, "contradictions": self.contradictions, "wanted": []}

    def on_probes(self, asked):
        """Rules truly on each probe that returns one fee."""
        probes = re.findall(r"(?s)<probe .*?fee\((-?\d+)\).*?observe\(\) (?:returned )?(.*?)\n", asked.text)
        for number, (days, result) in enumerate(probes, 1):
            rule, right = rule_for(int(days)), truth(int(days))
            check = (
                "with pytest.raises(ValueError):\n        observe()"
                if rule == "R3"
                else f"assert observe() == {right}"
            )
            yield (
                {
                    "number": number,
                    "explanation": "By the spec.",
                    "ruling": "allowed" if is_true(int(days), result) else "violation",
                    "proposed_sentence": "",
                    "test": f"def test_fee():\n    {check}",
                },
                {"requirement": rule, "quote": RULES[rule], "expected": right},
            )

    def splitter(self, asked):
        return {
            "requirements": [
                {"id": label, "clauses": [{"text": words, "quote": words}], "untestable": None}
                for label, words in asked.wordings.items()
            ]
        }

    def tester(self, asked):
        if "<tests>" not in asked.text:
            contract = {"preconditions": [], "postconditions": [], "unchecked": [], "relies_on": []}
            tests = [contract | {"id": label, "tests": self.drafts[label][0]} for label in asked.wordings]
            return {"shared": "", "requirements": tests, "generator": self.generator}
        edits = []
        for label, old in zip(
            asked.wordings, re.findall(r"(?s)<tests>(.*?)</tests>", asked.text), strict=True
        ):
            drafts = self.drafts[label]
            number = max(
                n for n, each in enumerate(drafts) if not n or each.removeprefix(HEAD).strip() in old
            )
            new = drafts[min(number + 1, len(drafts) - 1)]
            removed = [name for name in re.findall(r"def (test\w+)", old) if f"def {name}(" not in new]
            edits.append({"id": label, "changed": new, "removed": removed})
        return {"requirements": edits}

    def critic(self, asked):
        if "<probe " in asked.text:
            return {"reviews": [each | {"test": ""} for each, _ in self.on_probes(asked)]}
        files = re.findall(r"<tests>(.*?)</tests>", asked.text, re.DOTALL)
        return {
            "remarks": [
                {"requirement": label, "test": name, "quote": words, "objection": None}
                | {"relies_on": self.relies_on.get(label, [])}
                for (label, words), source in zip(asked.wordings.items(), files, strict=True)
                for name in re.findall(r"def (test\w+)", source)
            ]
        }

    def alternative(self, asked):
        return {"files": [{"path": "fees.py", "source": self.alternatives["unusual" in asked.text]}]}

    def mutator(self, asked):
        return {
            "shared": "from fees import fee",
            "mutants": [
                {"requirement": label, "clause": 1, "description": f"{find} became {replace}"}
                | {"path": "fees.py", "find": find, "replace": replace}
                | {"witness": f"def observe():\n    return fee({days})"}
                for label in asked.wordings
                for find, replace, days in self.mutants[label]["tried already" in asked.text]
            ],
        }

    def judge(self, asked):
        if "overdue(loans)" in asked.system:
            breaks = [True, False, False, True, False, True]
            return {
                "rulings": [self.ruling(n, each, "never more than 500") for n, each in enumerate(breaks, 1)]
            }
        if "<probe " in asked.text:
            return {"rulings": [each | more for each, more in self.on_probes(asked)]}
        if "<difference " in asked.text:
            numbers = re.findall(r'<difference number="(\d+)" requirement="(.*)"', asked.text)
            return {
                "rulings": [
                    self.ruling(int(n), False, asked.wordings[label]) | self.on_differences
                    for n, label in numbers
                ]
            }
        if "<case " in asked.text:
            cases = re.findall(
                r'requirement="(.*)">(?s:.*?)fee\((-?\d+)\)\n\nfirst: (.*)\nsecond: (.*)', asked.text
            )
            return {
                "cases": [
                    self.opinion(n, *case, asked.wordings[label]) for n, (label, *case) in enumerate(cases, 1)
                ]
            }
        disputes = re.findall(r"<dispute .*?</dispute>", asked.text, re.DOTALL)
        return {"rulings": [self.rule(number, text) for number, text in enumerate(disputes, 1)]}

    def rule(self, number, dispute):
        if "fee(days=" not in dispute:  # it used a name that is not in the interface
            return self.ruling(number, False, "")
        days, result = (
            re.findall(r"fee\(days=(-?\d+)\)", dispute)[-1],
            re.search("code gave: (.*)", dispute)[1],
        )
        rule = rule_for(int(days))
        is_about_wording = "str(" in dispute
        return self.ruling(number, not is_about_wording and not is_true(int(days), result), RULES[rule])

    def ruling(self, number, breaks, quote):
        ruling = "code_breaks_spec" if breaks else "test_too_strict"
        explanation = "The spec forbids it." if breaks else "The spec allows it."
        return {
            "number": number,
            "explanation": explanation,
            "ruling": ruling,
            "quote": quote,
            "proposed_sentence": "",
        }

    def opinion(self, number, days, first, second, quote):
        first, second = ("allowed" if is_true(int(days), each) else "violation" for each in (first, second))
        return {"number": number, "explanation": "", "first": first, "second": second, "quote": quote}


@pytest.fixture
def script():
    script = Script()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            delta = {"content": script.answer(request["model"], request["messages"])}
            if delta["content"] == "null":  # a role that returns None refuses
                delta = {"refusal": "Not this one."}
            usage = {"prompt_tokens": 2000, "completion_tokens": 1000}
            chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}], "usage": usage}
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        script.flags = ["--base-url", f"http://127.0.0.1:{server.server_port}/v1"]
        script.flags += [f"--role-model={role}=openai-chat:{role}" for role in ROLES]
        yield script
        server.shutdown()


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    with temporary_server(tmp_path_factory.mktemp("prefect")) as url:
        yield url


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    """One home, so that pytest is installed once. Projects share nothing else in it."""
    home = tmp_path_factory.mktemp("home")
    yield home
    # Whatever the runs left on record, the report must be able to show it.
    if (home / database.DATABASE_FILE).exists() and database.query(home, "FROM runs LIMIT 1").rows:
        write_page(home, home / "report.html", [])


class Project:
    def __init__(self, root, home, server_url, capsys):
        self.root, self.home, self.server_url, self._capsys = root, home, server_url, capsys

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        self.write({name: text.replace(old, new)})

    def call(self, *arguments):
        from specloop.cli.main import main

        self._capsys.readouterr()
        status = main([str(each) for each in arguments])
        out, err = self._capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    def run(self, command, *flags):
        done = self.call(command, self.root, "--json", *flags)
        assert done.out, done.err
        report = json.loads(done.out)
        by_id = {each["id"]: each for each in report["requirements"]}
        verdicts = {label: each["reason"] or each["verdict"] for label, each in by_id.items()}
        return SimpleNamespace(**report, exit=done.status, by_id=by_id, verdicts=verdicts, err=done.err)

    def verify(self, *flags):
        return self.run("verify", *flags)

    def sql(self, query):
        return json.loads(self.call("sql", query, "--format", "json").out)

    def start(self, *arguments):
        command = [Path(sys.executable).with_name("specloop"), *map(str, arguments)]
        return subprocess.Popen(command, env=os.environ | {"PREFECT_API_URL": self.server_url})


@pytest.fixture
def empty_project(tmp_path, shared_home, server_url, monkeypatch, capsys):
    for name in [each for each in os.environ if re.match("SPECLOOP_(?!DOCKER)|ANTHROPIC_|OPENAI_", each)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SPECLOOP_HOME", str(shared_home))
    from prefect.settings import PREFECT_API_URL, temporary_settings

    (tmp_path / "project").mkdir()
    with temporary_settings({PREFECT_API_URL: server_url}):
        yield Project(tmp_path / "project", shared_home, server_url, capsys)


@pytest.fixture
def project(empty_project):
    empty_project.write({"spec.md": SPEC, "fees.py": CODE})
    return empty_project


@pytest.fixture
def one_rule(project):
    """Keeps a single rule of the spec, for the tests that need no more."""

    def keep(label):
        for other in set(RULES) - {label}:
            project.edit("spec.md", f"- **{other}**: {RULES[other]}\n", "")
        return project

    return keep


@pytest.fixture
def shared_trials(project, shared_home):
    """A sandbox run that an earlier test made, on the same files, is not made again."""
    (shared_home / "trials").mkdir(exist_ok=True)
    own = shared_home / "cache" / "projects" / digest(str(project.root))[:16]
    own.mkdir(parents=True)
    (own / "trials").symlink_to(shared_home / "trials")
