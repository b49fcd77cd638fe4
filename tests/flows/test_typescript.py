"""The whole method on TypeScript, and on a project in two languages. Only the model's answers are scripted."""

import json
import re
import subprocess

import pytest

from tests.flows.conftest import CODE, RULES, SPEC, Script, rule_for, truth
from tests.node_projects import PROJECTS

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("needs_node")]

FEES = """\
const CAP = 500;

export function fee(days) {
  if (days < 0) throw new RangeError("the project's words");
  return Math.min(Math.max(days - 2, 0) * 30, CAP);
}
"""
OTHER_FEES = """\
export function fee(days) {
  if (days < 0) throw new RangeError("%s");
  const CAP = 500;
  return Math.min(days > 2 ? (days - 2) * 30 : 0, CAP);
}
"""
TESTS = {
    "R1": 'test.each([[0, 0], [2, 0], [3, 30], [4, 60]])("charges for %i days", (days, cents) => {\n'
    "  expect(fee(days)).toBe(cents);\n});",
    "R2": 'test("stops at the cap", () => {\n  expect(fee(19)).toBe(500);\n  expect(fee(400)).toBe(500);\n});',
    "R3": 'test("refuses negative days", () => {\n  expect(() => fee(-1)).toThrow(RangeError);\n});',
}
MUTANTS = {
    "R1": [("days - 2", "days - 1", 3), ("* 30", "* 31", 4)],
    "R2": [("= 500", "= 510", 19), ("= 500", "= 9000", 50)],
    "R3": [("days < 0", "days < -1", -1), ("new RangeError", "new TypeError", -1)],
}


def in_javascript(words):
    return words.replace("ValueError", "RangeError")


class NodeScript(Script):
    """Answers in the language that it is asked in."""

    path = "src/fees.ts"

    def written(self, source):
        """As the project writes its modules."""
        is_commonjs = self.path.endswith(".js")
        return source.replace("export ", "") + "module.exports = { fee };\n" if is_commonjs else source

    def probe(self, days):
        return f'import {{ fee }} from "./{self.path}";\nfunction observe() {{\n  return fee({days});\n}}'

    def suspicion(self, days):
        line = "return Math.min(Math.max(days - 2, 0) * 30, CAP);"
        return {
            "cause": "Too high.",
            "function": f"{self.path}::fee",
            "line": line,
            "probe": self.probe(days),
        }

    def on_probes(self, asked):
        for ruling, more in super().on_probes(asked):
            test = f'test("keeps the cap", async () => {{\n  expect(await observe()).toBe({more["expected"]});\n}});'
            yield ruling | ({"test": test} if "function observe" in asked.text else {}), more

    def tester(self, asked):
        if not (module := re.search("// module (.*)", asked.text)):
            return super().tester(asked)
        contract = {"preconditions": [], "postconditions": [], "unchecked": [], "relies_on": []}
        tests = [contract | {"id": label, "tests": TESTS[label]} for label in asked.wordings]
        return {"shared": f'import {{ fee }} from "{module[1]}";', "requirements": tests, "generator": ""}

    def critic(self, asked):
        if "// module" not in asked.text:
            return super().critic(asked)
        usual = {"objection": None, "relies_on": []}
        titles = {label: re.search('"(.*?)"', source)[1] for label, source in TESTS.items()}
        remarks = [
            {"requirement": it, "test": titles[it], "quote": words} for it, words in asked.wordings.items()
        ]
        return {"remarks": [usual | each for each in remarks]}

    def alternative(self, asked):
        if "// module" not in asked.text:
            return super().alternative(asked)
        source = OTHER_FEES % ("no" if "unusual" in asked.text else "Days cannot be negative.")
        return {"files": [{"path": self.path, "source": self.written(source)}]}

    def mutator(self, asked):
        if self.path not in asked.text:
            return super().mutator(asked)
        return {
            "shared": "",
            "mutants": [
                {"requirement": label, "clause": 1, "description": f"{find} became {replace}"}
                | {"path": self.path, "find": find, "replace": replace, "witness": self.probe(days)}
                for label in asked.wordings
                for find, replace, days in [MUTANTS[label]["tried already" in asked.text]]
            ],
        }

    def judge(self, asked):
        asked.text = (
            re.sub(r"(fee\(-?\d+\));\n}", r"\1", asked.text) if "<case " in asked.text else asked.text
        )
        asked.text = asked.text.replace("raises RangeError", "raises ValueError")
        return super().judge(asked)

    def rule(self, number, dispute):
        days, result = (
            int(re.findall(r"fee\((?:days=)?(-?\d+)\)", dispute)[-1]),
            re.search("gave: (.*)", dispute)[1],
        )
        return self.ruling(number, result != truth(days), RULES[rule_for(days)])


@pytest.fixture
def script(script):
    script.__class__ = NodeScript
    return script


