"""Where a link leads, and whether its text says otherwise."""

import re

from hamwise.kernel.native import find_links
from hamwise.message import limits

# A link with none of these after its scheme holds no other, which spares most mail the search.
_OF_AN_ADDRESS_INSIDE = (b"ttp", b"TTP", b"aHR0c", b"%68%74", b"omain=", b"?d=", b"url=", b"/amp/", b"/url?")
_LONGEST_HOST, _LONGEST_USER = 100, 40  # the scanner reads 200 bytes of a link
_is_ordinary = re.compile(r"https?://[A-Za-z0-9.:-]{1,100}+(?:[/?#]|\Z)").match
_HOST = r"(://|\bwww\.|(?<![\w@.-]))((?:[\w-]{1,63}+\.){1,6}[a-z]{2,20})(?![\w@-])"
# Without www. or a scheme, report.pdf and Node.js look like hosts too, and so by the public suffix list does setup.py.
_COMMON_ENDINGS = frozenset(
    "com net org edu gov info biz io co us uk de fr nl it es ru cn jp br in ca au ch eu".split()
)


def with_link_targets(text: bytes) -> bytes:
    """The text with the address inside each redirect in place of a gateway's, or after any other redirect's."""
    if not (links := find_links(text, _OF_AN_ADDRESS_INSIDE, _LONGEST_HOST)):
        return text
    pieces: list[bytes] = []
    done = 0
    for start, end in limits.both_ends(links, limits.LINKS):
        if (scheme := text[max(start - 8, done) : start].lower()).endswith((b"http://", b"https://")):
            start -= len(scheme) - scheme.rindex(b"http")
            pieces += (
                text[done:start],
                " ".join(_hops(text[start:end].decode(errors="ignore"))).encode(),
            )
            done = end
    return b"".join([*pieces, text[done:]])


def _with_host_in_reach(address: str) -> str:
    """A web address as a browser takes it, without the padding before its host's last labels."""
    if _is_ordinary(address):
        return address
    address = address.strip().replace("\t", "").replace("\n", "").replace("\r", "")
    if not (found := re.match(r"(?i)(https?:|ftp:|(?=[/\\]{2}))[/\\]*+([^/\\?#]*+)", address)):
        return address
    user, at, host = found[2].rpartition("@")
    user = re.sub(r"""[\0- <>"']|[^\0-\x7f]""", "", user[:_LONGEST_USER])
    return f"{found[1]}//{user}{at}{host[-_LONGEST_HOST:]}{address[found.end() :]}"


def as_url(address: str) -> str:
    """The address with a :// before its host, as the scanner wants it, and with no %-escapes to hide behind."""
    address = address.strip()[:200]
    if "%" in address:
        address = re.sub(r"%([46][1-9A-Fa-f]|[57][0-9Aa]|3\d|2[Ee])", lambda code: chr(int(code[1], 16)), address)
    if address.startswith(("//", "www.", "mailto:")):
        return f"://{address.removeprefix('mailto:').lstrip('/')}"
    return address


def as_urls(addresses: list[str]) -> str:
    addresses = list(map(_with_host_in_reach, addresses))
    if _may_redirect(" ".join(addresses)):
        addresses = [hop for address in addresses for hop in _hops(address.strip())]
    return " ".join(map(as_url, addresses))


def misleading(text: str, address: str) -> str | None:
    """The sign for a link whose text names a domain other than the one that it leads to."""
    if not re.search(r"\.[A-Za-z][A-Za-z]", text):
        return None
    named = re.search(_HOST, with_link_targets(text.encode(errors="ignore")).decode().lower())
    if not named or not (named[1] or named[2].rpartition(".")[2] in _COMMON_ENDINGS):
        return None
    from hamwise.message.text.domains import same_domain

    first, *further = _hops(address.strip())
    if not (host := _host_of(first)) or same_domain(named[2], host):
        return None
    if any(same_domain(named[2], _host_of(hop)) for hop in further):
        # A click counter does this, and so does a thief who only mentions the bank. Which is usual is learned.
        return "link text names a host behind a redirect"
    from hamwise.message.text.redirects import is_gateway

    return None if is_gateway(first) else "link text names another host"


def _may_redirect(text: str) -> bool:
    return bool(find_links(text.encode(errors="ignore"), _OF_AN_ADDRESS_INSIDE))


def _hops(address: str) -> list[str]:
    address = _with_host_in_reach(address)
    if not _may_redirect(address):
        return [address]
    from hamwise.message.text.redirects import hops

    return list(map(_with_host_in_reach, hops(address)))


def _host_of(address: str) -> str:
    url = as_url(address).lower().replace("'", "").encode(errors="ignore")
    for start, end in find_links(url):
        authority = url[start:end].replace(b"\\", b"/").partition(b"/")[0].partition(b"?")[0].partition(b"#")[0]
        return authority.rpartition(b"@")[2].partition(b":")[0].decode()
    return ""
