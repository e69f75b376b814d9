"""Which traits a message is given. The mail is model-written."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st
from modern_mail import honest, personal, spam

from hamwise.message import traits
from hamwise.message.tokens import TokenisedMessage

AGAINST = {traits.ANONYMOUS, traits.FEW_LINKS, traits.UNSIGNED, traits.UNENCRYPTED, traits.DISPOSABLE}
AGAINST |= {traits.ODD_SENDER}
BOTH, HTML = ("plain", "html"), ("html",)
FRIEND = personal(0)._replace(
    name="⏰ Ann 🌻",
    address="a.very.long.way.to.write.my.name@zq7.xyz",
    links=("http://allotment.top/plot",),
    pictures=("http://zq7.xyz/logo.png",),
    parts=BOTH,
)


def traits_of(message):
    tokens = TokenisedMessage(message if isinstance(message, str) else bytes(message)).spelled()
    return {token.removeprefix("conduct:") for token in tokens if token.startswith("conduct:")}


@pytest.mark.parametrize(
    ("field", "parts"),
    [
        ("X-Mailer: Microsoft Outlook 16.0", BOTH),
        ("Thread-Index: AdxQ1w==", HTML),
        ("X-Mailer: iPhone Mail (22B91)", HTML),
        ("X-Mailer: Apple Mail (2.3826)", BOTH),
        ("User-Agent: Mozilla Thunderbird", HTML),
        ("User-Agent: Roundcube Webmail/1.6.9", BOTH),
        ("User-Agent: Evolution 3.52.3", BOTH),
        ("User-Agent: eM_Client/10.1.4588.0", BOTH),
        ("X-Mailer: Zimbra 10.1.1_GA_4660", BOTH),
        ("X-Mailer: Open-Xchange Mailer v8.30", HTML),
        ("X-Mailer: Zoho Mail", BOTH),
        ("X-Mailer: Yamail [ http://yandex.ru ] 5.0", HTML),
        ("Message-ID: <CAF3x9@mail.gmail.com>", BOTH),
        ("Message-ID: <1204.5531@mail.yahoo.com>", BOTH),
        ("Message-ID: <51c2-77@app.fastmail.com>", BOTH),
        ("Message-ID: <Zk3v@proton.me>", BOTH),
        ("Message-ID: <8d1e-40@Spark>", BOTH),
        ("Message-ID: <trinity-6a1f-1767@msvc-mesg-gmx004>", HTML),
        ("Message-ID: <4be1-90@email.android.com>", HTML),
        ("In-Reply-To: <1@example.org>", BOTH),
        ("List-Post: <mailto:choir@example.org>", BOTH),
    ],
)
def test_mail_from_a_persons_program_has_no_traits(field, parts):
    signed = FRIEND._replace(links=(*FRIEND.links, "http://zq7.xyz/"), parts=parts)
    assert traits_of(signed) >= {traits.ANONYMOUS, traits.DISPOSABLE}
    assert not traits_of(signed._replace(fields=(field,)))


@pytest.mark.parametrize("changes", [{}, {"pictures": ()}, {"links": ()}, {"parts": ("plain",)}])
def test_a_signature_from_an_unknown_program_does_not_make_bulk_mail(changes):
    assert not traits_of(FRIEND._replace(**changes))


def test_the_links_in_a_pdf_are_not_held_against_a_person():
    pdf = (
        b"%PDF-1.4\n1 0 obj\n<</Type/Catalog/Pages 2 0 R>>\nendobj\n2 0 obj\n<</Type/Pages/Kids[3 0 R]/Count 1>>\n"
        b"endobj\n3 0 obj\n<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Annots[<</Subtype/Link/Rect[0 0 9 9]"
        b"/A<</S/URI/URI(http://allotment.top/rota)>>>>]>>\nendobj\ntrailer\n<</Root 1 0 R>>\n%%EOF\n"
    )
    message = (
        b"From: Ann <ann@zq7.xyz>\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nHere is the rota.\n--b\n"
        b"Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n%b--b--\n" % base64.encodebytes(pdf)
    )
    assert "link:allotment.top" in TokenisedMessage(message).spelled()
    assert not traits_of(message)


@pytest.mark.parametrize("text", ["Win at http://zq7.top/a", '<a href="http://zq7.top"><img src="http://zq7.top/a">'])
def test_a_text_with_no_header_has_no_traits(text):
    assert not traits_of(text) and not traits_of(text.encode())


@pytest.mark.parametrize(
    ("name", "domain"),
    [
        ("■旅館さくら■", "sakura.jp"),
        ("Книжный дом", "knigi.ru"),
        ("مكتبة النور", "alnoor.com"),
        ("Книги", "xn--c1ajbfp.xn--p1ai"),
        ("Müller", "mueller.de"),
        ("Føtøy", "fotoy.no"),
        ("Złoty Kłos", "zlotyklos.pl"),
        ("Straße", "strasse.de"),
        ("Işık", "isik.com.tr"),
        ("Café Été", "cafe-ete.fr"),
        ("Q", "q.com"),
    ],
)
def test_a_name_in_any_language_is_not_held_against_a_firm(name, domain):
    mail = honest(0, "code")._replace(name=name, address=f"no-reply@{domain}", links=(f"https://{domain}/",))
    assert traits_of(mail) & AGAINST == {traits.FEW_LINKS}


def test_a_name_with_accents_is_found_in_the_text():
    assert traits.SIGNED in traits_of(spam(0)._replace(name="Café Été", text="Merci, Café Été"))


def test_a_name_in_a_comment_is_read():
    assert traits.NAMED in traits_of(b"From: no-reply@larkspur.com (Larkspur)\n\nYour code is 1234.\n")


def test_a_code_in_plain_text_is_bulk_mail():
    assert traits.BULK in traits_of(b"From: login@larkspur.com\n\nYour code is 1234.\n")


@pytest.mark.parametrize(
    ("link", "trait"),
    [
        ("https://acmewindows.net/", traits.ESTABLISHED),
        ("https://ann:secret@larkspur.com:8443/", traits.ESTABLISHED),
        ("https://larkspur.com/?by=ann@zq7.top", traits.ESTABLISHED),
        ("https://zq7.blob.core.windows.net/", traits.DISPOSABLE),
        ("https://larkspur.com:x@zq7.top/", traits.DISPOSABLE),
        ("https://zq7.top\\.larkspur.com/", traits.DISPOSABLE),
        ("HTTP:/zq7.TOP", traits.DISPOSABLE),
        ("http://192.0.2.7/", traits.DISPOSABLE),
    ],
)
def test_a_links_host_is_the_one_that_a_browser_would_go_to(link, trait):
    assert trait in traits_of(spam(0)._replace(address="no-reply@larkspur.com", links=(link,)))


def bulk(sender, link):
    return b'From: %b\nContent-Type: text/html; charset=utf-8\n\n<a href="http:/%b">here</a>' % (sender, link)


PIECES = [*(bytes([byte]) for byte in b'<>@."()\\/:[a1 \0\xff'), b"xn--", b".com", b"=?utf-7?q?+2AA-?=", "ﷺé".encode()]
ODD = st.lists(st.sampled_from(PIECES), max_size=12).map(b"".join)


@given(ODD, ODD)
def test_odd_senders_and_links_are_read(sender, link):
    assert traits.BULK in traits_of(bulk(sender, link.replace(b'"', b"")))


@pytest.mark.parametrize("piece", [b"a.", b"a ", b"@", b"(", b"\\", b"=?utf-8?q?=C3=A9?= ", "ﷺ".encode()])
def test_huge_senders_and_links_are_read(piece):
    huge = piece * (500_000 // len(piece))
    assert traits.BULK in traits_of(bulk(huge + b" <a@zq7.top>", b"/zq7.top"))
    assert traits.BULK in traits_of(bulk(b"Desk <a@zq7.com>", b"/" + huge[:30_000] + b"zq7.com"))
