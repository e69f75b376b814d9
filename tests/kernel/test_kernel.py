"""The kernel against plain Python."""

import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise.kernel import kinds, native

token_lists = st.lists(st.integers(1, 2**40 - 1), unique=True, max_size=300)


def packed(tokens):
    return b"".join(token.to_bytes(5, "little") for token in tokens)


def spelled(text, cut):
    _, spans = native.scan_with_spans([(kinds.WORD, cut, b"", text)])
    return [text[start:end].lower() for _, start, end in spans]


@given(st.text("abAB1é .-'@,\n", max_size=60))
def test_words_are_those_that_a_regular_expression_finds(text):
    expected = dict.fromkeys(re.findall(r"[^\W_]+(?:[-'._@][^\W_]+)*", text.lower()))
    assert spelled(text.encode(), kinds.WORDS) == [word.encode() for word in expected]


def test_pairs_marks_pieces_grams_and_unspaced_scripts():
    assert spelled(b"Win now!!!!", kinds.WORDS | kinds.PAIRS | kinds.MARKS) == b"win|now|win now|!!!|now!!!!".split(
        b"|"
    )
    assert spelled(b"a.b; 1 May", kinds.WORDS | kinds.PIECES | kinds.UNDATED) == [b"a", b"b", b"a.b"]
    assert spelled("naïve".encode(), kinds.GRAMS) == ["naïv".encode(), "aïve".encode()]
    assert [word.decode() for word in spelled("ok会議室".encode(), kinds.WORDS)] == [
        "ok",
        "会",
        "議",
        "会議",
        "室",
        "議室",
    ]


@given(st.binary(max_size=300), st.integers(0, 255))
def test_any_bytes_give_distinct_tokens_with_spans_inside_the_text(text, cut):
    tokens, spans = native.scan_with_spans([(kinds.WORD, cut, b"name", text)])
    assert tokens == native.scan([(kinds.WORD, cut, b"name", text)])
    assert len({tokens[at : at + 5] for at in range(0, len(tokens), 5)}) == len(spans)
    assert all(0 <= start <= end <= len(text) for _, start, end in spans)


@given(st.lists(st.tuples(token_lists, st.booleans(), st.integers(0, 2**24)), max_size=8), st.integers(0, 6))
def test_the_table_counts_as_a_counter_does_and_survives_its_pages(additions, page_bits):
    table, copy, expected = native.Table(), native.Table(), Counter()
    for tokens, spam, weight in additions:
        table.add(packed(tokens), spam, 1, weight)
        expected.update({(token, spam): 1 for token in tokens} | {(token, 2 + spam): weight for token in tokens})
    seen = sorted({token for token, _ in expected})
    pages = table.dump(page_bits)
    copy.load({number: pages[number] for number in native.pages_of(packed(seen), page_bits)}, page_bits)
    counts = [tuple(expected[token, which] for which in range(4)) for token in seen]
    assert table.counts(packed(seen)) == copy.counts(packed(seen)) == counts
    assert len(table) == len(copy) == len(seen)


@given(st.lists(st.lists(st.integers(1, 400) | st.integers(1, 2**40 - 1), unique=True, max_size=200), max_size=8))
def test_a_bundle_gives_each_lesson_its_tokens_back(token_sets):
    bundle = native.pack_bundle(list(map(packed, token_sets)))
    unpacked = [
        [int.from_bytes(lesson[at : at + 5], "little") for at in range(0, len(lesson), 5)]
        for lesson in native.unpack_bundle(bundle)
    ]
    assert list(map(sorted, unpacked)) == list(map(sorted, token_sets))
    with pytest.raises(ValueError, match="bundle"):
        native.unpack_lesson(bundle[:-1], 0)


def test_a_closed_table_keeps_to_its_tokens():
    table, other = native.Table(), native.Table()
    table.add(packed([1]), False, 1, 5)
    other.add(packed([1, 3]), True, 1, 7)
    table.closed = True
    table.add(packed(range(1, 1000)), False, 1, 5)
    table.load(dict(enumerate(other.dump(0))), 0)
    assert (len(table), table.counts(packed([1, 3]))) == (1, [(2, 1, 10, 7), (0, 0, 0, 0)])


def test_distinct_tokens_are_counted_roughly():
    tokens = native.scan([(kinds.WORD, kinds.WORDS, b"", b" ".join(b"w%d" % number for number in range(500_000)))])
    assert native.about_how_many([tokens, b"", tokens[5000:]]) == pytest.approx(500_000, rel=0.2)


@pytest.mark.parametrize(("page", "lead"), [(1, b"\x11\0\0\0\0\0"), (0, b"\x11\0\0\0\0\xf0")])
def test_a_page_cannot_hold_a_token_that_no_page_would(page, lead):
    with pytest.raises(ValueError, match="damaged"):
        native.Table().load({page: lead + b"\1"}, 0)


@pytest.mark.parametrize("length", [0, 1, 200, 201])
@pytest.mark.parametrize("after", [b"", b" a", b"a", b"\n--b--"])
def test_identity_leaves_out_closing_boundaries(length, after):
    text = b"> a\r\n--%s--%s" % (b"b" * length, after)
    assert native.bare_body(text) == re.sub(rb"\n--\S{1,200}--(?!\S)", b"", text).translate(None, b"\r\n\t >")


few_bytes = st.lists(st.sampled_from([b"a" * 70, *map(int.to_bytes, b"ab \r\n\x0b\x1c\xff")])).map(b"".join)


@given(few_bytes, few_bytes, st.integers(0, 200), st.integers(0, 400))
def test_the_quick_searches_agree_with_those_of_bytes(text, other, start, stop):
    wanted = other[:3]
    assert native.find(text, wanted, start, stop) == text.find(wanted, start, stop)
    assert native.find(bytearray(text), wanted) == text.find(wanted)
    assert native.with_line_feeds(text) == text.replace(b"\r\n", b"\n")
    assert native.first_words(text, start % 9, stop) == b" ".join([b"", *text.split()[: start % 9]])[:stop]


@pytest.mark.parametrize("piece", ["i<n;", "<a", "<a/b=c"])
def test_text_is_not_read_again_for_each_of_very_many_tags_that_seem_to_begin_in_it(piece):
    source = f"<script>{piece * 20}</script><p class=a>jackpot"
    assert native.with_few_attributes(source, 64) == source
    bounded = native.with_few_attributes(f"<script>{piece * 5000}</script><p class=a>jackpot", 64)
    assert bounded.count("<") < 50 and bounded.endswith("</script><p class=a>jackpot")


def test_a_tag_within_what_only_seems_to_be_one_has_few_attributes_too():
    assert native.with_few_attributes('<!-- <a b=" --><i c d e f g">', 3) == '<!-- <a b=" --><i c d e> f g">'
