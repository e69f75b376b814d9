"""The compiled code, given any bytes. Each part of the kernel has a target, which checks it against plain Python."""

import contextlib
import math
import re

from hamwise.kernel import kinds, native
from hamwise.message.html.inline_css import SIEVE, ComputedStyle, restyle
from hamwise.message.html.page import Page


def scanner(data: bytes) -> None:
    cut, text = int.from_bytes(data[:2]), data[2:]
    tokens, spans = native.scan_with_spans([(0, cut, b"", text)])
    assert len(tokens) == kinds.TOKEN_BYTES * len(set(_each(tokens))) == kinds.TOKEN_BYTES * len(spans)
    assert len(native.spelled([(0, cut, b"", text)])) == len(spans)
    assert all(0 <= start <= end <= len(text) for _, start, end in spans)
    assert all(3 <= start <= end <= len(text) for start, end in native.find_links(text, (b"a",)))


def search(data: bytes) -> None:
    (size, start, stop), text = data[:3].ljust(3), data[3:]
    wanted = text[len(text) - size % 9 :]
    assert native.find(text, wanted, start, stop * 9) == text.find(wanted, start, stop * 9)
    assert native.with_line_feeds(text) == text.replace(b"\r\n", b"\n")
    assert native.first_words(text, start, stop) == b" ".join([b"", *text.split()[:start]])[:stop]
    assert native.bare_body(text) == re.sub(rb"\n--\S{1,200}--(?!\S)", b"", text).translate(None, b"\r\n\t >")
    lower = re.escape(wanted.lower())
    assert (
        not wanted
        or native.places(text, wanted.lower(), stop)
        == [found.start() for found in re.finditer(b"(?=%s)" % lower, text.lower())][:stop]
    )
    assert native.has_any(text, (b"ab", wanted[::-1])) == (b"ab" in text or wanted[::-1] in text)
    decoded = text.decode(errors="surrogateescape")
    assert native.beyond_ascii(decoded) == {char for char in text.decode(errors="ignore") if not char.isascii()}


def header(data: bytes) -> None:
    (start, stop, most), text = data[:3].ljust(3), data[3:]
    found = native.Header()
    assert found.split(text, start % 8, stop * 16, most)[1] <= len(text)
    fields = list(zip(found.names, found.values, strict=True))
    for name, _ in fields[:20]:
        assert found.every(name) == [value for other, value in fields if other == name]
        assert found.has(name) and found.field(name) == found.every(name)[0][:most]
    narrow = found.narrowed(list(range(0, found.size, 2)), most)
    del found
    planned, _ = narrow.planned({}, lambda name: (0, 1, name), bytes)
    assert [(name, value) for _, _, name, value in planned] == [(name, value[:most]) for name, value in fields[::2]]


def html(data: bytes) -> None:
    source = data[1:].decode(errors="surrogateescape")
    Page(source, 16 + sum(data[:1]))
    whole, cut = native.Tree(source, 1 << 26), native.Tree(source, 0)
    assert source.encode(errors="ignore").decode().endswith(cut.unparsed)
    whole.texts()
    for element in whole.elements(b"a")[:20] + cut.elements(b"")[:20]:
        assert element.tag is not None and element.text() is not None and element.attributes() is not None
        while element := element.parent:
            assert element.tag is not None


def markup(data: bytes) -> None:
    most, text = 1 + sum(data[:1]) % 4, data[1:].decode(errors="surrogateescape")
    assert native.count_tags(text) == text.count("<")
    attribute = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
    bounded = native.with_few_attributes(text, most)
    if text.count("<") <= 32:
        assert bounded == re.sub(rf"(<[A-Za-z][^\s/>]*+(?:{attribute}){{{most}}})", r"\1>", text)
    assert native.without_comments(text) == re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", text)
    winners = {}
    for name, _, rest in sorted((one.partition(":") for one in text.split(";")), key=lambda one: "!" in one[2]):
        if (value := rest.partition("!")[0].strip()) and (name.strip() == "a" or name.strip().startswith("--")):
            winners["b" if name.strip() == "a" else name.strip()] = value
    assert native.css_declarations(text, {"a": "b"}) == winners
    rules, preludes, pieces = [], [], re.split(r"([{}])", text)
    for piece, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            preludes.append(piece.rpartition(";")[2].strip())
        elif preludes:
            selectors, block = preludes.pop(), piece[: 20 * most]
            if (
                len(preludes) <= 1
                and "b" not in "".join(preludes)[: 20 * most]
                and re.search(r"--|\\|a\s*:|:[^;]{0,40}?\d\d\d", block.lower())
            ):
                rules.append((selectors, block))
    applies, matters = lambda within: "b" not in within, lambda name, is_large: is_large or name.endswith("a")
    assert native.css_rules(text, 20 * most, applies, matters) == rules
    parent = ComputedStyle()
    assert restyle(parent, SIEVE.sifted(data)) == restyle(parent, data.decode(errors="replace"))


