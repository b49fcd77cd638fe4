import pytest


@pytest.fixture
def texts(found):
    return lambda text, path="spec.md": list(found(text, path).values())


@pytest.mark.parametrize(
    "sentences",
    [
        ["It takes 2.5 s, e.g. On a laptop.", "`a. B` is one token.", "parse() never fails!"],
        ['It prints "Done. Bye" and stops.', "Is it slow?", "No (see Fig. 2. It is fast)."],
        ["Der Rabatt gilt z. B. am 3. Mai.", "Leere Körbe kosten nichts."],
        ["Скидка равна 30%.", "Пустая корзина бесплатна."],
        ["割引は30%です。", "「空。」のカートは無料です。"],
        ["छूट तीस प्रतिशत है।", "खाली कार्ट मुफ़्त है।"],
    ],
)
@pytest.mark.requirement("READ-3")
def test_prose_is_split_by_sentence(texts, sentences):
    assert texts(" ".join(sentences), "spec.txt") == sentences


@pytest.mark.requirement("READ-3")
def test_sentences_keep_their_own_lines_and_source(read):
    spec = read("# Sums\n\nIt adds two\nnumbers. It refuses text.\n\n    >>> add('a')\n    TypeError\n")
    assert [(each.id, each.line, each.end_line, len(each.examples)) for each in spec.requirements] == [
        ("it-adds-two-numbers", 3, 4, 0),
        ("it-refuses-text", 4, 7, 1),
    ]
    assert (spec.format, spec.requirements[0].source, spec.context) == (
        "prose",
        "It adds two\nnumbers.",
        "# Sums",
    )


def test_notes_without_full_stops_are_one_to_a_line(texts):
    lines = ["The discount is thirty percent", "An empty cart costs nothing"]
    assert texts("\n".join(lines), "spec.txt") == lines


def test_a_sentence_runs_across_a_list(texts):
    assert texts("The inputs\n\n- `1-2`\n- `1.2`\n\nall give `12`. Letters are refused.") == [
        "The inputs - `1-2` - `1.2` all give `12`.",
        "Letters are refused.",
    ]


def test_items_keep_the_words_that_govern_them(texts):
    assert texts("## Rules\nThe worker must not:\n- Upload any files\n- Enter card numbers") == [
        "The worker must not: Upload any files",
        "The worker must not: Enter card numbers",
    ]
    assert texts("## Rules\nIt rejects these:\n- Names with a space\n- Names over ten letters") == [
        "It rejects these: - Names with a space - Names over ten letters"
    ]


def test_lists_are_the_rules_and_the_rest_is_context(found):
    assert found("""
        # Cart
        Shoppers like carts.
        ## Glossary
        - A line is one kind of item.
        ## Requirements
        The cart meets these requirements:
        1. It sums its lines.
        2. It rounds down.
        ## Background jobs
        - Old carts are emptied nightly.
        ## Out of scope
        - It ships the goods.
    """) == {
        "1": "It sums its lines.",
        "2": "It rounds down.",
        "old-carts-are-emptied-nightly": "Old carts are emptied nightly.",
    }


@pytest.mark.parametrize(
    ("titles", "ids"),
    [(("1 Input", "2 Output"), ["1.1", "2.1"]), (("Input", "Output"), ["it-reads-text", "it-prints-sums"])],
)
def test_numbers_that_restart_are_not_duplicates(found, titles, ids):
    assert list(found(f"# T\n## {titles[0]}\n1. It reads text.\n## {titles[1]}\n1. It prints sums.")) == ids


def test_slugs_grow_until_they_differ(found):
    start = "The total of a cart is"
    assert list(found(f"{start} even. {start} whole. It adds. It adds.")) == [
        "the-total-of-a-cart-is-even",
        "the-total-of-a-cart-is-whole",
        "it-adds",
        "it-adds-2",
    ]


def test_rfc_text_with_a_page_break(read):
    spec = read(
        """
        1.  Terms

           The key words "MUST" and "MAY" are used as in RFC 2119.

        2.  Framing

           Frames are small.  A sender MUST mask every

        Writer                   Standards Track                   [Page 1]
        \f
        RFC 9999                     Frames                    January 2020

           frame that it sends.  This foils caches.  A peer MAY close.
        """,
        "frames.txt",
    )
    assert [(each.line, each.text) for each in spec.requirements] == [
        (7, "A sender MUST mask every frame that it sends."),
        (13, "A peer MAY close."),
    ]
    assert spec.format == "rfc2119" and "Frames are small." in spec.context


def test_tessl_links_and_targets_start_at_the_root(read):
    spec = read(
        """
        ---
        status: approved
        targets: [../src/mail/*.py]
        ---
        # Mail
        `[@test] ../tests/test_all.py`
        ## Sending
        - It sends a welcome [@test](../tests/test_mail.py#test_welcome)
        - It retries three times
          `[@test] ../tests/test_retry.py`
        - It logs each failure
        """,
        "specs/mail.spec.md",
    )
    assert [(each.text, each.test_links) for each in spec.requirements] == [
        ("It sends a welcome", ["tests/test_mail.py#test_welcome"]),
        ("It retries three times", ["tests/test_retry.py"]),
        ("It logs each failure", []),
    ]
    assert (spec.settings.targets, spec.test_links) == (["src/mail/*.py"], ["tests/test_all.py"])
