from tags import parse_tags


def test_R1_trimmed() -> None:
    assert sorted(parse_tags(" a b\t, ,c,")) == ["a b", "c"]


def test_R2_distinct() -> None:
    assert sorted(parse_tags("Go,go,C")) == ["c", "go"]
