"""What Authentication-Results (RFC 8601) says of the address in From.

A sender can write such fields too, but only below those of the servers that the message then passes. So a pass counts
only from the server that wrote the topmost field, whose name needs no configuring. A failure counts from any, since a
forged one costs only its writer.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hamwise.message import limits
from hamwise.message.addresses import lexemes
from hamwise.message.mime.entity import Entity
from hamwise.message.text.domains import same_domain

_FIELD = b"authentication-results"
_SIMPLY_ENCLOSED = re.compile(rb'\([^()]*+\)|"([^"]*+)"')  # a comment, or quoted text
_MOST_FIELDS = 20  # a server adds up to five
_DOMAIN_PROPERTIES = (b"header.from", b"header.d", b"header.i", b"smtp.mailfrom")
_SUMMARIES = (b"dmarc", b"compauth")  # these are about From even if they name no domain; compauth is Microsoft's
_METHODS = (b"spf", b"dkim", *_SUMMARIES)


class Authentication(NamedTuple):
    passed: bool = False
    failed: bool = False
    by_dmarc: bool = False  # whether DMARC failed, and not only SPF, which any forwarding breaks
    carrier: bytes = b""  # another domain that passed, such as a list's or a forwarder's


class _Finding(NamedTuple):
    field: int  # from the top
    method: bytes
    result: bytes
    domain: bytes  # that was checked, if it is named


_UNCHECKED = Authentication()


def authentication(header: Entity, address: bytes) -> Authentication:
    if not (fields := header.every(_FIELD)):
        return _UNCHECKED
    return _outcome(tuple(value[: limits.FIELD_BYTES] for value in fields[:_MOST_FIELDS]), address.partition(b"@")[2])


@lru_cache(maxsize=64)  # a server often writes the same of a sender each time
def _outcome(fields: tuple[bytes, ...], domain: bytes) -> Authentication:
    ours, earlier = _by_writer([field.lower() for field in fields])
    passes = [one for one in ours if one.result == b"pass" and one.method in (b"spf", b"dkim") and one.domain]
    others = sorted((one.method != b"spf", one.domain) for one in passes if not _concerns(one, domain))
    carrier = others[0][1] if others else b""
    said, below = (
        {(one.method, one.result): one.field for one in reversed(some) if _concerns(one, domain)}
        for some in (ours, earlier)
    )
    if (b"dmarc", b"fail") in said:
        return Authentication(False, True, True, carrier)
    # Forwarding breaks SPF, so a good signature outweighs that. Lists break signatures, so a bad one is as none.
    spf_failed = min(said.get((b"spf", result), _MOST_FIELDS) for result in (b"fail", b"hardfail"))
    if len(others) < len(passes) or said.get((b"dmarc", b"pass"), _MOST_FIELDS + 1) <= spf_failed:
        return Authentication(True, False, False, carrier)
    failures = {method for method, result in said | below if result in (b"fail", b"hardfail")}
    return Authentication(False, not failures.isdisjoint((b"spf", *_SUMMARIES)), b"dmarc" in failures, carrier)


def _by_writer(fields: list[bytes]) -> tuple[list[_Finding], list[_Finding]]:
    """The last server's findings, and the rest. Some servers write a field for each check, but none checks twice."""
    ours: list[_Finding] = []
    earlier: list[_Finding] = []
    servers = [_server_of(field) for field in fields]
    for number, field in enumerate(fields):
        is_ours = not number or (servers[0] and len(set(servers[: number + 1])) == 1)
        checked = {one.method for one in ours}
        for one in _findings(number, field):
            (ours if is_ours and one.method not in checked else earlier).append(one)
    return ours, earlier


def _server_of(field: bytes) -> tuple[bytes, ...]:
    """The end of its name, as a provider has several. Microsoft gives none."""
    words = field.partition(b";")[0].split()
    return tuple(words[0].split(b".")[-2:]) if words and b"=" not in words[0] else ()


def _findings(number: int, field: bytes) -> Iterator[_Finding]:
    text = _SIMPLY_ENCLOSED.sub(lambda found: _as_one_word(found[1] or b""), field)
    if b"\\" in field or b"(" in text or b'"' in text:
        text = b"".join(_as_one_word(one[1:-1]) if one[:1] == b'"' else one for one in lexemes(field))
    for clause in text.split(b";"):
        if not clause.lstrip().startswith(_METHODS):
            continue
        words = b"=".join(map(bytes.strip, clause.split(b"="))).split()
        if b"=" in words[0]:
            method, _, result = words[0].partition(b"=")
            properties = dict(word.partition(b"=")[::2] for word in words[1:])
            checked = next((properties[name] for name in _DOMAIN_PROPERTIES if name in properties), b"")
            if checked or b"smtp.helo" not in properties:  # a server's greeting says nothing of the author
                yield _Finding(number, method.partition(b"/")[0], result, checked.rpartition(b"@")[2].strip(b"<>"))


def _as_one_word(quoted: bytes) -> bytes:
    """Quoted text can be the sender's, so it must not pass for a finding."""
    return b"".join(quoted.replace(b";", b"").split())


def _concerns(finding: _Finding, domain: bytes) -> bool:
    checked = finding.domain
    return checked in (b"", domain) or same_domain(checked.decode(errors="replace"), domain.decode())
