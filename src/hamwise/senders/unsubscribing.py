"""The sender's own link for unsubscribing (RFC 2369). It is only ever shown, and never requested."""

import re

from hamwise.message.mime.header import text_of
from hamwise.message.text.domains import same_domain
from hamwise.senders.author import Origin
from hamwise.senders.records import LIST

# A public host's name, with no port and no login: a browser would follow a link to the user's own network too.
_HOST = r"(?:[a-z0-9-]+\.)+(?!(?:local|localhost|internal|lan|home|arpa)\b(?![.-]))[a-z][a-z0-9-]+"
_REST = r"[!#-;=?-\[\]-~]*"  # printable ASCII without quotes, brackets and backslashes
_WEB = rf"(?ia)https://({_HOST})(?:[/?#]{_REST})?"
_MAIL = rf"(?ia)(mailto:[\w.+=%-]+@({_HOST}))(?:\?({_REST}))?"


def unsubscribe_link(origin: Origin) -> str:
    """An https link, else a mailto link. Empty unless the message is authenticated."""
    if not _is_authenticated(origin):
        return ""
    field = text_of(origin.header.field(b"list-unsubscribe")[:8000])
    links = ["".join(link.split()) for link in re.findall(r"<([^<>]*)>", field) or [field]]
    if web := next((link for link in links if re.fullmatch(_WEB, link)), None):
        return web
    for found in filter(None, (re.fullmatch(_MAIL, link) for link in links)):
        # Some clients obey fields that add recipients, or attach a file.
        fields = [one for one in (found[3] or "").split("&") if one.lower().startswith(("subject=", "body="))]
        return f"{found[1]}?{'&'.join(fields)}" if fields else found[1]
    return ""


def destination(link: str) -> str:
    """The host or the address that a link leads to. Empty if `unsubscribe_link` would not have given it."""
    found = re.fullmatch(_WEB, link) or re.fullmatch(_MAIL, link)
    return found[1].rpartition(":")[2] if found else ""


def _is_authenticated(origin: Origin) -> bool:
    """Anyone can sign their own mail and copy a list's fields into it, so a list must have passed a check itself."""
    checks = origin.checks
    if not (entry := origin.list_entry):
        return checks.passed
    home = entry.decode().removeprefix(LIST).rpartition("@")[2]
    passed = [checks.carrier.decode(errors="replace"), origin.author.host if checks.passed else ""]
    return any(same_domain(domain, home) for domain in passed if domain)
