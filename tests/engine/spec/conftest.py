import textwrap

import pytest
from specloop.engine.spec.reader import parse_spec


@pytest.fixture
def read():
    """Parses a spec written as an indented string."""

    def read(text, path="spec.md", settings=None):
        return parse_spec(path, textwrap.dedent(text).lstrip("\n").encode(), settings)

    return read


@pytest.fixture
def found(read):
    """A spec's requirements as {id: text}."""
    return lambda text, path="spec.md": {each.id: each.text for each in read(text, path).requirements}


@pytest.fixture
def tree(tmp_path):
    """Writes {path: text} under a new folder, and returns it."""

    def tree(files):
        root = tmp_path / "shop"
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return root

    return tree
