"""The address inside a link that a gateway, a search engine or a click counter has rewritten."""

import re
from collections.abc import Iterator

from hamwise.message.mime.transfer import decode_base64

_DEEPEST = 5  # a message that was forwarded between firms has its links rewritten by each
_LONGEST = 8000
# Those that only pass the reader on, and that a sender cannot make lead elsewhere than they say. The rule for finding
# the address inside needs no list; this one only says whose own host is no evidence.
_GATEWAYS = tuple(
    f".{domain}"
    for domain in """safelinks.protection.outlook.com safelinks.protection.office365.us urldefense.com urldefense.us
    urldefense.proofpoint.com linkprotect.cudasvc.com secure-web.cisco.com protection.sophos.com clicktime.symantec.com
    mimecast.com mimecastprotect.com smex-ctp.trendmicro.com check.trendmicro.com hes32-ctp.trendmicro.com
    protect.fireeye.com protect2.fireeye.com protect.checkpoint.com url.avanan.click scanmail.trustwave.com
    shared.outlook.inky.com defend.egress.com urlsand.esvalabs.com link.edgepilot.com atpscan.global.hornetsecurity.com
    url.emailprotection.link linklock.titanhq.com antiphishing.vadesecure.com clicktime.cloud.postoffice.net
    deref-gmx.net deref-web.de deref-mail.com l.facebook.com lm.facebook.com""".split()
)
_GOOGLE = r"(?:www\.)?google\.(?:com|(?:com?\.)?[a-z]{2})/(?:url\?|amp/)"
# Proofpoint's and Check Point's escapes, Google's AMP cache, and the bare host that Mimecast and others give.
_PROOFPOINT = r"[?&]u=(https?-3A__[^&]++)"
_FENCED = r"/_{2,3}(https?:.+?)(?:__;|___\.|$)"
_BARE_HOST = r"(?i)(?:/amp/(?:s/)?|[?&](?:d|domain|q|url)=)((?:[\w-]++\.)++[a-z]{2,}+(?:/[^&]*+)?)(?:&|$)"


def is_gateway(address: str) -> bool:
    host, rest = _host_and_rest(address.lower())
    if "google." in host:
        return re.match(_GOOGLE, host + rest) is not None
    return f".{host.removesuffix(':443')}".endswith(_GATEWAYS)


def hops(address: str) -> list[str]:
    """Where a link leads, step by step, leaving out the gateways that are seen through."""
    found = []
    for _ in range(_DEEPEST):
        inner = next(filter(None, map(_as_address, _candidates(address[:_LONGEST]))), None)
        if inner is None:
            break
        if not is_gateway(address):
            found.append(address)
        address = inner
    return [*found, address]


def _host_and_rest(address: str) -> tuple[str, str]:
    after = address.partition("//")[2]
    host = after.partition("/")[0].partition("?")[0].partition("#")[0].partition("\\")[0]
    return host, after[len(host) :]


def _candidates(address: str) -> Iterator[str]:
    """Each pattern is behind a cheaper test, as compiling them all would slow the start of `filter`."""
    rest = _host_and_rest(address)[1]
    if "-3A__" in rest and (escaped := re.search(_PROOFPOINT, rest)):
        yield escaped[1].translate(str.maketrans("-_", "%/"))
    if "/__" in rest and (fenced := re.search(_FENCED, rest)):
        yield fenced[1].replace(":**A", "://").replace("*", "/")
    path, *parameters = rest.replace("?", "&").replace("#", "&").split("&")
    for parameter in parameters:
        yield from (parameter, parameter.partition("=")[2])
    if tail := re.search(r"(?i)[/=*](https?:/.*)", rest) if ":/" in path else None:
        yield tail[1]
    yield from path.replace("=", "/").split("/")
    if is_gateway(address) and (bare := re.search(_BARE_HOST, rest)):
        yield f"https://{bare[1]}"


def _as_address(value: str) -> str | None:
    """A parameter or a step of a path, if it is a web address under any usual escaping."""
    if not ("%" in value or ":/" in value or "aHR0c" in value):  # as most are not
        return None
    for _ in range(3):  # escapes may themselves be escaped
        if "%" not in "".join(value.split("/", 3)[:3]):  # escapes after the host are the inner address's own
            break
        value = re.sub(r"(?:%[0-9A-Fa-f]{2})++", _unescaped, value)
    if 0 <= (start := value.find("aHR0c")) <= 2:  # "http" in base64
        value = decode_base64(value[start:].replace("-", "+").replace("_", "/").encode()).decode(errors="replace")
    scheme, _, rest = value.strip().partition(":/")
    rest = rest.lstrip("/")
    return f"{scheme}://{rest.split()[0]}" if scheme.lower() in ("http", "https") and rest[:1].isalnum() else None


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("%", "")).decode(errors="replace")
