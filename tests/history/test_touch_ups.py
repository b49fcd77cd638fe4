"""A small edit is read without the rest of its file. It must give what a reading of the whole file gives."""

import os
import random
import shutil
from pathlib import Path

import pytest
from specloop.engine.citations.python import read_tests
from specloop.engine.citations.touch_up import touched_up
from specloop.engine.history import relink, threads
from specloop.engine.history.blobs import WORTH_STREAMING
from specloop.engine.history.ledger import Ledger
from specloop.engine.history.memo import Memo
from specloop.engine.history.sources import Sources
from specloop.engine.history.timeline import open_timeline
from specloop.engine.spec.project import load_project
from specloop.engine.spec.records import ProjectSettings

EDITS = int(os.environ.get("SPECLOOP_TOUCH_UPS", "25"))
WORDS = [
    "not",
    "MUST",
    "shall",
    "35%",
    "1.5",
    "days",
    "FR-009",
    "criteria",
    "notes",
    "example",
    "deprecated",
    "x,",
    "end.",
    "**bold**",
    "`code",
    "```",
    "<!--",
    "-->",
    "|",
    "[@test](./t.py)",
    "[NEEDS",
    "CLARIFICATION]",
    "(aside):",
    "~~",
    ":",
    "-",
    "#",
    "1.",
    ">>>",
    "Requirement",
]
LINES = [
    "    assert 1",
    "    # Validates: FR-7",
    "# R2",
    '    """FR-3"""',
    '    x = """',
    "",
    "    (",
    "x = 1",
]
LINES += ["def test_new():", "@pytest.mark.requirement('R1')", "    def inner(): pass", "    # TODO R4"]
OWN_SPECS = sorted(Path(__file__).parents[2].glob("specs/*.md"))


def with_a_word_edited(lines, among, chance):
    number = chance.choice(among) - 1
    words = lines[number].split(" ")
    at = chance.randrange(len(words) + 1)
    words[at : at + chance.randrange(3)] = chance.sample(
        WORDS[: chance.choice([12, 99])], chance.randrange(3)
    )
    return "\n".join([*lines[:number], " ".join(words), *lines[number + 1 :]])


def shortcuts_taken(path, text, memo):
    def sources(**blobs):
        made = Sources(None, Memo(memo), ProjectSettings())
        made.on_disk = {name: content.encode() for name, content in blobs.items()}
        return made

    chance, quick, taken = random.Random(path), sources(old=text), 0
    among = [line for first, last in quick.spec(path, "old").lines for line in range(first, last + 1)]
    for _ in range(EDITS):
        new = with_a_word_edited(text.split("\n"), among, chance)
        quick.on_disk[new] = new.encode()
        if quick.touched_up(path, "old", new):
            taken += 1
            in_full = sources(new=new).spec(path, "new")
            assert quick.spec(path, new)[1:] == in_full[1:], set(new.split("\n")) - set(text.split("\n"))
    return taken


def test_edits_of_the_projects_own_specs(tmp_path):
    taken = [shortcuts_taken(each.name, each.read_text(), tmp_path / "memo") for each in OWN_SPECS]
    assert sum(taken) > EDITS


def test_edits_of_real_specs(corpus, tmp_path):
    files = [each for each in sorted((corpus / "specs").rglob("*.md")) if each.name != "README.md"]
    names = [f".kiro/{each.name}" if "kiro" in str(each) else each.name for each in files]
    texts = [each.read_text(encoding="utf-8") for each in files]
    assert sum(shortcuts_taken(*each, tmp_path / "memo") for each in zip(names, texts, strict=True)) > EDITS


@pytest.mark.parametrize("name", ["test_lag.py", "test_citations.py"])
def test_edits_of_test_files(name):
    chance, source = random.Random(name), Path(__file__).with_name(name).read_text()
    old, file, taken = source.split("\n"), read_tests(source.encode()), 0
    for _ in range(EDITS * 3):
        new, at = list(old), chance.randrange(len(old))
        new[at : at + chance.randrange(3)] = chance.sample(LINES, chance.randrange(3))
        if found := touched_up(file, old, new):
            taken += 1
            assert found == read_tests("\n".join(new).encode()), new[at - 3 : at + 4]
    assert taken > EDITS / 4


@pytest.mark.parametrize("is_kiro", [False, True])
def test_a_history_of_small_edits_is_the_same_with_no_shortcut(repo, rules, monkeypatch, is_kiro):
    chance, limits, seen = random.Random(1), dict.fromkeys(rules, 10), dict.fromkeys(rules, 0)
    for serial in range(WORTH_STREAMING + 10):
        label = chance.choice(list(rules))
        if chance.random() < 0.5:
            limits[label] = chance.choice([10, 11, 12])
        else:
            seen[label] = serial
        texts = {label: f"{text[:-1]} for {limits[label]} days." for label, text in rules.items()}
        cited = [f"Requirements 1.{number}" for number in (1, 2, 3)] if is_kiro else list(rules)
        tests = [
            f'def test_case_{number}():\n    "{cited[number]}, UTF-8"\n    assert {value}\n\n\n'
            for number, value in enumerate(seen.values())
        ]
        spec = repo.kiro(*texts.values()) if is_kiro else repo.spec(texts)
        repo.commit(
            {".kiro/specs/a/requirements.md" if is_kiro else "spec.md": spec, "test_a.py": "".join(tests)}
        )

    def history():
        shutil.rmtree(repo.home, ignore_errors=True)
        with open_timeline(load_project(repo.root), repo.home) as timeline:
            return timeline.revisions(), timeline.state

    shortcuts = [(threads, "_after_touch_up"), (relink, "_one_relinked"), (Ledger, "_swap_links")]
    shortcuts += [(Sources, "_touched_up_tests")]
    taken = set()

    def noted(name, function):
        return lambda *given: (found := function(*given), found and taken.add(name))[0]

    for owner, name in shortcuts:
        monkeypatch.setattr(owner, name, noted(name, getattr(owner, name)))
    quick = history()
    for owner, name in shortcuts:
        monkeypatch.setattr(owner, name, lambda *given: None)

    assert len(taken) == len(shortcuts)
    assert quick == history()
