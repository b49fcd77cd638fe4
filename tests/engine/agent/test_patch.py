import shutil
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st
from specloop.engine.agent.patch import apply_changes, unified_diff

TEXT = st.text(["a", "é", "-", " ", "\n", "\r", "\f", "\u2028", "\\"], min_size=1, max_size=12)
FILES = st.dictionaries(st.sampled_from(["a.py", "pkg/b c.py", "pkg/deep/ü.py"]), TEXT)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in folder.rglob("*.py")}


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(FILES, FILES)
def test_git_apply_and_apply_both_give_the_agents_files(tmp_path_factory, before, after):
    base = tmp_path_factory.mktemp("patch")
    (base / "tree").mkdir()
    for path, text in before.items():
        (base / "tree" / path).parent.mkdir(parents=True, exist_ok=True)
        (base / "tree" / path).write_bytes(text.encode())
    changes = {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}
    by_git, by_specloop = (shutil.copytree(base / "tree", base / name) for name in ("git", "specloop"))

    patch = unified_diff(base / "tree", changes).encode()
    subprocess.run(
        ["git", "apply", "--allow-empty", "--whitespace=nowarn"], input=patch, cwd=by_git, check=True
    )
    apply_changes(by_specloop, base / "tree", changes)

    assert contents(by_git) == contents(by_specloop) == after
