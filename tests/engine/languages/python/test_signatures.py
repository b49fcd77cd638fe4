import ast

from specloop.engine.languages.python.generated import content_digest, fault_in, without_tests
from specloop.engine.languages.python.signatures import stubs
from specloop.engine.languages.python.splice import splice

SOURCE = '''
"""LEAK"""
import leak_module

LEAK_LIMIT = 9001
Money = int | Decimal
table = {"LEAK": 9001}
app = Flask("LEAK")


class Colour(Enum):
    RED = "LEAK"


class _Base:
    def shared(self, by=9001): return "LEAK"


@dataclass(order=LEAK)
class Order(_Base, namedtuple("LEAK", "a", defaults=[9001])):
    """LEAK"""
    LEAK_RATE = 9001
    total: Annotated[Money, Field(9001, description="LEAK")] = 9001
    _leak: int = 0

    def __init__(self, kind: Literal["gift"] = "LEAK", /, *rest: "Order", flag: bool = LEAK, **more):
        self.lines = ["LEAK"]  # LEAK
        self._leak = 1

    @property
    def size(self) -> conint(le=9001): ...

    def _leak_method(self): ...


@lru_cache(maxsize=9001)
@app.route("/orders", methods=["POST"], defaults={"LEAK": 1})
async def place(order: "LEAK LEAK", key=lambda: "LEAK"): ...


def main(argv):
    parser.add_argument("--top", default=9001, help="LEAK")


def _leak_helper(): ...
'''


def test_stubs_hold_the_public_face_and_nothing_else():
    shown = "\n".join(stubs(ast.parse(SOURCE), ()).values())
    assert "leak" not in shown.lower()
    assert "9001" not in shown
    for line in (
        "    RED = ...",
        "    lines: ...",
        "    total: Money = ...",
        "Money = int | Decimal",
        "    def shared(self, by=...): ...",
        "    def __init__(self, kind: Literal['gift'] = ..., /, *rest: Order, flag: bool = ..., **more): ...",
        "@app.route('/orders', methods=['POST'])",
        "    # parser.add_argument('--top')",
    ):
        assert line in shown.splitlines()


def test_a_constant_that_the_spec_names_is_shown_without_its_value():
    assert stubs(ast.parse("LIMIT = 5\nOTHER = 6"), {"LIMIT"}) == {"LIMIT": "LIMIT = ..."}


def test_splice_replaces_only_the_named_definitions():
    original = "import functools\n\n@functools.cache\ndef a():\n    return 1\n\ndef b():\n    return a()\n"
    replacement = "from __future__ import annotations\nimport math\ndef _two():\n    return math.ceil(1.5)\ndef a():\n    return _two()"
    names = {}
    exec(splice(original, ["a"], replacement), names)
    assert names["b"]() == 2
    assert not hasattr(names["a"], "cache_info")


def test_unsound_tests_are_cut_with_their_decorators():
    source = "import x\n\n\n@x.mark\ndef test_a():\n    pass\n\n\ndef test_b():\n    pass\n"
    assert without_tests(source, {"test_a"}) == "import x\n\n\ndef test_b():\n    pass\n"


def test_a_formatter_does_not_change_a_files_digest_but_an_edit_does():
    digest = content_digest("def test_a():\n    assert f('x', 0)\n")
    assert digest == content_digest('def test_a():\r\n\r\n  assert f(\r\n    "x",\r\n    0,\r\n  )\r\n')
    assert digest != content_digest("def test_a():\n    assert f('x', False)\n")
    assert digest != content_digest("def test_a():\n    assert f('x', 0)  # mine\n")


def test_generated_tests_may_not_reach_behind_the_interface():
    def fault(line):
        return fault_in(f"def test_a():\n    {line}\n", ["shop.cart"])

    assert fault("patch('time.time')") is None
    assert "patches shop.cart.total" in fault("patch('shop.cart.total')")
    assert "inspects" in fault("inspect.getsource(total)")
    assert "private" in fault("from shop.cart import _total")
    assert "skips" in fault("pytest.skip()")
