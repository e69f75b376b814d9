"""The address inside a link that a gateway, a search engine or a click counter has wrapped."""

import re
from collections.abc import Iterator

from hamwise.reading.encodings import decode_base64

_DEEPEST = 5  # a message that was forwarded between firms has a wrapper from each
_LONGEST = 8000
# Those that only pass the reader on, and that a sender cannot make lead elsewhere than they say. The rule for finding
# the address inside needs no list; this one only says whose own host is no evidence.
_GATEWAYS = r"""(?ix) https?://(?:[\w-]++\.)*?(?:
    (?: safelinks\.protection\.(?:outlook\.com|office365\.us) | urldefense(?:\.proofpoint)?\.(?:com|us)
      | linkprotect\.cudasvc\.com | secure-web\.cisco\.com | protection\.sophos\.com | clicktime\.symantec\.com
      | (?:protect[\w-]*+\.mimecast|mimecastprotect)\.com | (?:smex-ctp|check|hes32-ctp|imsva91-ctp)\.trendmicro\.com
      | protect2?\.fireeye\.com | protect\.checkpoint\.com | url\.avanan\.click | scanmail\.trustwave\.com
      | shared\.outlook\.inky\.com | defend\.egress\.com | urlsand\.esvalabs\.com | link\.edgepilot\.com
      | atpscan\.global\.hornetsecurity\.com | url\.emailprotection\.link | linklock\.titanhq\.com
      | antiphishing\.vadesecure\.com | clicktime\.cloud\.postoffice\.net | deref-(?:gmx\.net|web\.de|mail\.com)
      ) (?::\d++)? [/?]
    | google\.(?:com|co\.[a-z]{2}|com\.[a-z]{2}|[a-z]{2})/(?:url\?|amp/) | lm?\.facebook\.com/l\.php\?
)"""
# Proofpoint's and Check Point's escapes, Google's AMP cache, and the bare host that Mimecast and others give.
_PROOFPOINT = r"[?&]u=(https?-3A__[^&]++)"
_FENCED = r"/_{2,3}(https?:.+?)(?:__;|___\.|$)"
_BARE_HOST = r"(?i)(?:/amp/(?:s/)?|[?&](?:d|domain|q|url)=)((?:[\w-]++\.)++[a-z]{2,}+(?:/[^&]*+)?)(?:&|$)"


def is_gateway(address: str) -> bool:
    return re.match(_GATEWAYS, address) is not None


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


def _candidates(address: str) -> Iterator[str]:
    rest = re.sub(r"^[^/]*+//[^/?#]*+", "", address)
    if escaped := re.search(_PROOFPOINT, rest):
        yield escaped[1].translate(str.maketrans("-_", "%/"))
    if fenced := re.search(_FENCED, rest):
        yield fenced[1].replace(":**A", "://").replace("*", "/")
    path, *parameters = re.split(r"[?&#]", rest)
    yield from (one.partition("=")[2] if re.match(r"[\w;.-]*+=", one) else one for one in parameters)
    if tail := re.search(r"(?i)[/=*](https?:/.*)", rest) if ":/" in path else None:
        yield tail[1]
    yield from re.split("[/=]", path)
    if (bare := re.search(_BARE_HOST, rest)) and is_gateway(address):
        yield f"https://{bare[1]}"


def _as_address(value: str) -> str | None:
    """A parameter or a step of a path, if it is a web address under any usual escaping."""
    for _ in range(3):  # escapes may themselves be escaped
        if "%" in value and not re.match(r"(?i)https?://[^/%]++/", value):
            value = re.sub(r"(?:%[0-9A-Fa-f]{2})++", _unescaped, value)
    if 0 <= (start := value.find("aHR0c")) <= 2:  # "http" in base64
        value = decode_base64(value[start:].replace("-", "+").replace("_", "/").encode()).decode(errors="replace")
    found = re.match(r"(?i)\s*+(https?):/++(\w[^\s<>\"]*+)", value)
    return f"{found[1]}://{found[2]}" if found else None


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("%", "")).decode(errors="replace")
