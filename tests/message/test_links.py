"""Redirects, and what counts as one domain. The links are model-written, in the shape of the real ones."""

import base64
from urllib.parse import quote

import pytest
from parts import check, page, part, tokens
from publicsuffixlist import PSLFILE, PublicSuffixList

from hamwise.message.text.domains import same_domain

REAL = "https://www.my-shop.com/sale"
ESCAPED = quote(REAL, safe="")
SAFE_LINK = f"https://eur03.safelinks.protection.outlook.com/?url={ESCAPED}&data=05%7C02&reserved=0"
BASE64 = base64.urlsafe_b64encode(REAL.encode()).decode()
GATEWAYS = [
    SAFE_LINK,
    f"https://www.google.co.uk/url?sa=D&q={quote(SAFE_LINK, safe='')}&usg=AOv",
    f"https://www.google.com/url?q={REAL}&sa=D",
    "https://eur03.safelinks.protection.outlook.com/?url=www.my-shop.com/sale&data=05",
    "https://www.google.com/amp/s/www.my-shop.com/sale",
    "https://urldefense.proofpoint.com/v2/url?u=https-3A__www.my-2Dshop.com_sale&d=DwM&c=x",
    f"https://urldefense.com/v3/__{REAL}__;!!AbC!dEf$",
    "https://urldefense.com/v3/__https:/www.my-shop.com/sale__;!!AbC!dEf$",
    f"https://linkprotect.cudasvc.com/url?a={ESCAPED.lower()}&c=E,1,x&typo=1",
    f"https://secure-web.cisco.com/1{'x' * 300}/{ESCAPED}",
    f"https://eu-west-1.protection.sophos.com?d=my-shop.com&u={BASE64}&i=NWQ",
    f"https://protect.checkpoint.com/v2/___{REAL}___.YzJ1",
    "https://protect-eu.mimecast.com/s/AbC?domain=www.my-shop.com/sale",
]
OTHERS = [
    f"https://hop.example/L0/{ESCAPED}/1/0100",
    f"https://hop.example/r?id=7&target={quote(ESCAPED)}",
    f"https://hop.example/ck/a?u=a1{BASE64.rstrip('=')}",
    f"https://hop.example/out/{REAL}",
    f"https://hop.example/?{REAL}",
    f"https://hop.example/safelinks.protection.outlook.com/?url={ESCAPED}",
]


def link(address, text="www.my-shop.com"):
    return page(f'<a href="{address.replace("&", "&amp;")}">{text}</a>')


@pytest.mark.parametrize("rewritten", GATEWAYS)
def test_a_gateway_changes_nothing(rewritten):
    assert tokens(link(rewritten)) == tokens(link(REAL))
    assert tokens(part(f"see <{rewritten}> now")) == tokens(part(f"see <{REAL}> now"))
    check(link(rewritten, "www.bank.com"), "sign:link text names another host")


@pytest.mark.parametrize("rewritten", OTHERS)
def test_any_other_redirect_gives_both_hosts(rewritten):
    both = "link:hop.example|link:www.my-shop.com"
    check(link(rewritten), f"{both}|sign:link text names a host behind a redirect", "another host")
    check(part(rewritten), both)


def test_a_gateway_that_hides_the_address_is_not_charged():
    check(link("https://url.emailprotection.link/?bXyZ"), "link:url.emailprotection.link", "sign:")


@pytest.mark.parametrize(
    ("host", "other", "same"),
    [
        ("click.shop.co.uk", "www.shop.co.uk", True),
        ("news.web.de", "web.de", True),
        ("mail.gmx.ch", "login.gmx.ch", True),
        ("a.xn--bcher-kva.de", "bücher.de", True),
        ("bank.co.uk", "thief.co.uk", False),
        ("bank.github.io", "thief.github.io", False),
        ("bank.any.ck", "thief.any.ck", False),
    ],
)
def test_what_counts_as_one_domain(host, other, same):
    assert same_domain(host, other) == same


def test_the_few_rules_that_are_loaded_agree_with_the_whole_list():
    whole = PublicSuffixList()
    with open(PSLFILE, encoding="utf-8") as file:
        rules = [line.strip() for line in file if line.strip() and not line.startswith("//")]
    for rule in rules[::40] + [rule for rule in rules if rule[0] == "!"]:
        host, other = (f"{label}.{rule.lstrip('!').replace('*', 'any')}" for label in "ab")
        assert same_domain(host, other) == (
            (whole.privatesuffix(host) or host) == (whole.privatesuffix(other) or other)
        )
