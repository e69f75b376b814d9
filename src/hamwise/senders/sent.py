"""What a message in Sent says about who the user is and whom they know."""

from hamwise.message.addresses import Headed, addresses_of, header_of
from hamwise.message.mime.entity import Entity


class SentMail:
    """Gathers the addresses of sent mail, and keeps none of the mail."""

    def __init__(self) -> None:
        self.messages = 0
        self.own: set[bytes] = set()
        self.recipients: set[bytes] = set()

    def add(self, message: Headed) -> None:
        if header := header_of(message):
            own, recipients = _parties(header)
            self.messages += 1
            self.own |= own
            self.recipients |= recipients

    def merge(self, other: "SentMail") -> None:
        self.messages += other.messages
        self.own |= other.own
        self.recipients |= other.recipients


def _parties(header: Entity) -> tuple[set[bytes], set[bytes]]:
    """The user's own addresses, and those that they chose to write to."""
    if header.has(b"resent-from"):  # passed on as it came: From and To are other people's
        return addresses_of(header, b"resent-from"), addresses_of(header, b"resent-to", b"resent-cc", b"resent-bcc")
    authors, recipients = addresses_of(header, b"from"), addresses_of(header, b"to", b"cc", b"bcc")
    if (addresses_of(header, b"delivered-to") - authors) & recipients and not authors & recipients:
        return set(), set()  # received, and filed with its answer
    return authors, set() if _is_automatic(header) else recipients


def _is_automatic(header: Entity) -> bool:
    """Absence notes and read receipts answer spammers too."""
    submitted = header.field(b"auto-submitted").strip().lower()
    return submitted.startswith(b"auto-") or b"multipart/report" in header.field(b"content-type").lower()
