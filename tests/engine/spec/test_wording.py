import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.base.text import decode
from specloop.engine.spec.reader import MAX_LINE_LENGTH, MAX_LINES, MAX_SPEC_BYTES, parse_spec
from specloop.engine.spec.wording import plain


@pytest.mark.parametrize(
    "text",
    [
        "a * b * c and a*b*c",
        "snake_case and other_name",
        "__init__ and __tablename__",
        "List<T> and <T>",
        "2**8 and 2**16",
        "*args, **kwargs",
        "*.py and src/**/*.md",
        '"*" or "*"',
        "table[i](x)",
        "`**a**  b` and ``c`d`` and `<!-- e -->`",
    ],
)
def test_what_only_looks_like_markup_is_kept(text):
    assert plain(text) == text


def test_markup_is_dropped():
    assert (
        plain("**A *b* c** _d_ ***e*** [f](g.md) <b>h</b> <!-- i --> j\\_k &lt;l&gt;")
        == "A b c d e f h j_k <l>"
    )


@pytest.fixture
def fingerprint(read):
    return lambda wording: read(f"- R1: {wording}").requirements[0].fingerprint


def test_fingerprints_are_pinned(fingerprint, read):
    """They are stored in users' tests and locks: a new value makes every one of those stale."""
    scenario = "### Requirement: Cap\nIt SHALL cap.\n#### Scenario: Big\n- **WHEN** big\n- **THEN** capped"
    assert [
        fingerprint("The discount MUST be `30%`."),
        fingerprint("It adds.\n  >>> add(1, 2)\n  3"),
        fingerprint("割引は30%です。"),
        read(scenario).requirements[0].wording_fingerprint,
        read("Feature: A\n Scenario: B\n  Given c", "a.feature").requirements[0].wording_fingerprint,
    ] == ["21658b4ea0057e96", "d9eb4404be971cfb", "5fd1ecb11d648b93", "3f2413b537f3250d", "20539c5db08151d3"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It must not fail.", "It **MUST NOT**\n  fail"),
        ("It must not fail.", "It __must__ _not_ `fail`."),
        ('It\'s "read-only" - always...', "It’s\u00a0“read-\n  only” – always…"),
        ("Steps:\n  1. one\n  2. two", "Steps:\n  * one\n  * two"),
        ("Up to 50. Then (a) stop.", "Up to\n  50. Then\n  (a) stop."),
        ("It is `a - b`.", "It is `a\n  - b`."),
        ("割引は30%です", "割引\n  は\n  30%です"),
        ("It adds.\n  ```\n  >>> f()\n  1\n  ```", "It adds.\n\n      >>> f()\n      1"),
    ],
)
@pytest.mark.requirement("READ-5")
def test_form_is_no_change(fingerprint, one, other):
    assert fingerprint(one) == fingerprint(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It is 30%.", "It is 35%."),
        ("It is kept.", "It is not kept."),
        ("It prints OK.", "It prints ok."),
        ('It prints "NOT FOUND".', 'It prints "not FOUND".'),
        ("It calls `__len__`.", "It calls `len`."),
        ("It calls __len__.", "It calls len."),
        ("It is a * b.", "It is a b."),
        ("It is `a  b`.", "It is `a b`."),
        ("It is x < 1.", "It is x <= 1."),
        ("It adds.\n  >>> f()\n  1", "It adds.\n  >>> f()\n  2"),
    ],
)
@pytest.mark.requirement("READ-5")
def test_meaning_is_a_change(fingerprint, one, other):
    assert fingerprint(one) != fingerprint(other)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.requirement("READ-6")
def test_files_as_people_save_them(encoding, line_end):
    text = "---\ntargets: [café.py]\n---\n- **R1**: The café’s “total” is 5 € – no more.\n"
    assert parse_spec("a.md", text.replace("\n", line_end).encode(encoding)) == parse_spec(
        "a.md", text.encode()
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("システムは、テンプレートファイルを読み込むこと。空のカートは無料です。", "cp932"),
        ("Система должна хранить заказы не менее тридцати дней после оплаты.", "cp1251"),
        ("Größe, Maße und Übergänge müssen gleich sein.", "cp1252"),
        ("Il lit «\xa0Été\xa0» pour 3\xa0€.", "cp1252"),
        ("R1,The pound’s sign is “£”.", "cp1252"),
        ("购物车为空时，运费为零。系统必须保存订单。", "gb18030"),
        pytest.param("Plain words. " * 20_000 + "A café costs 3 €.", "cp1252", id="a late accent"),
    ],
)
def test_legacy_encodings(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a\n" * (MAX_SPEC_BYTES // 2 + 1), "a.md: larger than the limit of 8 MiB"),
        (b"a\n" * (MAX_LINES + 1), "a.md: more than the limit of 200,000 lines"),
        (b"\n" + b"a" * (MAX_LINE_LENGTH + 1), "a.md:2: longer than the limit"),
        (b"PK\x03\x04\x00\x00\x00\x00word/document.xml", "a.md: not a text file"),
        (b"- R1: a\n<<<<<<< HEAD\n- R2: b\n=======\n>>>>>>> other", "a.md:2: an unresolved merge conflict"),
    ],
    ids=["size", "lines", "line", "binary", "conflict"],
)
def test_refusals(data, cause):
    with pytest.raises(InputError, match=cause):
        parse_spec("a.md", data)


def test_deep_nesting_is_read_as_text(found):
    assert found("- R1: Deep\n" + "  " + "- " * 2000 + "down")["R1"].endswith("- - down")


@pytest.mark.parametrize("name", ["{shop}_{day}_{n}.csv", "<shop>_sales_<n>.csv", "{w}*{h}*{d}"])
def test_the_marks_between_the_fields_of_a_pattern_are_no_emphasis(read, name):
    def requirement(name):
        return read(f"- **FR-1**: The export MUST be named {name} by default.").requirements[0]

    written, without = requirement(name), requirement(name.replace("_", "").replace("*", ""))
    assert written.text == f"The export MUST be named {name} by default."
    assert written.fingerprint != without.fingerprint
    assert written.wording_fingerprint == without.wording_fingerprint  # as released locks hold it


def test_a_caption_that_holds_the_number_leaves_no_mark_behind(read):
    (requirement,) = read("## Requirements\n- **1.2 Door:** It locks when the kiln is hot.").requirements
    assert (requirement.id, requirement.text) == ("1.2", "Door: It locks when the kiln is hot.")
