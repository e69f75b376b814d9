"""Whether Authentication-Results (RFC 8601) says that the address in From was forged.

A sender can write such fields too, but only below those of the servers that the message then passes. So the topmost
field that speaks of the address decides, and no server's name needs to be configured: a forged pass cannot hide a real
failure, and a forged failure costs only its writer.
"""

from collections.abc import Iterator

from hamwise.message import limits
from hamwise.message.addresses import lexemes
from hamwise.message.mime.entity import Entity

_FIELD = b"authentication-results"
_MOST_FIELDS = 20  # a server adds up to five
_DOMAIN_PROPERTIES = (b"header.from", b"header.d", b"header.i", b"smtp.mailfrom", b"smtp.helo")

# What shows the address to be forged (True) or genuine, weightiest first. Forwarding breaks SPF, so a good signature
# outweighs that. Lists break signatures, so a bad one is as none (RFC 6376, 6.1). compauth is Microsoft's summary.
_FINDINGS = (
    (b"dmarc=fail", True),
    (b"dmarc=pass", False),
    (b"dkim=pass", False),
    (b"spf=pass", False),
    (b"spf=fail", True),
    (b"spf=hardfail", True),
    (b"compauth=fail", True),
)


def is_forged(header: Entity, address: bytes) -> bool:
    if not (fields := header.every(_FIELD)):
        return False
    fields = [value[: limits.FIELD_BYTES].lower() for value in fields[:_MOST_FIELDS]]
    if b"fail" not in b"".join(fields):
        return False
    by_field = [{finding for finding, domain in _findings(field) if _concerns(domain, address)} for field in fields]
    # Some servers write a field for each check, in any order, and DMARC is the sum of the others.
    if b"dmarc=fail" in next((said for said in by_field if said & {b"dmarc=fail", b"dmarc=pass"}), ()):
        return True
    for said in by_field:
        for finding, forged in _FINDINGS:
            if finding in said:
                return forged
    return False


def _findings(field: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each method=result, with the domain that was checked if it is named."""
    # Quoted text can be the sender's, so it must not pass for a finding.
    text = b"".join(
        b"".join(lexeme[1:-1].replace(b";", b"").split()) if lexeme[:1] == b'"' else lexeme for lexeme in lexemes(field)
    )
    for clause in text.split(b";"):
        words = b"=".join(side.strip() for side in clause.split(b"=")).split()
        if words:
            method, _, result = words[0].partition(b"=")
            properties = dict(word.partition(b"=")[::2] for word in words[1:])
            checked = next((properties[name] for name in _DOMAIN_PROPERTIES if name in properties), b"")
            yield b"%s=%s" % (method.partition(b"/")[0], result), checked.rpartition(b"@")[2]


def _concerns(checked: bytes, address: bytes) -> bool:
    one, other = b"." + checked, b"." + address.partition(b"@")[2]
    return not checked or one.endswith(other) or other.endswith(one)