@pytest.mark.parametrize(
    ("runner", "path", "generated"),
    [("vitest", "src/fees.ts", "tests/spec/r2.test.ts"), ("jest", "src/fees.js", "tests/spec/r2.test.js")],
)
def test_find_prove_catch_a_planted_bug_and_mend_it(empty_project, script, runner, path, generated):
    project, script.path = empty_project, path
    spec = in_javascript(SPEC).replace("targets: [fees.py]", "status: active")
    project.write(PROJECTS[runner] | {"spec.md": spec, path: script.written(FEES.replace("500", "501"))})
    script.readings = {label: {"targets": [f"{path}::fee"]} for label in RULES}
    script.readings["R2"]["suspicions"] = [script.suspicion(40), script.suspicion(3)]

    found = project.verify("--depth", "find", *script.flags)
    assert found.verdicts == {"R1": "no_test", "R2": "violated", "R3": "no_test"}
    violation = found.by_id["R2"]["violation"]
    assert [violation[key] for key in ("input", "expected", "actual")] == ["fee(40)", "500", "501"]
    assert (violation["line"]["path"], violation["line"]["number"]) == (path, 5)

    project.edit(path, "501", "500")
    assert project.verify(*script.flags).verdicts == dict.fromkeys(RULES, "verified")
    assert (project.root / generated).read_text().startswith('// Written by specloop for ["spec.md", "R2"')
    blind = "".join(text for role in ("tester", "alternative", "critic") for text in script.asked(role))
    assert not re.search("Math.max|the project's words|pytest|Python", blind)
    assert project.call("check", project.root).status == 0

    project.edit(path, "days - 2", "days - 1")
    planted = project.verify("--model", "none")
    assert (planted.model_calls, planted.verdicts["R1"], planted.verdicts["R3"]) == (
        0,
        "violated",
        "verified",
    )
    assert [planted.by_id["R1"]["violation"][key] for key in ("expected", "actual")] == ["0", "30"]

    mend = f"sed -i 's/days - 1/days - 2/' {path}"
    mended = project.run("implement", "--model", "none", "--apply", "--agent-command", mend)
    assert (mended.status, mended.verdicts) == ("success", dict.fromkeys(RULES, "verified"))

    subprocess.run(["npm", "install", "--ignore-scripts", "--no-audit"], cwd=project.root, check=True)
    command = [f"node_modules/.bin/{runner}", *["run", "--reporter=json"] * (runner == "vitest")]
    plain = subprocess.run(
        [*command, *["--json"] * (runner == "jest")], cwd=project.root, capture_output=True
    )
    assert (plain.returncode, json.loads(plain.stdout)["numPassedTests"]) == (0, 7)


def test_each_requirement_is_read_and_proved_in_the_language_of_its_code(empty_project, script):
    project, script.path = empty_project, "web/src/fees.ts"
    spec = in_javascript(SPEC).replace("[fees.py]", "[fees.py, web/src]")
    project.write(
        {"spec.md": spec, "fees.py": CODE.replace("* 30", "* 31"), script.path: FEES.replace("500", "501")}
    )
    project.write({f"web/{name}": text for name, text in PROJECTS["vitest"].items()})
    script.readings = {label: {"targets": [f"{script.path}::fee"]} for label in ("R2", "R3")}
    script.readings["R2"]["suspicions"] = [script.suspicion(40)]
    probe = "from fees import fee\ndef observe():\n    return fee(4)"
    script.readings["R1"] = {
        "suspicions": [{"cause": "31", "function": "fees.py::fee", "line": "", "probe": probe}]
    }

    found = project.verify("--depth", "find", *script.flags)
    assert found.verdicts == {"R1": "violated", "R2": "violated", "R3": "no_test"}
    assert all(f"A probe is {name} source" in script.asked("reader")[0] for name in ("Python", "TypeScript"))

    project.edit("fees.py", "* 31", "* 30")
    project.edit(script.path, "501", "500")
    assert project.verify(*script.flags).verdicts == dict.fromkeys(RULES, "verified")
    written = {each.relative_to(project.root).as_posix() for each in project.root.glob("**/spec/*")}
    assert {each for each in written if "found" not in each} == {
        "tests/spec/test_r1.py",
        "web/tests/spec/r2.test.ts",
        "web/tests/spec/r3.test.ts",
    }
    assert project.verify("--model", "none").verdicts == dict.fromkeys(RULES, "verified")


def test_generated_tests_can_be_taken_over_and_verify_no_stand_in(empty_project, script):
    project, generated = empty_project, "tests/spec/r2.test.ts"
    spec = f"---\ntargets: [{script.path}]\n---\n# Late fees\n\n- **R2**: {RULES['R2']}\n"
    project.write(PROJECTS["vitest"] | {"spec.md": spec, script.path: FEES})
    script.readings = {"R2": {"targets": [f"{script.path}::fee"]}}
    assert project.verify(*script.flags).verdicts == {"R2": "verified"}

    added = 'test("stays there", () => {\n  expect(fee(99)).toBe(500);\n});\n'
    project.write({generated: f"{(project.root / generated).read_text()}\n{added}"})
    assert project.call("ack", "--path", project.root, "--test", generated).status == 0
    assert project.call("check", project.root).status == 0
    assert project.verify("--model", "none").verdicts["R2"] in ("passing", "verified")
    assert added in (project.root / generated).read_text()

    mock = 'import { vi } from "vitest";\nvi.mock("./src/fees.ts", () => ({ fee: () => 500 }));\n'
    project.write(
        {"vitest.config.ts": 'export default { test: { setupFiles: ["./mock.ts"] } };', "mock.ts": mock}
    )
    project.edit(script.path, "days < 0", "true")
    assert project.verify("--model", "none").verdicts["R2"] not in ("passing", "verified")
