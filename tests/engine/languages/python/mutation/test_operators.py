import ast
import subprocess
import textwrap

import pytest
from specloop.engine.audit.diffs import diff_of
from specloop.engine.languages.python.codebase import Codebase
from specloop.engine.languages.python.language import PythonCode
from specloop.engine.languages.python.mutation.edits import Source
from specloop.engine.languages.python.mutation.mutants import mutants_of
from specloop.engine.languages.python.mutation.mutator import PythonMutator
from specloop.engine.languages.python.mutation.operators import OPERATORS

EXAMPLES = [(each, before, after) for each in OPERATORS for before, after in each.examples.items()]


@pytest.mark.parametrize(
    ("operator", "before", "expected"), EXAMPLES, ids=[f"{each.name}: {text}" for each, text, _ in EXAMPLES]
)
def test_an_operator_does_what_its_examples_say(operator, before, expected):
    source, made = Source(before), []
    for node in ast.walk(ast.parse(before)):
        for edit in operator.mutate(node, source) if isinstance(node, operator.kinds) else []:
            lines = before.split("\n")
            lines[edit.line - 1] = source.edited(edit)
            made.append("\n".join(lines))
    assert made == expected
    for each in made:
        ast.parse(each)


def test_every_operator_has_an_example_that_mutates():
    assert all(any(each.examples.values()) for each in OPERATORS)


@pytest.fixture
def mutate(write):
    return lambda text, *symbols: mutants_of(
        Codebase(write({"lib.py": textwrap.dedent(text).lstrip("\n")}), ["lib.py"], ["."], {}),
        "lib.py",
        symbols,
    )


EVERY_PLACE = """
    LIMIT = 10

    @dataclass(frozen=True)
    class Cart:
        size: int = 20

        @property
        def total(self):
            return 30

        async def pay(self, tip=40):
            def inner():
                return 50

    @retry(60)
    def fetch(): ...
"""


def test_every_kind_of_place_is_mutated(mutate):
    assert [(each.symbol, each.after.strip(), each.statement) for each in mutate(EVERY_PLACE)] == [
        ("", "LIMIT = 11", (1, 1)),
        ("Cart", "@dataclass()", (3, 4)),
        ("Cart", "@dataclass(frozen=False)", (3, 4)),
        ("Cart", "size: int = 21", (5, 5)),
        ("Cart.total", "return 31", (9, 9)),
        ("Cart.pay", "async def pay(self, tip=41):", (11, 11)),
        ("Cart.pay.inner", "return 51", (13, 13)),
        ("fetch", "@retry(61)", (15, 16)),
    ]


def test_symbols_narrow_the_mutants(mutate):
    assert [each.line for each in mutate(EVERY_PLACE, "Cart.pay", "fetch", "Car")] == [11, 13, 15]


def test_what_no_test_should_pin_is_left_alone(mutate):
    assert not mutate('''
        """A docstring."""
        __all__ = ["f"]
        T = TypeVar("T", bound="A")
        if TYPE_CHECKING:
            A = 1
        def f(a: "A", b: Literal[1]) -> "A":
            """Another."""
            logger.info("%s", 1)
            c = 1  # pragma: no mutate
        if __name__ == "__main__":
            f(1, 2)
    ''')


def test_the_text_of_an_error_is_left_alone(mutate):
    assert [each.after for each in mutate("raise ValueError('too big')")] == ["pass"]


def test_text_that_reaches_only_an_error_is_left_alone(mutate):
    mutants = mutate("""
        TOO_BIG = "too big"
        def check(a):
            assert a, "empty: " + str(a + 1)
            message = "%s is wrong" % a
            message += f"{a}" + "!"
            shown = "kept"
            print(shown)
            raise ValueError(TOO_BIG, message, shown)
    """)
    assert [each.after.strip() for each in mutants] == ['shown = "XXkept"', "pass", "pass"]


def test_mutants_that_compile_to_the_same_code_are_dropped(mutate):
    # 1 ** 2 and 1 ** 3 are folded to one constant, as are 1 * 2 and a mutant before it.
    assert [each.after for each in mutate("a = 1 ** 2")] == ["a = None", "a = 1 * 2", "a = 2 ** 2"]
    assert "a = 0" not in [each.after for each in mutate("a = -0")]


@pytest.mark.parametrize(
    "content",
    [
        "def f(é,b):\n\treturn ( é<b )   # as the author has it\n".encode(),
        b"def f(a, b):\r\n    return a<b\r\n",
        b"def f(a, b):\n    return a<b",
        b"\xef\xbb\xbfc = a<b\nd = 1\n",
        "# coding: latin-1\nc = 'é'<b\n".encode("latin-1"),
    ],
    ids=["tabs", "CRLF", "no final newline", "BOM", "Latin-1"],
)
def test_a_diff_applies_however_the_file_was_saved(write, content):
    root = write({"lib.py": content})
    mutator = PythonMutator(PythonCode(root, ["lib.py"], ["."], {}))
    diff = diff_of(next(each for each in mutator.mutants("lib.py") if "<=" in each.after), mutator)
    subprocess.run(["git", "apply", "--unidiff-zero"], input=diff.encode(), cwd=root, check=True)
    assert (root / "lib.py").read_bytes() == content.replace(b"<", b"<=")


def test_ids_are_distinct_and_outlive_a_move(mutate):
    text = "def f():\n    g(1)\n    g(1)\n"
    ids = [each.id for each in mutate(text)]
    assert len(set(ids)) == len(ids) == 4
    assert [each.id for each in mutate(f"import os\n{text}")] == ids


def test_every_mutant_of_a_real_module_parses(mutate):
    with open(textwrap.__file__, "rb") as file:  # noqa: PTH123
        content = file.read()
    mutants, lines = mutate(content.decode()), content.decode().split("\n")
    assert len(mutants) > 200
    for each in mutants[::5]:
        assert lines[each.line - 1] == each.before != each.after
        assert each.statement[0] <= each.line <= each.statement[1]
        ast.parse("\n".join([*lines[: each.line - 1], each.after, *lines[each.line :]]))
