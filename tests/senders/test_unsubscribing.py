"""Which link for unsubscribing may be shown."""

import pytest

from hamwise.senders.author import Origin
from hamwise.senders.unsubscribing import destination, unsubscribe_link

LIST = "List-Id: <walkers.clubs.example>\nList-Post: <mailto:walkers@clubs.example>\n"


def link_in(field, results="dmarc=pass", more=""):
    header = f"Authentication-Results: mx.home.example; {results}\nList-Unsubscribe: {field}\n{more}"
    return unsubscribe_link(Origin.of(f"{header}From: news@shop.example\n\n".encode()))


@pytest.mark.parametrize(
    ("field", "link", "leads_to"),
    [
        ("<mailto:a@shop.example>,\n <https://shop.example/a,\n b>", "https://shop.example/a,b", "shop.example"),
        ("=?us-ascii?Q?=3Chttps=3A=2F=2Fshop=2Eexample=2F=3E?=", "https://shop.example/", "shop.example"),
        ("<http://shop.example/>, <mailto:a@shop.example?attach=x>", "mailto:a@shop.example", "a@shop.example"),
    ],
)
def test_a_link_is_found(field, link, leads_to):
    assert (link_in(field), destination(link)) == (link, leads_to)


@pytest.mark.parametrize(
    "link",
    [
        "http://shop.example/",
        "javascript:alert(1)//https://shop.example/",
        "https://shop.example@evil.example/",
        "https://shop.example\\@evil.example/",
        'https://shop.example/"onclick=',
        "https://192.0.2.1/",
        "https://router.lan/",
        "https://router/",
        "mailto:a@shop.example,boss@example.org",
    ],
)
def test_no_other_is(link):
    assert (link_in(f"<{link}>"), destination(link)) == ("", "")


def test_the_sender_or_the_list_itself_must_have_passed_a_check():
    field = "<https://clubs.example/leave>"
    assert not link_in(field, "dmarc=none") and not link_in(field, more=LIST)
    assert link_in(field, "spf=pass smtp.mailfrom=clubs.example; dmarc=fail", LIST)