def table(data: bytes) -> None:
    page_bits, text = sum(data[:1]) % 6, data[1:]
    tokens = native.scan([(0, kinds.GRAMS, b"", text)])
    counted, copy = native.Table(), native.Table()
    counted.reserve(native.about_how_many([tokens, text]))
    counted.add(tokens, True, 1, len(text) ** 2 % 2**32)
    counted.closed = len(text) % 3 == 0
    counted.add(text, False, 1, 1)
    with contextlib.suppress(ValueError):
        counted.load({sum(text[:1]) % 40: text[1:]}, page_bits)
    counted.subtract(tokens[: len(tokens) // 2], False, 1, 1)
    copy.load(dict(enumerate(counted.dump(page_bits))), page_bits)
    assert copy.counts(tokens) == counted.counts(tokens) == counted.part(tokens + text).counts(tokens)
    some, few = tokens[: len(tokens) // 15 * kinds.TOKEN_BYTES], native.Table()
    few.add(some, False, 0, 0)
    few.closed = True
    few.load(dict(enumerate(counted.dump(page_bits))), page_bits)
    assert few.counts(some) == counted.counts(some)
    weigher = native.Weigher([1.0] * kinds.KINDS, [kind % 3 for kind in range(kinds.KINDS)], 0.05, 800, 1.5)
    assert all(
        math.isfinite(sums.net) for sums in weigher.sums(text, counted, copy, 3, copy, [-1, 0, 0, 0], 0.5, 0.5, [])
    )


def bundle(data: bytes) -> None:
    with contextlib.suppress(ValueError):
        native.unpack_bundle(data)
    lessons = [native.scan([(0, kinds.GRAMS, b"", piece)]) for piece in data.split(b"\n")]
    packed = native.pack_bundle(lessons)
    assert [sorted(_each(tokens)) for tokens in native.unpack_bundle(packed)] == [
        sorted(_each(tokens)) for tokens in lessons
    ]
    damaged = bytearray(packed)
    for place, byte in zip(data[:4], data[4:8], strict=False):
        damaged[place * len(damaged) // 256] = byte
    for lesson in range(min(len(lessons) + 1, 8)):
        with contextlib.suppress(ValueError):
            native.unpack_lesson(bytes(damaged), lesson)
    native.pack_bundle(data.split(b"\n"))  # with repeats, zeros and broken tokens


def folders(data: bytes) -> None:
    filed, copy = (native.FolderTable([kind % 3 for kind in range(kinds.KINDS)], 4, 1.0, 0.5, 1.0) for _ in range(2))
    stored, *steps = data.split(b"\n")
    with contextlib.suppress(ValueError):
        filed.load(stored)
    for step in steps[:64]:
        (action, folder), tokens = step[:2].ljust(2), filed.select_tokens(step[2:])
        if action % 4 == 0:
            filed.subtract(tokens, folder)
        elif action % 4 == 1:
            filed.update(tokens, [(folder, (action - 128) << 24)])
        else:
            filed.add(tokens, folder)
        assert len(filed.sums(step, [1.0] * (action % 40), len(steps), folder)[0]) == action % 40
    pages = filed.dump(len(data) % 4)
    with contextlib.suppress(ValueError):  # a count that has wrapped round to zero
        for page in pages:
            copy.load(page)
        assert all(copy.lessons(token) == filed.lessons(token) for token in _each(stored) if any(token))


def _each(tokens: bytes) -> list[bytes]:
    size = kinds.TOKEN_BYTES
    return [tokens[at : at + size] for at in range(0, len(tokens) - size + 1, size)]


TARGETS = (scanner, search, header, html, markup, table, bundle, folders)
