"""Which address a From field holds, and whether it was forged."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hamwise import InputError
from hamwise.message.addresses import addresses_in, parse_entry, sender_of
from hamwise.message.mime.header import top_of
from hamwise.senders import fingerprint
from hamwise.senders.authentication import authentication
from hamwise.store.reputation import accused_by

ANN = b"ann@example.org"


def sender(value):
    return sender_of(top_of(f"From: {value}\nSubject: hello\n\nText\n".encode()))


@pytest.mark.parametrize(
    "value",
    [
        "ann@example.org",
        "ANN@Example.ORG ",
        "Ann <ann@example.org>",
        "Ann\n\t< ann@example.org > ",
        '"Lee, Ann" <ann@example.org>',
        "Lee, Ann <ann@example.org>",
        '"Ann \\"<eve@evil.test>" <ann@example.org>',
        'ann@example.org (Ann (not <eve@evil.test>) \\) O"Lee)',
        "ann(home)@(at)example.org",
        '"ann"@example.org',
        "Team: ann@example.org;",
        "<@relay.test,@other.test:ann@example.org>",
        "=?utf-8?q?Lee,_Ann_(home?= <ann@example.org>",
        "Änn <ann@example.org>",
        "eve@evil.test <ann@example.org>",
    ],
)
def test_spellings_of_one_address(value):
    assert sender(value) == ANN


@pytest.mark.parametrize(
    "value",
    [
        "ann@example.org <eve@evil.test>",
        '"ann@example.org" <eve@evil.test>',
        '"<ann@example.org>" <eve@evil.test>',
        '"ann@example.org"',
        '"ann@example.org"@evil.test',
        '"Ann <ann@example.org>',
        "eve@evil.test (ann@example.org)",
        "(<ann@example.org>) eve@evil.test",
        "=?utf-8?q?ann@example.org?=",
        "=?utf-8?q?<ann@example.org>?=",
        "=?utf-8?b?YW5uQGV4YW1wbGUub3Jn?= <eve@evil.test>",
        "ann@example.org, eve@evil.test",
        "<ann@example.org> <eve@evil.test>",
        "<ann@example.org> eve@evil.test",
        "<eve@evil.test <ann@example.org>",
        "<ann@example.org>, <broken",
        "ann@example.org: eve@evil.test;",
        "ann@example.org@evil.test",
        "ann@example.org.evil.test",
        "ann@exаmple.org",
        "ann@example.org\nFrom: eve@evil.test",
        "ann@example.org" + " " * 9000 + "<eve@evil.test>",
    ],
    ids=lambda value: value[:50],
)
def test_what_only_looks_like_it(value):
    assert sender(value) != ANN


def test_international_domains_have_one_spelling():
    assert sender("Jörg <JÖRG@Bücher.example>") == "jörg@xn--bcher-kva.example".encode()
    assert parse_entry("@bu\u0308cher.example") == parse_entry("@XN--bcher-kva.example")
    assert parse_entry("@faß.example") != parse_entry("@fass.example")
    assert parse_entry("Zoë <Zoe@bücher.example>") == parse_entry("zoe@xn--bcher-kva.example")


def test_a_list_of_recipients():
    value = b'"Lee, Ann" <ann@example.org>, friends: bo@b.test, (x) cy@c.test;, nobody:;, broken@'
    assert addresses_in(value) == [ANN, b"bo@b.test", b"cy@c.test", b""]


@pytest.mark.parametrize(
    "entry",
    "|@|ann|ann@|example.org|@org|@@a.test|a@b@c.test|a b@c.test|*@a.test|@*.a.test|@.a.test|@a..test|@-a.test|"
    "a..b@c.test|Ann <a@b.test|a@b.test,c@d.test|a@b.test\nc|\udcff@a.test|a\u202e@b.test|@a.test/x".split("|"),
    ids=ascii,
)
def test_a_malformed_entry_is_refused(entry):
    with pytest.raises(InputError, match="neither an address nor a domain"):
        parse_entry(entry)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*(bytes([mark]) for mark in b'"()<>@,:;\\ .+=\xff'), b"=?a?q?", b"?=", ANN])))
def test_any_field_gives_addresses_that_are_their_own_spelling(pieces):
    for address in filter(None, addresses_in(b"".join(pieces))):
        assert address.count(b"@") == 1
        assert addresses_in(b"<%s>" % address) == [address]


def checked(*results):
    return top_of("".join(f"Authentication-Results: {one}\n" for one in results).encode() + b"From: %s\n\n" % ANN)


@pytest.mark.parametrize(
    "results",
    [
        ["mx.test; dmarc=fail"],
        ["mx.test;\n\tDMARC = Fail (p=none) header.from=example.org"],
        ["mx.test; spf=pass smtp.mailfrom=evil.test; dkim=pass header.d=evil.test; dmarc=fail header.from=example.org"],
        ["mx.test; spf=fail smtp.mailfrom=ann@example.org; dkim=pass header.d=notexample.org"],
        ["spf=none (sender IP is 192.0.2.1) smtp.mailfrom=evil.test; dmarc=none action=none;compauth=fail reason=001"],
        ["mx.test; dmarc=fail", "mx.test; dmarc=pass"],
        ["mx.test; spf=pass", "mx.test; dkim=pass header.d=free.example.org", "mx.test; dmarc=fail"],
        ["mx.test; dkim=none", "mx.test; spf=fail smtp.mailfrom=example.org", "mx.test; dmarc=pass"],
        ['mx.test; spf=fail smtp.mailfrom="a; dmarc=pass b"@example.org'],
        ["mx.test; arc=pass (i=1; dmarc=pass); spf=fail"],
    ],
)
def test_forged(results):
    assert authentication(checked(*results), ANN).failed
    assert accused_by(fingerprint(checked(*results))) == b""


@pytest.mark.parametrize(
    "results",
    [
        [],
        ["mx.test; none"],
        ["fail.test; dmarc=temperror; spf=softfail smtp.mailfrom=example.org"],
        ["mx.test; spf=fail smtp.mailfrom=example.org; dkim=pass header.i=@mail.example.org"],
        ["mx.test; spf=fail; dkim=fail; dmarc=pass"],
        ["mx.test; spf=fail smtp.mailfrom=list.test; dkim=fail header.d=example.org"],
        ["mx.test; dmarc=pass", "earlier.test; dmarc=fail"],
        ["mx.test; arc=none (dmarc=fail)"],
    ],
)
def test_not_forged(results):
    assert not authentication(checked(*results), ANN).failed
    assert len(accused_by(fingerprint(checked(*results)))) == 8
