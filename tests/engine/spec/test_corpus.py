import json

from specloop.engine.spec.reader import parse_spec
from specloop.engine.spec.wording import words

FULLY_LISTED = ("kiro", "openspec", "gherkin")


def test_real_specs(corpus):
    manifest = json.loads((corpus / "specs/manifest.json").read_text(encoding="utf-8"))
    assert manifest
    for entry in manifest:
        spec = parse_spec(entry["file"], (corpus / "specs" / entry["file"]).read_bytes())
        by_line = {each.line: each for each in spec.requirements}
        assert by_line, entry["file"]
        for wanted in entry["must_find"]:
            requirement = by_line[wanted["line"]]
            assert requirement.id == (wanted["id"] or requirement.id)
            assert requirement.text.replace("`", "").startswith(wanted["starts_with"])
        if entry["format"] in FULLY_LISTED:
            assert len(spec.requirements) == len(entry["must_find"])
        for requirement in spec.requirements:
            assert set(words(requirement.text)) <= set(words(requirement.source))


def test_tasks(corpus):
    paths = sorted(corpus.glob("tasks/*/spec.md"))
    assert paths
    for path in paths:
        spec = parse_spec("spec.md", path.read_bytes())
        rules = range(1, spec.text.count("- **R") + 1)
        assert [each.id for each in spec.requirements] == [f"R{number}" for number in rules]
        assert sum(e.text.count(">>>") for r in spec.requirements for e in r.examples) == spec.text.count(
            ">>>"
        )
        assert spec.interface and spec.settings.targets == [f"{path.parent.name}.py"]
