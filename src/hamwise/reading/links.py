"""Where a link leads, and whether its text says otherwise."""

import re

from hamwise.reading import limits

# The one test for a URL, which the scanner shares: a host and the rest, after "://".
_AFTER_SCHEME = r"""://[^\s<>"]++"""
# A link with none of these after its scheme holds no other, which spares most mail the search.
_OF_AN_ADDRESS_INSIDE = ("ttp", "TTP", "aHR0c", "%68%74", "omain=", "?d=", "/amp/", "/url?")
_HOST = r"(://|\bwww\.|(?<![\w@.-]))((?:[\w-]{1,63}+\.){1,6}[a-z]{2,20})(?![\w@-])"
# Without www. or a scheme, report.pdf and Node.js look like hosts too, and so by the public suffix list does setup.py.
_COMMON_ENDINGS = frozenset(
    "com net org edu gov info biz io co us uk de fr nl it es ru cn jp br in ca au ch eu".split()
)


def unwrapped(text: str) -> str:
    """The text with the address inside each wrapped link in place of a gateway's, or after any other wrapper."""
    if not _may_be_wrapped(text):
        return text
    return re.sub(f"(?i)https?{_AFTER_SCHEME}", lambda link: " ".join(_hops(link[0])), text, count=limits.LINKS)


def as_url(address: str) -> str:
    """The address with a :// before its host, as the scanner wants it, and with no %-escapes to hide behind."""
    address = address.strip()[:200]
    if "%" in address:
        address = re.sub(r"%([46][1-9A-Fa-f]|[57][0-9Aa]|3\d|2[Ee])", lambda code: chr(int(code[1], 16)), address)
    if address.startswith(("//", "www.", "mailto:")):
        return f"://{address.removeprefix('mailto:').lstrip('/')}"
    return address


def as_urls(addresses: list[str]) -> str:
    if _may_be_wrapped(" ".join(addresses)):
        addresses = [hop for address in addresses for hop in _hops(address.strip())]
    return " ".join(map(as_url, addresses))


def misleading(text: str, address: str) -> str | None:
    """The sign for a link whose text names a site other than the one that it leads to."""
    named = re.search(_HOST, unwrapped(text).lower()) if re.search(r"\.[A-Za-z][A-Za-z]", text) else None
    if not named or not (named[1] or named[2].rpartition(".")[2] in _COMMON_ENDINGS):
        return None
    from hamwise.reading.sites import same_site

    first, *further = _hops(address.strip())
    if not (host := _host_of(first)) or same_site(named[2], host):
        return None
    if any(same_site(named[2], _host_of(hop)) for hop in further):
        # A click counter does this, and so does a thief who only mentions the bank. Which is usual is learned.
        return "link text names a host behind a redirect"
    from hamwise.reading.wrappers import is_gateway

    return None if is_gateway(first) else "link text names another host"


def _may_be_wrapped(text: str) -> bool:
    links = re.findall(_AFTER_SCHEME, text)
    return bool(links) and any(map("".join(links).__contains__, _OF_AN_ADDRESS_INSIDE))


def _hops(address: str) -> list[str]:
    if not _may_be_wrapped(address):
        return [address]
    from hamwise.reading.wrappers import hops

    return hops(address)


def _host_of(address: str) -> str:
    link = re.search(_AFTER_SCHEME, as_url(address).lower())
    return re.split(r"[/?#\\]", link[0][3:])[0].rpartition("@")[2].partition(":")[0] if link else ""
